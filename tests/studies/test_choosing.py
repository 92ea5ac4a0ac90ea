"""Sweeps by other figures than √K·Sharpe, over nested parameters, lists and dropped features."""

import csv
import json
from functools import cache

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from backtester import BacktestError, Bet, Forecast, ModelStrategy, Strategy, run, simulate, sweep
from backtester.engine.parameters import with_parameters
from backtester.strategies.loading.specs import load_strategy, name_of


@cache
def league():
    return simulate(seasons=3, teams=10)


class Guess(Strategy):
    home = 0.45
    since = 0
    backs = "home"

    def forecast(self, fixture):
        rest = (1 - self.home) / 2
        return Forecast("home", (self.home, rest, rest)) if fixture.id >= self.since else None

    def on_fixture(self, fixture):
        return Bet(self.backs) if self.backs else None


class Logit(ModelStrategy):
    estimator = make_pipeline(StandardScaler(), LogisticRegression())
    features = ["market_lean", "form_gap"]
    min_history = 40


def until(year):
    return league().where(league().season <= year)


@pytest.mark.parametrize(
    ("figure", "best"), [("rps", min), ("log_loss", min), ("clv", max), ("roi", max)]
)
def test_each_season_is_chosen_on_the_figure_of_the_seasons_before(figure, best):
    settings = [{"home": 0.3, "backs": "away"}, {"home": 0.45, "backs": "draw"}, {"home": 0.6}]
    found = sweep(Guess, league(), settings, choose_by=figure)
    picked = [(step.setting, step.figure) for step in found.steps]
    picked.append((found.best_setting, found.ranked[0][1]))
    for year, (setting, value) in zip(np.unique(league().season), picked, strict=True):
        runs = [run(Guess(**each), until(year)) for each in settings]
        values = [getattr(result, figure) for result in runs]
        assert (setting, value) == (
            settings[np.argmax(np.equal(values, best(values)))],
            pytest.approx(best(values)),
        )
    assert found.to_frame()[figure].tolist() == pytest.approx(values)
    assert len(found.walk_forward.forecasts) == 180


@pytest.mark.parametrize("choose_by", ["rps", "clv", "rating", lambda r: r.profit - r.rps])
def test_no_later_result_changes_a_choice(choose_by):
    later = league().season > league().season.min()
    changed = league().with_columns(home_goals=np.where(later, 9.0, league().home_goals))
    grid = {"home": [0.45, 0.9], "backs": ["away", "home"]}
    one, other = (sweep(Guess, m, grid, choose_by=choose_by).steps for m in (league(), changed))
    assert (one[0].setting, one[0].figure) == (other[0].setting, other[0].figure)
    assert choose_by == "clv" or one[1].figure != other[1].figure


def test_a_function_is_shown_only_what_was_known():
    seen = []

    def spy(result):
        seen.append((result.matches, result.bets, len(result.forecasts), result.strategy is None))
        return -result.max_drawdown

    sweep(Guess, league(), [{"home": 0.4}], choose_by=spy)
    assert seen[:3] == [(90, 90, 90, True), (180, 180, 180, True), (270, 270, 270, False)]


def test_forecasts_are_scored_on_the_same_matches_and_need_no_bets():
    found = sweep(Guess(backs=""), league(), {"since": [0, 30, 260]}, choose_by="RPS")
    assert found.figures == [pytest.approx(run(Guess(since=30), league()).rps)] * 2 + [None]
    assert "no bets" in found.verdict


@pytest.mark.parametrize(
    ("choose_by", "said"),
    [
        ("rps", "needs 20 1X2 forecasts"),
        ("logloss", "log-loss"),
        (lambda result: "high", "number or None"),
        (lambda result: -result.rps, "your function stopped.*TypeError"),
        (lambda result: None, "gives a number"),
    ],
)
def test_a_figure_that_cannot_choose_is_refused(choose_by, said):
    with pytest.raises(BacktestError, match=said):
        sweep("strategies/short_home.py", league(), {"max_odds": [3]}, choose_by=choose_by)


def test_the_verdict_is_on_the_chosen_setting_and_not_on_a_more_profitable_one():
    generous = simulate(edge=0.4)

    class Seer(Strategy):
        sees = True

        def on_fixture(self, fixture):
            if not self.sees or generous.truth[fixture.id, 0] * fixture.odds.home > 1.05:
                yield Bet("home" if self.sees else "draw")

    found = sweep(Seer, generous, {"sees": [True, False]}, choose_by=lambda r: -r.roi)
    assert found.hindsight.spa_p_value < 0.01 < found.hindsight.best_p_value


