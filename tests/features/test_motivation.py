import numpy as np
import pytest

from backtester import simulate
from backtester.engine.features import feature_values
from backtester.market.offers import Offers

CLUBS = 16


def stakes(matches):
    return feature_values(Offers.of(matches), ["stakes_home", "stakes_away"])[1]


@pytest.fixture(scope="module")
def season():
    return simulate(seasons=1, teams=CLUBS)


def test_nothing_is_at_stake_until_late_in_the_season_and_then_more_and_more(season):
    draws = np.zeros(len(season))
    by_round = stakes(season.with_columns(home_goals=draws, away_goals=draws)).reshape(-1, CLUBS)
    assert not by_round[:15].any()
    assert 0 < by_round[20].mean() < by_round[25].mean() < by_round[29].mean()


def test_a_club_that_is_far_from_every_line_has_nothing_to_play_for(season):
    """One club wins every match, and all the others are level."""
    won = {"home_goals": 1.0 * (season.home == 0), "away_goals": 1.0 * (season.away == 0)}
    last_round = stakes(season.with_columns(**won))[-CLUBS // 2 :]
    champion = np.column_stack([season.home, season.away])[-CLUBS // 2 :] == 0
    assert last_round[champion] < 0.01 < 0.5 < last_round[~champion].min()


def test_the_length_of_a_season_is_not_read_from_its_later_fixtures(season):
    early = np.arange(len(season)) < 20 * CLUBS // 2
    assert stakes(season)[early].any()
    np.testing.assert_array_equal(stakes(season.where(early)), stakes(season)[early])
