import math
from dataclasses import replace

import numpy as np
import pytest

from backtester import BacktestError, Feature, Strategy, compare, load, run
from backtester.engine.features import feature_values
from backtester.features.paper import SEVEN_FEATURES, SVM_FEATURES
from backtester.market.matches import Extra
from backtester.market.offers import Offers
from tests.small import WON, Watcher, matches, prices, weekly


def match(home, away, scored, conceded, **more):
    return {"HomeTeam": home, "AwayTeam": away, "FTHG": scored, "FTAG": conceded} | more


def last(played, features, **settings):
    return dict(run(Watcher(features=features), played, **settings).strategy.fixtures[-1].features)


def test_the_seven_features_give_the_papers_example(shared):
    season = load(shared / "data/site/mmz4281/1314/E0.csv")
    _, table = feature_values(Offers.of(season, "B365,BW"), SEVEN_FEATURES)
    (row,) = season.to_frame().query("home == 'Norwich' and away == 'Cardiff'").index
    assert table[row] == pytest.approx([2.175, 3.4, 3.45, 24, 19, 6, 8])


def test_season_totals_count_only_this_seasons_known_results():
    played = matches(
        match("A", "B", 9, 9, HST=9, AST=9, Date="06/05/2023", Season="2022/23"),
        match("A", "C", 2, 1, HST=5, AST=2, Date="05/08/2023", Season="2023/24"),
        match("B", "A", 1, 1, HST=3, AST=4, Date="12/08/2023", Season="2023/24"),
        match("A", "C", 7, 7, HST=7, AST=7, Date="21/08/2023", Time="12:00", Season="2023/24"),
        match("A", "B", 0, 0, HST=0, AST=0, Date="21/08/2023", Time="20:00", Season="2023/24"),
    )
    assert list(last(played, SEVEN_FEATURES).values()) == [2, 3.5, 4, 9, 3, 3, 1]


def test_shots_that_were_never_counted_are_missing_not_zero():
    found = last(weekly(match("A", "B", 1, 0), match("A", "C", 1, 0)), SEVEN_FEATURES)
    assert math.isnan(found["home_season_on_target"])
    assert found["away_season_on_target"] == 0


def test_the_second_papers_features_are_host_minus_guest():
    games = [("A", "B", 3, 0), ("C", "B", 1, 1), ("A", "C", 0, 1), ("A", "B", 0, 0)]
    found = last(weekly(*(match(*game) for game in games)), SVM_FEATURES)
    assert found == {"form_gap": 2, "rank_gap": -1, "venue_gap": 1.0, "head_to_head": 3}


def test_a_users_feature_is_computed_once_on_the_clock_for_all_strategies():
    calls = []

    class GoalsSoFar(Feature):
        goals = 0

        def on_result(self, result):
            self.goals += result.home_goals

        def value(self, fixture):
            calls.append(fixture.id)
            return self.goals

    twins = [Watcher(features=[GoalsSoFar]), Watcher(features=["form_gap", GoalsSoFar])]
    for result in compare(twins, weekly(WON, WON, WON)):
        assert [f.features["goals_so_far"] for f in result.strategy.fixtures] == [0, 1, 2]
    assert calls == [0, 1, 2]


def test_a_feature_cannot_read_its_own_match():
    class Peek(Feature):
        def value(self, fixture):
            return fixture.home_goals

    with pytest.raises(BacktestError, match=r"Peek.*not known yet"):
        last(matches(WON), [Peek])


def test_a_mistyped_or_unlisted_feature_is_explained():
    class Forgot(Strategy):
        def on_fixture(self, fixture):
            return fixture.features["form_gap"]

    with pytest.raises(BacktestError, match='Did you mean "form_gap"'):
        last(matches(WON), ["formgap"])
    with pytest.raises(BacktestError, match="Add it to the class"):
        run(Forgot(), matches(WON))


def with_extras(**extras):
    closing = prices("B365C", 2, 3.5, 4)
    played = weekly(match("A", "B", 1, 0, **closing), match("B", "A", 1, 0, **closing))
    return replace(
        played, extras={k: Extra(np.array(v, float), known) for k, (v, known) in extras.items()}
    )


def test_an_extra_column_is_a_feature_only_once_it_is_known():
    played = with_extras(
        votes=([1, 2], "at-offer"), out=([3, 4], "at-kickoff"), xg=([5, 6], "after")
    )
    assert last(played, ["votes"]) == {"votes": 2}
    assert last(played, ["out"], closing=True) == {"out": 4}
    with pytest.raises(BacktestError, match="--closing"):
        last(played, ["out"])
    with pytest.raises(BacktestError, match="past_xg"):
        last(played, ["xg"], closing=True)


def test_a_value_with_a_stated_time_is_missing_until_then():
    played = with_extras(news=([1, 2], np.array(["2023-08-01", "2023-08-11T09"], "datetime64[s]")))
    assert math.isnan(last(played, ["news"])["news"])
    assert last(played, ["news"], closing=True) == {"news": 2}


def test_a_column_known_afterwards_gives_each_sides_recent_average():
    played = with_extras(home_xg=([2.5, 9], "after"), away_xg=([0.5, 9], "after"))
    assert last(played, ["past_home_xg", "past_away_xg"]) == {
        "past_home_xg": 0.5,
        "past_away_xg": 2.5,
    }


def test_two_different_features_may_not_share_a_name():
    class Level(Feature):
        def __init__(self, level):
            self.level = level

        def value(self, fixture):
            return self.level

    with pytest.raises(BacktestError, match='Two features are called "level"'):
        last(matches(WON), [Level(1), Level(2)])


def test_a_value_published_after_its_result_joins_the_average_from_then_on():
    def published(day):
        played = with_extras(away_xg=([0.5, 9], np.array([day, day], "datetime64[s]")))
        played = replace(played, extras={**played.extras, "home_xg": played.extras["away_xg"]})
        return last(played, ["past_home_xg"])["past_home_xg"]

    assert published("2023-08-09") == 0.5
    assert math.isnan(published("2023-08-11T09"))


def test_a_column_whose_stated_times_are_all_too_late_is_an_error():
    played = with_extras(
        news=([1, 2], np.array(["2023-08-04T09", "2023-08-11T09"], "datetime64[s]"))
    )
    with pytest.raises(BacktestError, match="--closing"):
        last(played, ["news"])
