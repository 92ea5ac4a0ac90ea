"""An extra column that is the same all season for each side may know that season's results."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from backtester import BacktestError, Strategy, feature_table, load, run, simulate
from backtester.market.matches import Extra

LEAGUE = simulate(seasons=3, teams=12)
GAMES = LEAGUE.to_frame()
KEYS = GAMES[["date", "home", "away"]]
RANDOM = np.random.default_rng(0)
SAME_ALL_SEASON = "same all season, or all year, for each side"
SIDES = pd.concat(
    GAMES.assign(team=GAMES[us], goals=GAMES[f"{us}_goals"], venue=us) for us in ("home", "away")
).sort_index(kind="stable")


def by_side(how, *groups):
    """The home and away sides' figures, from each side's goals."""
    values = SIDES.reset_index().groupby([*groups, "team"]).goals.transform(how).to_numpy()
    return values[::2], values[1::2]


def past(matches=LEAGUE, known="after", **columns):
    extras = {name: Extra(np.array(values, float), known) for name, values in columns.items()}
    return feature_table(replace(matches, extras=extras), [f"past_{name}" for name in columns])


def some(share):
    return RANDOM.random(len(GAMES)) < share


HOME, AWAY = by_side("mean", "season")
ROLLING = by_side(lambda goals: goals.shift().rolling(10).mean())[0]
SEASON_LONG = {
    "one value for both venues": {"home_goals_a_game": HOME, "away_goals_a_game": AWAY},
    "a value for each venue": {"home_x": by_side("mean", "season", "venue")[0].round(2)},
    "only its twin": {"home_x": ROLLING, "away_x": AWAY},
    "the guest's under another name": {"team_b": AWAY},
    "a gap": {"gap": (HOME - AWAY).round(2)},
    "a mean of the two": {"expected": ((HOME + AWAY) / 2).round(2)},
    "rounded hard": {"home_x": HOME.round(1)},
    "rounded in two ways": {"home_x": np.where(some(0.5), HOME.round(1), HOME.round(2))},
    "with stray zeros": {"home_x": np.where(some(0.05), 0, HOME)},
    "with gaps": {"home_x": np.where(some(0.3), np.nan, HOME)},
    "in one season only": {"home_x": np.where(GAMES.season == GAMES.season.max(), HOME, ROLLING)},
    "for all but one side": {"home_x": np.where(GAMES.home == GAMES.home[0], ROLLING, HOME)},
    "a flag for the top scorer": {
        "home_top": pd.Series(HOME).groupby(GAMES.season).transform("max") == HOME
    },
}
HONEST = {
    "a rolling mean": ROLLING,
    "a rounded rolling mean": ROLLING.round(1),
    "a rolling mean in whole numbers": ROLLING.round(),
    "the season so far": by_side(lambda goals: goals.expanding().mean(), "season")[0].round(1),
    "a rare flag": some(0.02),
    "a common flag": some(0.5),
    "a small count that grows over the years": LEAGUE.season * 100
    + LEAGUE.home % 2 * 2
    + some(0.5),
    "a constant": np.ones(len(GAMES)),
    "a season of zeros": np.where(GAMES.season == GAMES.season.min(), 0, ROLLING),
    "sold-out grounds": LEAGUE.home * 5000 + RANDOM.integers(20_000, 20_200, len(GAMES)),
    "nothing": np.full(len(GAMES), np.nan),
}


@pytest.mark.parametrize("kind", SEASON_LONG)
def test_the_past_of_a_season_long_column_is_refused(kind):
    with pytest.raises(BacktestError, match=SAME_ALL_SEASON):
        past(**SEASON_LONG[kind])


@pytest.mark.parametrize("kind", HONEST)
def test_a_column_that_moves_is_read(kind):
    assert "past_home_x" in past(home_x=HONEST[kind])


def test_a_season_just_begun_says_too_little():
    first_rounds = np.arange(len(LEAGUE)) < 30
    assert past(LEAGUE.where(first_rounds), home_x=HOME[first_rounds]).past_home_x.notna().any()


def test_a_time_for_each_row_is_believed_unless_it_follows_each_match():
    for known in (LEAGUE.kickoff - np.timedelta64(9, "D"), LEAGUE.kickoff.max().repeat(len(HOME))):
        assert "past_home_x" in past(known=known, home_x=HOME)
    with pytest.raises(BacktestError, match=SAME_ALL_SEASON):
        past(known=LEAGUE.kickoff + np.timedelta64(1, "D"), home_x=HOME)


def test_the_refusal_names_the_option_that_says_that_the_value_came_first():
    values = KEYS.assign(home_value=HOME, away_value=AWAY)
    with pytest.raises(BacktestError, match=r"^The extra column.*--known home_value=at-offer"):
        feature_table(load(GAMES, extra=values), "past_home_value")
    table = feature_table(load(GAMES, extra=values, known="at-offer"), "past_home_value")
    assert table.past_home_value.notna().any()


def test_a_file_with_a_row_for_each_team_is_judged_alike():
    rows = pd.concat(
        KEYS[["date"]].assign(team=GAMES[us], opponent=GAMES[them], venue=us, xg=values)
        for us, them, values in (("home", "away", HOME), ("away", "home", AWAY))
    )
    matches = load(GAMES, extra=rows)
    for name in matches.extras.keys() - {"neutral"}:
        with pytest.raises(BacktestError, match=SAME_ALL_SEASON):
            feature_table(matches, f"past_{name}")
    assert "away_xg" in matches.extras


def test_a_result_gives_every_column_but_a_season_long_one():
    class Reading(Strategy):
        column = ""

        def on_result(self, result):
            self.last = result.extras[self.column]

        def on_fixture(self, fixture):
            return None

    matches = replace(LEAGUE, extras={"final": Extra(HOME), "one": Extra(np.ones(len(HOME)))})
    assert run(Reading(column="one"), matches).strategy.last == 1
    with pytest.raises(BacktestError, match=SAME_ALL_SEASON):
        run(Reading(column="final"), matches)


def test_footystats_final_points_are_refused_and_its_pre_match_figures_are_not(shared):
    path = shared / "data/exports/footystats-finished.csv"
    matches = load(path, extra=pd.read_csv(path).filter(regex="^(?!.*timings)"))
    refused = set()
    for name in (name for name, extra in matches.extras.items() if extra.labels is None):
        try:
            feature_table(matches, f"past_{name}")
        except BacktestError:
            refused.add(name)
    assert refused == {"home_ppg", "away_ppg"}


def test_a_figure_for_each_calendar_year_is_refused_too():
    league = simulate(seasons=3)
    year = league.kickoff.astype("datetime64[Y]").astype(int)
    values = np.random.default_rng(0).random((year.max() + 1, len(league.teams)))[year, league.home]
    with pytest.raises(BacktestError, match=SAME_ALL_SEASON):
        run("back home if past_home_x > 0.5", replace(league, extras={"home_x": Extra(values)}))
