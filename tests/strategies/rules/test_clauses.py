"""Sides, ranking, multiples, probabilities and the forms that people type."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backtester import (
    BacktestError,
    Bet,
    Multiple,
    Strategy,
    compare,
    load,
    picks,
    run,
    simulate,
    sweep,
)
from tests.small import LOST, frame, matches, prices


@cache
def league():
    return simulate(leagues=2, seasons=3, teams=8)


def same_bets(rule, other, **options):
    one, two = compare([rule, other], league(), **options)
    assert one.bets > 5
    pd.testing.assert_frame_equal(one.ledger, two.ledger)


def priced(*homes, **columns):
    return [prices("B365", home, *[2 / (1.05 - 1 / home)] * 2) | columns for home in homes]


class Underdogs(Strategy):
    features = ["place_home", "place_away"]

    def on_fixture(self, fixture):
        home, away = (fixture.features[name] for name in self.features)
        if home >= 4 and away <= 6:
            yield Bet("home")
        if away >= 4 and home <= 6 and fixture.odds.away > 3:
            yield Bet("away")


def test_team_is_each_side_in_turn():
    rule = "back team if place_team >= 4 and place_opponent <= 6 and (at_home or odds > 3)"
    same_bets(rule, Underdogs())
    assert run(rule, league()).ledger.duplicated(["date", "home"]).any()


@pytest.mark.parametrize(
    ("rule", "bets"),
    [
        ("back favourite", [("home", None), ("away", None)]),
        ("lay outsider", [("away", None), ("home", None)]),
        ("back dnb-favourite", [("dnb-home", None), ("dnb-away", None)]),
        ("back outsider-or-draw", [("draw-or-away", None), ("home-or-draw", None)]),
        ("back draw if odds_favourite < 1.6", [("draw", None)]),
        ('back team if team == "Away 01"', [("away", None)]),
        ('back team if opponent == "Away 01"', [("home", None)]),
        ('back draw if favourite == "Away 01"', [("draw", None)]),
    ],
)
def test_a_side_stands_wherever_home_does_and_level_prices_have_no_favourite(rule, bets):
    books = (1.5, 4, 6), (5, 4, 1.7), (2.7, 3.2, 2.7)
    ledger = run(rule, matches(*(prices("B365", *book) for book in books))).ledger
    lines = [None if np.isnan(line) else line for line in ledger.line]
    assert list(zip(ledger.selection, lines, strict=True)) == bets


def test_a_handicap_on_a_side_is_that_sides_own():
    sides = run("back team +0.5", league()).ledger
    assert set(zip(sides.selection, sides.line, strict=True)) == {
        ("handicap-home", 0.5),
        ("handicap-away", -0.5),
    }


@pytest.mark.parametrize("side", ["team", "outsider"])
@pytest.mark.parametrize("settings", ["0.5", "line=+0.5, source='avg'"])
def test_the_line_of_a_sides_handicap_price_is_its_own_too(side, settings):
    rule = f"back {side} +0.5"
    same_bets(f"{rule} if odds_handicap_{side}({settings}) == odds", rule)


@pytest.mark.parametrize("rule", ["back handicap away -1.5", "back the handicap-away -1.5"])
def test_the_home_sides_line_on_the_away_side_is_explained_however_it_is_spelt(rule):
    result = run(rule, matches({"AHh": -1.5, "B365AHH": 2.0, "B365AHA": 1.9}))
    assert result.notes == ["Its line is the home side's, so this is back away +1.5."]


def with_columns(**columns):
    """A home favourite, an away favourite, and level prices."""
    books = (1.5, 4, 6), (5, 4, 1.7), (2.7, 3.2, 2.7)
    rows = frame(*(prices("B365", *book) for book in books))
    own = rows[["Date", "HomeTeam", "AwayTeam"]].assign(**columns)
    return load(rows, extra=own, known="at-offer", date_order="dmy")


def test_a_column_of_text_for_each_venue_is_read_for_the_favourite():
    coached = with_columns(coach_home=["Ann", "Bo", "Cy"], coach_away=["Di", "Ed", "Flo"])
    assert list(run('back draw if coach_favourite == "Ed"', coached).ledger.home) == ["Home 01"]
    assert list(run('back draw if coach_favourite != "Bo"', coached).ledger.odds) == [4, 4]


def test_a_column_may_be_named_with_the_words_of_a_rule():
    own = with_columns(top=[0, 1, 0], team_news=[1, 1, 0], is_in=[0, 1, 1])
    found = run("back home if top + 1 > 1 and team_news and is_in is 1", own)
    assert list(found.ledger.home) == ["Home 01"]


def test_top_takes_the_highest_of_each_slate_and_ties_go_in_its_order():
    later = priced(1.2, Date="12/08/2023")
    found = run("back home if odds < 3 top 2 by odds", matches(*priced(2, 2.5, 3, 2, 1.5), *later))
    assert list(found.ledger.home) == ["Home 00", "Home 01", "Home 05"]


def test_top_passes_over_a_bet_without_a_price():
    over = {"B365>2.5": 1.9, "B365<2.5": 1.9}
    found = run("back over 2.5 top 1 by odds_home", matches(*priced(3), *priced(2, **over)))
    assert list(found.ledger.home) == ["Home 01"]


def test_top_per_day_takes_as_many_on_each_day():
    weekend = matches(*priced(2, 3), *priced(1.5, 1.6, Date="06/08/2023"))
    assert list(run("back home top 1 per day by odds", weekend).ledger.odds) == [3, 1.6]
    assert list(run("back home top 1 by odds", weekend).ledger.odds) == [3]


def test_top_at_closing_prices_says_that_it_compares_matches_that_begin_together():
    times = (prices("B365C", 2, 3.5, 4) | {"Time": time} for time in ("12:30", "15:00", "15:00"))
    saturday, rule = matches(*times), "back home top 1 by odds"
    early, late = (run(rule, saturday, closing=closing) for closing in (False, True))
    assert (early.bets, early.notes, late.bets) == (1, [], 2)
    assert "begin together" in late.notes[0]


class Shortest(Strategy):
    size = 3
    under = 2.0

    def on_slate(self, fixtures):
        short = [f for f in fixtures if f.odds.home < self.under]
        best = sorted(short, key=lambda f: f.odds.home)[: self.size]
        if len(best) == self.size:
            yield Multiple(*((f, Bet("home")) for f in short if f in best))


@settings(max_examples=5)
@given(st.integers(2, 4), st.sampled_from([2.2, 2.6, 5]), st.sampled_from(["avg", "max"]))
def test_a_multiple_is_the_one_that_a_class_would_place(size, under, odds):
    rule = f"back home if odds_home < {under} top {size} by -odds_home as multiple"
    same_bets(rule, Shortest(size=size, under=under), odds=odds)


def test_a_multiple_needs_all_its_legs_and_takes_one_from_a_match():
    slate = matches(*priced(1.5, 2), *priced(3, **LOST))
    assert run("back home top 4 by odds as multiple", slate).bets == 0
    assert run("back home top 2 by -odds as multiple", slate).profit == pytest.approx(2)
    assert run("back team top 3 by -odds as multiple", slate).bets == 1
    assert run("back team top 4 by -odds as multiple", slate).bets == 0


class Believer(Strategy):
    def on_fixture(self, fixture):
        if fixture.odds.home > 2:
            yield Bet("home", fixture.chance("home") + 0.1)


def test_a_probability_lets_kelly_stake():
    rule = "back home if odds > 2 with probability chance_home + 0.1"
    same_bets(rule, Believer(), stake="kelly")
    with pytest.raises(BacktestError, match="from 0 to 1, and this is 2 for Home 00"):
        run("back home with probability odds", matches({}))


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("back the draw", "back draw"),
        ("back home when odds < 2", "back home if odds < 2"),
        ("back home top 1 by lowest odds", "back home top 1 by -odds"),
        ("back home top 1 by the Shortest odds + 1 / odds", "back home top 1 by -odds"),
        ("back home top 1 by lowest(odds)", "back home top 1 by -odds"),
        ("back home top 1 by highest odds", "back home top 1 by odds"),
        ("back home top 2 by odds as a double", "back home top 2 by odds as multiple"),
        ("Back the Favorite to win", "back favourite"),
        ("lay underdog", "lay outsider"),
        ("back over 2.5 goals", "back over 2.5"),
        ("back btts yes", "back btts-yes"),
        ("back home if odds > 2 AND month = 9", "back home if odds > 2 and month == 9"),
        ("back home if odds between 2 and 3", "back home if 2 <= odds <= 3"),
        ("back home if odds not between 3 and 2", "back home if not 2 <= odds <= 3"),
        ("back home if odds => 2 && month <> 9", "back home if odds >= 2 and month != 9"),
        ("back home if chance_home ≥ 45%", "back home if chance_home >= 0.45"),
        ("back home if weekday is “Sat”", 'back home if weekday == "Sat"'),
        ("back home if (elo_gap(k=30) > 0) = 1", "back home if elo_gap(k=30) > 0"),
        ('back home if home != "A = B AND top 3"', "back home"),
        ("back the home team", "back home"),
        ("back underdog if odds_favorite > 2", "back outsider if odds_favourite > 2"),
        ("back draw if place_underdog < 4", "back draw if place_outsider < 4"),
        ("back favourites", "back favourite"),
        ("back the home favourite", "back favourite if at_home"),
        ("lay away underdogs +0.5", "lay outsider +0.5 if not at_home"),
        ("back both teams to score", "back btts-yes"),
        ("back both teams not to score", "back btts-no"),
        ("lay 0-0", "lay score-0-0"),
        ("back home if chance_home > 40% + 0.05", "back home if chance_home > 0.4 + 0.05"),
        ("back home if chance_home - 5% - 0.1 > 0.3", "back home if chance_home > 0.45"),
        ("back home if 25 % month == 1", "back home if month in (2, 3, 4, 6, 8, 12)"),
        ("back home if month between 11 and 8", "back home if month not in (9, 10)"),
        ("back home if place_home not in 1-4", "back home if place_home > 4"),
        ("back home if odds between 2 to 3", "back home if 2 <= odds <= 3"),
        (
            "back home if odds < 3 top 2 by lowest {x}:x=odds",
            "back home if odds < 3 top 2 by -odds",
        ),
        ("back home if odds < 3 top 2 by {x}:x=elo_gap", "back home if odds < 3 top 2 by elo_gap"),
        ("back home TOP 2 BY odds as an acca", "back home top 2 by odds as multiple"),
    ],
)
def test_what_people_type_is_read_where_it_can_mean_one_thing(typed, plain):
    same_bets(typed, plain)


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("back home if place_team < 3", "needs a rule on a side"),
        ("back draw if at_home", "needs a rule on a side"),
        ("back opponent", "Bet on team, favourite or outsider"),
        ("back home top 3", "Say what to rank by"),
        ("back home top 0 by odds", "whole number from 1"),
        ("back home top 1 by odds as multiple", "whole number from 2"),
        ("back home as multiple", "top 3 by -odds as multiple"),
        ("back home top 3 by odds if odds < 2", "in this order"),
        ("back home top 3 by league", "This is text"),
        ("back home top 2 by odds as a treble", "takes top 3"),
        ("dutch team, opponent", "same bet for either team"),
        ("dutch home", "two or more outcomes of one market"),
        ("dutch home, over 2.5", "two or more outcomes of one market"),
        ("dutch home, home", "two or more outcomes of one market"),
        ("dutch home-or-draw, draw-or-away", "only one can win"),
    ],
)
def test_a_clause_that_makes_no_sense_is_refused(rule, said):
    with pytest.raises(BacktestError, match=said):
        run(rule, matches({}))


def test_a_condition_on_a_move_says_that_it_needs_later_prices():
    moved = matches(prices("B365C", 1.8, 3.7, 4.6))
    assert "Add --closing" in " ".join(run("back home if move_home != 0", moved).notes)
    assert run("back home if move_home != 0", moved, closing=True).bets == 1


def test_the_clauses_take_parameters():
    rule = "back {side} if odds < 4 top {n} by -odds as multiple"
    found = sweep(rule, league(), {"side": ["favourite", "team"], "n": [2, 3]}).to_frame()
    assert len(found) == 4
    for each in found.itertuples():
        alone = run(rule.format(side=each.side, n=each.n), league())
        assert (each.bets, each.roi) == (alone.bets, pytest.approx(alone.roi))


def test_a_pick_shows_the_values_of_its_own_side():
    rule = 'back team if odds > 1.2 and opponent != "Nobody" and place_team > 0'
    chosen = picks(rule, league(), as_of="2024-10-11")
    assert {pick.selection for pick in chosen} == {"home", "away"}
    for pick, (values,) in zip(chosen, chosen.values, strict=True):
        opponent = pick.away if pick.selection == "home" else pick.home
        assert (values["odds"], values["opponent"]) == (pick.odds, opponent)
    assert chosen.to_frame()["values"][0].startswith(f"odds {chosen.bets[0].odds:g}, opponent ")
    assert picks("favourite", league(), as_of="2024-10-11").values[0] == []


def test_a_multiple_is_picked_with_its_values_and_settled_in_the_journal(backtest):
    rule = "back favourite top 3 by -odds as multiple"
    (pick,) = json.loads(backtest("picks", rule, "--demo", "--format", "json").out)["picks"]
    assert pick["values"] == [{"odds": leg["odds"]} for leg in pick["legs"]]
    assert f"odds {pick['legs'][0]['odds']:g}" in backtest("picks", rule, "--demo", "--record").out
    assert f"{pick['odds']:.2f}" in backtest("journal", "--demo").out
