from pathlib import Path

import numpy as np
import pytest

from backtester import Bet, load, run, simulate
from benchmarks.kelly import Sharp

LOGIT = Path(__file__).parents[2] / "strategies/logit.py"


class Noise(Sharp):
    """Sure of itself, and knows nothing."""

    def fit(self, past):
        return np.random.default_rng(len(past.lead))

    def predict(self, model, features, odds):
        chances = model.dirichlet([1, 1, 1], len(features))
        return chances.argmax(axis=1), chances


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("min_edge", [None, 0])
def test_kelly_keeps_the_bank_of_a_model_that_knows_nothing(seed, min_edge):
    result = run(Noise(min_edge=min_edge, window=1), simulate(seed=seed), stake="kelly", odds="avg")
    assert result.bets > 0
    assert result.final_bank > 940


def test_kelly_grows_the_bank_on_a_planted_edge():
    result = run(Sharp(), simulate(edge=0.2, seed=1), stake="kelly", odds="avg")
    assert result.final_bank > 1200


def test_the_chances_of_a_fixture_add_up_to_one():
    totals = []

    class Adding(Noise):
        def on_fixture(self, fixture):
            if chances := self.chances(fixture):
                totals.append(sum(chances.values()))
                yield Bet("home", chances["home"])

    run(Adding(), simulate(seasons=3))
    assert len(totals) > 300
    assert totals == pytest.approx([1] * len(totals))


@pytest.mark.parametrize("league", ["E0", "D2"])
def test_kelly_keeps_the_bank_of_a_logit_on_real_form(shared, league):
    matches = load(shared / "data/site/mmz4281", league=league)
    result = run(str(LOGIT), matches, stake="kelly", odds="avg", seasons="2005-")
    assert result.final_bank > 900
