import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from backtester import Bet, Forecast, Strategy, compare, load, run, saved_run, simulate, write_html
from backtester.analysis.forecast_tests import added_to_market, gap_p_value
from backtester.analysis.forecasts import Stated, rps
from backtester.runs.comparison import Comparison
from benchmarks.forecast_tests import false_alarms, noisy, truth_of

OUTCOMES = ("home", "draw", "away")


@cache
def league():
    return simulate(seasons=3, teams=14)


class Blurred(Strategy):
    """The truth with noise on it, which backs one selection whatever it thinks."""

    noise = 0.0
    backs = "home"
    since = 0

    def on_start(self):
        self.view = noisy(league().truth, self.noise, np.random.default_rng(1))

    def forecast(self, fixture):
        if fixture.id >= self.since:
            chances = self.view[fixture.id]
            return Forecast(OUTCOMES[chances.argmax()], tuple(chances))
        return None

    def on_fixture(self, fixture):
        yield Bet(self.backs)


class Goals(Strategy):
    over = 0.5

    def forecast(self, fixture):
        return Forecast("over", (self.over, 1 - self.over), ("over", "under"))


class AtLine(Strategy):
    line = 2.5
    among = ("over", "under")

    def forecast(self, fixture):
        return Forecast("over", (0.5, 0.5), self.among, self.line)


def test_a_contest_names_its_question_and_holds_one_line():
    results = compare([Goals, AtLine, AtLine(line=2.75), Blurred, Blurred(noise=0.1)], league())
    assert [(c.question, len(c.standings)) for c in results.contests] == [
        ("over/under at 2.5", 2),
        ("home/draw/away", 2),
    ]


def test_the_markets_accuracy_at_equal_prices_is_the_same_for_any_order_of_answers():
    row = {"Date": "2024-08-17", "HomeTeam": "A", "AwayTeam": "B", "FTHG": 3, "FTAG": 0}
    prices = {"B365H": 2, "B365D": 3.5, "B365A": 4, "B365>2.5": 1.9, "B365<2.5": 1.9}
    matches = load(pd.DataFrame([row | prices]))
    for among in (("over", "under"), ("under", "over")):
        assert run(AtLine(among=among), matches).market_accuracy == 1


def test_a_worse_forecaster_does_not_lead_by_its_lucky_roi():
    unlucky, _, lucky = sorted(OUTCOMES, key=lambda side: run(side, league()).roi)
    results = compare([Blurred(noise=0.7, backs=lucky), Blurred(backs=unlucky)], league())
    (contest,), (difference,) = results.contests, results.differences
    assert [s.name for s in contest.standings] == results.names[::-1]
    assert (difference.leader, difference.roi_gap < 0) == (results.names[1], True)
    assert max(contest.gaps[0].rps_p_value, contest.gaps[0].log_loss_p_value) < 0.001
    assert "in RPS, more than luck explains" in repr(results)


def test_the_better_forecaster_leads_however_seldom_it_bets():
    class Choosy(Blurred):
        def on_fixture(self, fixture):
            return Bet("home") if fixture.id < 10 else None

    assert compare([Blurred(noise=0.7), Choosy], league()).ranking == [1, 0]


def test_forecasters_are_scored_on_the_matches_that_all_forecast_and_once_for_all_plans():
    rivals = [Blurred(), Blurred(since=300), "home"]
    (contest,) = compare(rivals, league(), stake=["fixed:1", "percent:1"]).contests
    happened = np.eye(3)[(1 - np.sign(league().home_goals - league().away_goals)).astype(int)]
    expected = rps(league().truth, happened)[300:]
    assert contest.matches == len(expected)
    assert [s.rps for s in contest.standings] == pytest.approx([expected.mean()] * 2)
    assert (contest.gaps[0].rps_gap, contest.gaps[0].rps_p_value) == (0, 1)


def test_each_question_has_its_own_contest():
    rivals = [Goals(over=0.9), Blurred(), Goals(), Blurred(noise=1)]
    goals, result = compare(rivals, league()).contests
    assert [(s.name, s.rps) for s in goals.standings] == [("Goals", None), ("Goals:over=0.9", None)]
    assert goals.standings[0].log_loss == pytest.approx(np.log(2))
    assert result.standings[0].name == "Blurred"


def test_saved_runs_are_paired_by_match_and_other_data_is_not():
    whole = run(Blurred(), league(), save=True)
    last = run(Blurred(noise=0.5), league(), seasons=int(league().season.max()), save=True)
    (contest,) = Comparison([saved_run(whole.id), saved_run(last.id)]).contests
    assert (contest.matches, contest.standings[1].rps) == (182, pytest.approx(last.rps))
    other = run(Blurred(noise=0.5), simulate(seasons=3, teams=14, seed=5))
    assert Comparison([whole, other]).contests == []


@given(st.integers(0, 999), st.integers(10, 60))
def test_with_one_match_on_each_slate_the_paired_test_is_students(seed, count):
    gaps = np.random.default_rng(seed).normal(0.2, 1, count)
    expected = stats.ttest_1samp(gaps, 0).pvalue
    assert gap_p_value(np.arange(count), gaps) == pytest.approx(expected, rel=0.05, abs=1e-4)
    assert gap_p_value(np.arange(9), gaps[:9]) is None


def test_both_tests_are_calibrated_on_a_simulated_league():
    rates = false_alarms(truth_of(league()), histories=300)
    assert all(0.015 < rate < 0.09 for rate in rates.values()), rates


def test_what_the_market_lacks_adds_to_it_and_its_own_view_does_not():
    known, random = truth_of(league()), np.random.default_rng(0)
    market = noisy(known.own, 0.6, random)
    weight, p_value = added_to_market(Stated(**vars(known) | {"market": market}))
    assert (weight, p_value < 0.001) == (pytest.approx(1, abs=0.35), True)
    sharpened = known.market**1.3 / (known.market**1.3).sum(axis=1, keepdims=True)
    for same in (known.market, sharpened, np.full_like(market, 1 / 3)):
        assert added_to_market(Stated(**vars(known) | {"own": same})) == (0, 1)


def test_every_view_shows_the_tests(backtest, tmp_path):
    command = ("run", "elo", "hybrid", "home", "--demo", "--seasons=2018-2019")
    found = json.loads(backtest(*command, "--format=json").out)
    assert {s["name"] for s in found["contests"][0]["standings"]} == {"elo", "hybrid"}
    assert [test["name"] for test in found["market_tests"]] == ["elo", "hybrid"]
    write_html(map(saved_run, (1, 2)), page := tmp_path / "page.html")
    for shown in (backtest("compare", 1, 2).out, page.read_text("utf-8")):
        assert "Forecasts of the same" in shown
        assert "add anything to the market" in shown