def test_nested_parameters_change_a_copy_of_the_estimator():
    weak = Logit(estimator__logisticregression__C=1e-6)
    found = sweep(weak, league(), {"estimator__logisticregression__C": "1e-6,1"}, choose_by="rps")
    assert found.figures == pytest.approx([run(each, league()).rps for each in (weak, Logit)])
    assert found.figures[0] != found.figures[1]
    assert (Logit.estimator[-1].C, with_parameters(weak, {"window": 1}).estimator[-1].C) == (
        1,
        1e-6,
    )
    assert with_parameters(weak, {"estimator": LogisticRegression()}).estimator.C == 1
    typed = load_strategy("strategies/logit.py:estimator__C=0.5,estimator__class_weight=balanced")
    assert (typed.estimator.C, typed.estimator.class_weight) == (0.5, "balanced")


@pytest.mark.parametrize(
    ("name", "said"),
    [("estimator__max_itr", "max_iter"), ("estimater__C", "estimator"), ("window__C", "not 4")],
)
def test_a_wrong_nested_name_is_refused(name, said):
    with pytest.raises(BacktestError, match=said):
        load_strategy(f"strategies/logit.py:{name}=1")


def test_a_changed_estimator_is_named_by_what_changed():
    tuned = Logit(estimator__logisticregression__C=0.5)
    assert name_of(tuned) == "Logit:estimator__logisticregression__C=0.5"
    assert name_of(Logit(estimator__logisticregression__C=1.0)) == "Logit"
    assert name_of(Logit(estimator=LogisticRegression())) == "Logit:estimator=LogisticRegression()"
    assert "with_mean=false" in name_of(
        Logit(estimator__standardscaler=StandardScaler(with_mean=False))
    )
    assert "passthrough" in name_of(Logit(estimator__standardscaler="passthrough"))


@pytest.mark.parametrize(
    ("other", "said"), [({}, "home/draw/away"), ({"target": "totals", "line": 1.5}, "under at 1.5")]
)
def test_scores_of_different_questions_are_not_compared(other, said):
    with pytest.raises(BacktestError, match=f"different things: over/under at 2.5 .*{said}"):
        sweep(Logit, league(), [{"target": "totals"}, other], choose_by="log-loss", jobs=1)


def test_a_walk_forward_may_change_between_markets_with_and_without_lines():
    def by_turns(result):
        return ("line" in result.forecasts) == (result.forecasts["season"].nunique() == 1)

    found = sweep(Logit, league(), {"target": ["totals", "result"]}, choose_by=by_turns, jobs=1)
    assert [step.setting["target"] for step in found.steps] == ["totals", "result"]
    assert found.walk_forward.forecasts["line"].fillna(0).tolist() == [2.5] * 90 + [0] * 90


def test_each_feature_is_dropped_in_turn():
    found = sweep(Logit, league(), drop_each=True, choose_by="log-loss")
    assert found.to_frame()["without"].tolist() == ["nothing", "market_lean", "form_gap"]
    assert [t.setting["features"] for t in found.trials][1:] == [("form_gap",), ("market_lean",)]
    assert found.ranked[-1][0] is found.trials[1]
    with pytest.raises(BacktestError, match="two or more"):
        sweep(Guess, league(), drop_each=True)


def test_a_feature_that_cannot_be_dropped_is_named_and_the_others_are_tried():
    class Needs(Guess):
        features = ["form_gap", "rank_gap"]

        def on_fixture(self, fixture):
            return Bet("home" if fixture.features["rank_gap"] > 0 else "away")

    found = sweep(Needs, league(), drop_each=True, jobs=1)
    assert found.to_frame()["without"].tolist() == ["nothing", "form_gap"]
    assert "Left out. With without=rank_gap" in repr(found)


def test_the_command_takes_a_list_and_a_function_that_workers_load(backtest, tmp_path):
    (tmp_path / "mine.py").write_text("def fewest(result): return -result.bets")
    command = ["sweep", "strategies/best_three.py", "--demo", "--seasons=2023-"]
    command += [f"--setting={s}" for s in ("count=3", "count=1,min_edge=-1", "count=2", "count=4")]
    command += ["--odds=max", f"--choose-by={tmp_path}/mine.py:fewest"]
    rows = list(csv.DictReader(backtest(*command, "--format=csv", "--jobs=2").out.splitlines()))
    assert [row["min_edge"] for row in rows] == ["", "-1", "", ""]
    assert all(float(row["figure"]) == -int(row["bets"]) for row in rows)
    best = json.loads(backtest(*command, "--format=json").out)["best"]
    assert best["bets"] == min(int(row["bets"]) for row in rows)
    assert "by fewest" in backtest(*command).out
    assert "one or the other" in backtest(*command, "--param=count=1", status=1).err
