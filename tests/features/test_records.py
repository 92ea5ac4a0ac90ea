"""The sides' records, against the same things counted one result at a time."""

from collections import defaultdict
from itertools import takewhile
from math import nan
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backtester import BacktestError, Feature, load, simulate
from backtester.engine.features import feature_values
from backtester.market.offers import Offers
from tests.features.test_ratings import game, season
from tests.small import matches, prices, weekly


def values(data, *features, **terms):
    names, table = feature_values(Offers.of(data, **terms), features)
    return dict(zip(names, table.T, strict=True))


def run_of(past, happened):
    return len(list(takewhile(happened, reversed(past)))) if past else nan


def mean_of(past, count, matches):
    return fmean(map(count, past[-matches:])) if len(past) >= matches else nan


def points(match):
    return 3 * (match.scored > match.conceded) + (match.scored == match.conceded)


def at_venue(past, side):
    return [match for match in past if match.side == side]


BY_HAND = {
    "losing_run_{}": lambda past, now: run_of(past, lambda m: m.scored < m.conceded),
    "unbeaten_run_{}": lambda past, now: run_of(past, lambda m: m.scored >= m.conceded),
    "venue_scoreless_run_{}": lambda past, now: run_of(
        at_venue(past, now.side), lambda m: not m.scored
    ),
    "under_run_{}(3.5)": lambda past, now: run_of(past, lambda m: m.scored + m.conceded < 3.5),
    "form_scored_{}(10)": lambda past, now: fmean(([1.3] * 10 + [m.scored for m in past])[-10:]),
    "form_shots_against_{}(3)": lambda past, now: mean_of(past, lambda m: m.faced, 3),
    "venue_form_points_{}(matches=2)": lambda past, now: mean_of(
        at_venue(past, now.side), points, 2
    ),
    "btts_share_{}(5)": lambda past, now: mean_of(past, lambda m: m.scored * m.conceded > 0, 5),
    "over_share_{}(4, 1.5)": lambda past, now: mean_of(
        past, lambda m: m.scored + m.conceded > 1.5, 4
    ),
    "last_points_{}": lambda past, now: mean_of(past, points, 1),
    "h2h_last_conceded_{}": lambda past, now: mean_of(
        [m for m in past if m.other == now.other], lambda m: m.conceded, 1
    ),
    "points_{}": lambda past, now: sum(points(m) for m in past if m.season == now.season),
    "venue_played_{}": lambda past, now: sum(
        m.season == now.season for m in at_venue(past, now.side)
    ),
    "rest_days_{}": lambda past, now: (now.date - past[-1].date).days if past else nan,
}


class Seen:
    def __init__(self, match, side):
        other = "away" if side == "home" else "home"
        self.side, self.other = side, getattr(match, other)
        self.season, self.date = match.season, match.date
        self.scored, self.conceded, self.faced = (
            getattr(match, name, None)
            for name in (f"{side}_goals", f"{other}_goals", f"{other}_shots")
        )


class ByHand(Feature):
    names = tuple(name.format(side) for side in ("home", "away") for name in BY_HAND)

    def on_start(self):
        self.past = defaultdict(list)

    def on_result(self, result):
        for side in ("home", "away"):
            self.past[getattr(result, side)].append(Seen(result, side))

    def value(self, fixture):
        return [
            count(self.past[getattr(fixture, side)], Seen(fixture, side))
            for side in ("home", "away")
            for count in BY_HAND.values()
        ]


@settings(max_examples=6)
@given(st.integers(0, 999), st.sampled_from(["usual", "closing"]))
def test_records_are_those_of_the_results_known_at_each_offer(seed, at):
    league = simulate(seasons=3, teams=6, seed=seed)
    found, expected = values(league, *ByHand.names, at=at), values(league, ByHand, at=at)
    for name in ByHand.names:
        np.testing.assert_allclose(found[name], expected[name], err_msg=name)


def test_places_go_by_points_then_goal_difference_then_goals():
    played = game(0, 1, 3, 1), game(2, 3, 2, 0), game(4, 5, 2, 0), game(6, 7, 0, 0)
    found = values(
        weekly(*played, game(0, 2), game(4, 6), game(1, 3), game(8, 7)),
        "place_home",
        "place_away",
        "place_gap",
    )
    np.testing.assert_equal(found["place_home"], [nan] * 4 + [1, 2, 6, nan])
    np.testing.assert_equal(found["place_away"][4:], [2, 4, 7, 4])
    assert found["place_gap"][4] == -1


def test_a_club_brings_its_run_to_its_new_division_but_not_its_points():
    before = season("E0", 2020, "ABCDE") + season("E1", 2020, "VWXYZ")
    data = load(pd.DataFrame(before + season("E0", 2021, "VCABD") + season("E1", 2021, "EWXYZ")))
    wanted = ["winning_run_home", "points_home", "promoted_home", "relegated_home", "promoted_away"]
    found = data.to_frame().assign(**values(data, *wanted, "h2h_played"))
    opening = found[found.season == "2021/22"].groupby("home").head(1).set_index("home")
    assert list(opening.loc["V", wanted]) == [8, 0, 1, 0, 0]
    assert list(opening.loc["E", wanted]) == [0, 0, 0, 1, 0]
    assert found.promoted_home[found.season == "2020/21"].isna().all()
    assert found.h2h_played.max() == 3


def test_a_mean_leaves_out_matches_without_the_count():
    data = weekly(game(0, 1, 0, 0, HC=4, AC=1), game(0, 1, 0, 0), game(0, 1, 0, 0), game(0, 1))
    np.testing.assert_equal(
        values(data, "form_corners_home(2)")["form_corners_home(2)"], [nan, nan, 4, nan]
    )


def test_neutral_ground_is_a_venue_of_its_own():
    data = weekly(game(0, 1, 1, 0), game(0, 1, 1, 0), game(0, 1))
    data = data.with_columns(neutral=np.array([False, True, False]))
    assert list(values(data, "venue_points_home")["venue_points_home"]) == [0, 0, 3]


def test_fixtures_without_any_result_have_no_record():
    found = values(weekly(game(0, 1), game(1, 0)), "place_home", "losing_run_away", "points_gap")
    np.testing.assert_equal(list(found.values()), [[nan, nan], [nan, nan], [0, 0]])


def test_under_closing_prices_have_moved_from_the_pre_match_ones():
    data = matches(prices("B365C", 1.8, 3.5, 5.0))
    wanted = "odds_home", "opening_odds_home", "move_home", 'move_away("B365")'
    assert [v[0] for v in values(data, *wanted, at="closing").values()] == [1.8, 2, -0.1, 0.25]
    assert [v[0] for v in values(data, *wanted).values()] == [2, 2, 0, 0]


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        ("form_scored_home(0)", "from 1 to 1,000"),
        ("form_scored_home(2.5)", "whole matches"),
        ('form_scored_home("ten")', "matches is a number"),
        ("form_scored_home(n=3)", "settings are matches=6"),
        ("form_scored_home(n)", "not plain numbers"),
        ("losing_run_away(3)", "leave out the brackets"),
        ("odds_home(2.5)", "does not fit home"),
        ('odds_home("PSC")', "not known yet"),
        ("form_scord_home(3)", 'Did you mean "form_scored_home"'),
    ],
)
def test_bad_settings_are_named(feature, message):
    with pytest.raises(BacktestError, match=message):
        values(matches({}), feature)
