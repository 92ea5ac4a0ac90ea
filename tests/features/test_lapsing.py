"""Features of values that the files stop giving."""

from dataclasses import replace

import numpy as np
import pytest

from backtester import feature_table, load, simulate
from backtester.market.matches import Extra
from tests.small import weekly


def past_xg(matches, values, names=("home_xg", "away_xg")):
    extras = {name: Extra(np.array(values, float)) for name in names}
    return feature_table(replace(matches, extras=extras), "past_home_xg").past_home_xg.tolist()


def test_a_past_value_is_the_mean_of_those_in_the_last_five_matches_and_then_lapses():
    matches = weekly(*[{"HomeTeam": "A"}] * 9)
    found = past_xg(matches, [1, np.nan, 3] + [np.nan] * 6)
    np.testing.assert_equal(found, [np.nan, 1, 1, 2, 2, 2, 3, 3, np.nan])


def test_a_column_without_a_twin_goes_by_the_matches_at_its_own_venue():
    matches = weekly({"HomeTeam": "A"}, *[{"AwayTeam": "A"}] * 6, {"HomeTeam": "A"})
    assert past_xg(matches, range(1, 9), ["home_xg"])[-1] == 1


def test_a_club_that_comes_back_after_years_brings_no_past_value():
    days = {"07/08/2021": "A", "06/08/2022": "B", "05/08/2023": "A"}
    matches = weekly(*({"Date": day, "HomeTeam": team} for day, team in days.items()))
    assert np.isnan(past_xg(matches, [1, 2, 3])[-1])


@pytest.mark.parametrize(
    "feature",
    [
        *("form_shots_home", "venue_form_corners_away", "last_corners_gap"),
        *("rated_shots_gap", "rated_corners_total", "home_season_on_target"),
    ],
)
def test_a_feature_of_a_statistic_lapses_when_the_statistic_stops(feature):
    games = simulate(seasons=2, teams=12).to_frame()
    first = games.season == games.season.min()
    games.loc[~first, games.filter(regex="shots|corners").columns] = np.nan
    values = feature_table(load(games), feature)[feature]
    assert values[first].tail(20).notna().all()
    assert values.tail(20).isna().all()
