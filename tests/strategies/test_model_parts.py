import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from backtester import BacktestError, Bet, ModelStrategy, Predictions, Strategy, run, simulate
from backtester.engine.parameters import defaults
from backtester.strategies.loading.specs import built_in, built_in_names
from backtester.strategies.models.betting_rule import BettingRule

MODELS = [name for name in built_in_names() if issubclass(built_in(name), ModelStrategy)]


@cache
def league():
    return simulate(seasons=3, teams=14, edge=0.15)


class Model(ModelStrategy):
    estimator = LogisticRegression()
    features = ["form_gap", "venue_gap"]
    min_history = 100


def by_fixture(kind):
    class ByFixture(kind):
        def on_fixture(self, fixture):
            yield from super().on_fixture(fixture)

    return ByFixture


@pytest.mark.parametrize("name", built_in_names())
def test_no_built_in_strategy_has_over_four_ancestors(name):
    assert len(built_in(name).__mro__) - 1 <= 4


@pytest.mark.parametrize("kind", [Model, by_fixture(Model)], ids=["in columns", "by fixture"])
def test_the_betting_rule_chooses_every_bet(kind):
    class DrawsOnly(BettingRule):
        def choose(self, possible):
            possible.picked = np.array([[False], [True], [False]])
            return super().choose(possible)

    class Drawn(kind):
        def _betting_rule(self):
            return DrawsOnly(None)

    assert list(run(Drawn(), league()).ledger["selection"]) == ["draw"] * run(kind(), league()).bets


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("elo", {"confirm": True}),
        ("cost-sensitive", {"target": "portfolio", "min_history": 100}),
        ("dixon-coles", {"target": "home", "markets": ["1x2", "double-chance"]}),
    ],
)
def test_a_built_in_model_bets_alike_in_columns_and_by_fixture(name, parameters):
    kinds = built_in(name), by_fixture(built_in(name))
    whole, one_by_one = (run(kind(**parameters), league(), odds="max") for kind in kinds)
    assert whole.bets
    pd.testing.assert_frame_equal(whole.ledger, one_by_one.ledger)


def test_chances_of_ones_own_are_what_is_bet_on():
    class SureOfDraws(Model):
        min_edge = 0.0

        def chances(self, fixture):
            return {"draw": 0.9}

    ledger = run(SureOfDraws(), league()).ledger
    assert set(zip(ledger["selection"], ledger["probability"], strict=True)) == {("draw", 0.9)}


def test_ga_has_every_parameter_of_cost_sensitive():
    assert defaults(built_in("cost-sensitive")).items() <= defaults(built_in("ga")).items()


def test_a_model_lists_only_the_parameters_that_it_uses():
    with_markets = [name for name in MODELS if "markets" in defaults(built_in(name))]
    assert with_markets == ["dixon-coles", "hybrid"]
    assert not {"estimator", "target", "refit", "min_history"} & defaults(Predictions).keys()


def test_a_target_that_is_set_in_on_start_is_the_one_that_is_picked_for():
    class Late(built_in("svm")):
        def on_start(self):
            super().on_start()
            self.target = "result"

    late, plain = run(Late, league()), run("svm:target=result", league())
    assert late.ledger.equals(plain.ledger) and plain.bets
    assert pickle.loads(pickle.dumps(run("svm", league()).strategy)).target == "double-chance"


def test_a_strategy_may_keep_its_own_state_under_everyday_private_names():
    class Careful(Strategy):
        def on_start(self):
            self._open, self._close, self._play = set(), 1.5, True

        def on_fixture(self, fixture):
            yield Bet("home")

    assert run(Careful, league()).bets == run("home", league()).bets


def test_chances_that_returns_nothing_is_an_error():
    class Forgetful(Model):
        def chances(self, fixture):
            super().chances(fixture)

    with pytest.raises(BacktestError, match="chances must return a dict"):
        run(Forgetful, league())
