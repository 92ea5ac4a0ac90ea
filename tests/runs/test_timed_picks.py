"""Picks from replies of The Odds API, and from other timed prices."""

import pandas as pd
import pytest

from backtester import BacktestError, load, picks
from tests.odds_api import event, h2h, save

NOW = "2024-08-18 15:00"  # which is 14:00 in UTC


@pytest.fixture
def results():
    """The league has another name than the API's, and the second club another spelling."""
    rows = [(f"2024-08-{day:02}", *sides) for day, sides in ((3, "Ab"), (10, "bA"), (11, "CD"))]
    table = pd.DataFrame(rows, columns=["date", "home", "away"])
    return table.assign(home_goals=1, away_goals=0, odds_home=2, odds_draw=3.5, odds_away=4)


def taken(chosen):
    return [(pick.home, pick.odds, pick.bookmaker) for pick in chosen]


def test_each_pick_names_the_bookmaker_that_has_its_price(results, tmp_path, backtest):
    first = event(pinnacle=[h2h(2.1)], unibet_uk=[h2h(2.05)])
    second = event(sides="CD", pinnacle=[h2h(1.9, sides="CD")], unibet_uk=[h2h(sides="CD")])
    reply = save(tmp_path / "replies", [first, second]) / "0.json"
    chosen = picks("home", load(results), reply, odds="max", as_of=NOW)
    assert taken(chosen) == [("A", 2.1, "PS"), ("C", 2.0, "UNIBET_UK")]
    assert "--odds max" in " ".join(picks("home", load(results), reply, as_of=NOW).notices)
    results.to_csv(data := tmp_path / "results.csv", index=False)
    options = ("--data", data, "--fixtures", reply, "--as-of", NOW, "--odds", "max")
    assert "at UNIBET_UK" in backtest("picks", "home", *options).out


@pytest.mark.parametrize("when", [{}, {"at": "60m"}, {"at": "24h"}, {"closing": True}])
@pytest.mark.parametrize("among_the_data", [False, True])
def test_the_price_is_the_one_that_stands_now(results, tmp_path, when, among_the_data):
    replies = save(
        tmp_path,
        [event("08:00", pinnacle=[h2h(1.9)], coral=[h2h(2.2)])],
        [event("13:00", pinnacle=[h2h(2.0)])],
        [event("17:30", pinnacle=[h2h(2.1)], skybet=[h2h(2.2)])],
    )
    history, fixtures = ([results, replies], None) if among_the_data else (results, replies)
    chosen = picks("home", load(history), fixtures, odds="max", as_of=NOW, **when)
    assert taken(chosen) == [("A", 2.0, "PS")]


def test_a_reply_ends_the_prices_that_history_has_for_its_matches(results, tmp_path):
    earlier = save(tmp_path / "old", [event("08:00", pinnacle=[h2h(1.9)], coral=[h2h(2.2)])])
    reply = save(tmp_path / "new", [event("13:00", sides="BA", pinnacle=[h2h()])])
    chosen = picks("home", load([results, earlier]), reply, odds="max", as_of=NOW)
    assert taken(chosen) == [("A", 2.0, "PS")]


def test_prices_from_later_are_unused_and_said_to_be(results, tmp_path):
    later = event("17:00", sides="CD", pinnacle=[h2h(sides="CD")])
    chosen = picks("home", load(results), save(tmp_path, [event(coral=[h2h()]), later]), as_of=NOW)
    assert ([pick.home for pick in chosen], chosen.passed_over) == (["A"], {"unpriced": 1})
    assert "all from after 2024-08-18 15:00:00, and so unused: 1" in " ".join(chosen.notices)
    with pytest.raises(BacktestError, match="Give a later --as-of"):
        picks("home", load(results), tmp_path, as_of="2024-08-18 09:00")


def test_the_aliases_of_the_history_apply_to_the_fixtures(results, tmp_path):
    reply = save(tmp_path, [event(sides="XD", coral=[h2h(sides="XD")])])
    (pick,) = picks("home", load(results, aliases={"X": "C"}), reply, as_of=NOW)
    assert (pick.home, pick.league) == ("C", "matches")
