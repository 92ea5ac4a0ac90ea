import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester.errors import BacktestError
from backtester.learning.candidates import METHODS, Candidates, Recipe, candidates_for
from backtester.learning.learners import LEARNERS
from backtester.learning.naive_bayes import NaiveBayes


def problem(seed, classes, rows=120):
    random = np.random.default_rng(seed)
    table = random.normal(size=(rows, 3))
    hidden = random.normal(size=rows)
    labels = np.digitize(hidden, [0, 0.7][: classes - 1])
    costs = random.uniform(0.8, 1.2, (rows, classes, classes)) * (1 - np.eye(classes))
    added = np.array([[hidden, table[:, 0] ** 2], [np.exp(9 * table[:, 1]), np.ones(rows)]])
    return table, labels, costs, added


@given(st.integers(0, 999), st.sampled_from(METHODS), st.integers(2, 3))
def test_the_search_predicts_what_the_estimator_does(seed, method, classes):
    table, labels, costs, added = problem(seed, classes)
    given = table, labels[:80], costs
    plain = Candidates(Recipe(method, NaiveBayes(), bags=3), *given).predict(added)
    for kind in (candidates_for, Candidates):
        quick = kind(Recipe(method, bags=3), *given).predict(added)
        assert quick.probabilities == pytest.approx(plain.probabilities, abs=1e-7)
        assert (quick.picks == plain.picks).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("labels", [[1] * 12, [0] * 11 + [2], [0] * 6 + [2] * 5 + [1]])
def test_a_class_may_be_absent_from_the_past_or_from_a_bag(method, labels):
    table, _, costs, added = problem(0, 3, rows=30)
    named, plain = (
        Candidates(Recipe(method, learner), table, np.array(labels), costs).predict(added)
        for learner in ("nb", NaiveBayes())
    )
    assert named.probabilities == pytest.approx(plain.probabilities, abs=1e-7)


def test_the_models_over_naive_bayes_do_not_load_scikit_learn():
    code = (
        "import sys; from backtester import run, simulate;"
        "r = run('ga:generations=1,population=6,min_history=30', simulate(seasons=3, teams=6));"
        "print(len(r.forecast_table) > 0, 'sklearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True False\n"


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("method", ["metacost", "reweight"])
def test_every_learner_gains_from_a_column_that_gives_the_answer(learner, method):
    table, labels, costs, added = problem(0, 2, rows=300)
    candidates = candidates_for(Recipe(method, learner, bags=1), table, labels[:200], costs)
    telling, useless = (candidates.predict(added).picks == labels[200:]).mean(axis=1)
    assert telling > 0.8 > useless


def test_a_mistyped_learner_gets_a_suggestion():
    with pytest.raises(BacktestError, match='Did you mean "jrip"'):
        Recipe(learner="jripp")
