import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import check_estimator

from backtester.errors import BacktestError
from backtester.learning.fuzzy import MamdaniRegressor
from backtester.learning.neural import NeuralRegressor
from backtester.learning.support_vectors import (
    Hyperplane,
    SupportVectorClassifier,
    SupportVectorRegressor,
)
from backtester.learning.symbolic import SymbolicRegressor

RANDOM = np.random.default_rng(0)
X, UNSEEN = RANDOM.uniform(-1, 1, size=(2, 300, 3)) * [1, 10, 100]
Y = 2 * X[:, 0] - X[:, 1] / 10 + 5 + RANDOM.normal(0, 0.3, 300)
REGRESSORS = [
    SupportVectorRegressor(),
    SupportVectorRegressor("rbf"),
    MamdaniRegressor(),
    NeuralRegressor(),
    SymbolicRegressor(population=40, generations=5),
]


@pytest.mark.parametrize("estimator", [*REGRESSORS, SupportVectorClassifier()], ids=repr)
def test_estimators_keep_scikit_learns_rules(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("model", REGRESSORS, ids=repr)
def test_a_planted_slope_is_learnt(model):
    truth = 2 * UNSEEN[:, 0] - UNSEEN[:, 1] / 10 + 5
    assert clone(model).fit(X, Y).score(UNSEEN, truth) > 0.7


@pytest.mark.parametrize("model", REGRESSORS, ids=repr)
@settings(max_examples=5)
@given(far=st.floats(-1e6, 1e6))
def test_a_constant_input_and_a_distant_row_still_get_an_answer(model, far):
    flat = np.column_stack([X[:40], np.ones(40)])
    assert np.isfinite(clone(model).fit(flat, Y[:40]).predict([[far] * 4])).all()


def test_the_solver_gives_the_known_hyperplane(formulas):
    known = formulas["svr"]
    solver = SupportVectorRegressor(capacity=known["C_paper"]).machine(len(known["y"]))
    assert (solver.C, solver.epsilon) == (known["C_sklearn"], known["epsilon"])
    solver.fit(known["X"], known["y"])
    assert solver.coef_[0] == pytest.approx(known["w"], abs=1e-4)
    assert solver.intercept_[0] == pytest.approx(known["b"], abs=1e-4)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_machines_scale_by_the_training_rows_and_share_their_capacity(kernel):
    scaler, settings = MinMaxScaler((-1, 1)), {"kernel": kernel, "C": 1000 / len(X)}
    pipeline = make_pipeline(scaler, SVR(epsilon=0.01, **settings))
    expected = TransformedTargetRegressor(pipeline, transformer=scaler).fit(X, Y)
    ours = SupportVectorRegressor(kernel).fit(X, Y)
    assert ours.predict(2 * UNSEEN) == pytest.approx(expected.predict(2 * UNSEEN), abs=0.02)

    expected = make_pipeline(scaler, SVC(**settings)).fit(X, Y > 5).decision_function(UNSEEN)
    ours = SupportVectorClassifier(kernel).fit(X, Y > 5)
    assert ours.decision_function(UNSEEN) == pytest.approx(expected, abs=0.02)


def test_the_hyperplane_describes_the_fitted_machine():
    model = SupportVectorRegressor().fit(X, Y)
    plane, scaled = Hyperplane.of(model, X), model.inputs_.scale(X)
    missed = np.abs(scaled @ plane.weights + plane.constant - model.target_.scale(Y))
    assert (missed > 0.012).sum() <= plane.bounded < plane.support_vectors <= (missed > 0.008).sum()
    assert -plane.least_alpha == plane.greatest_alpha == pytest.approx(1000 / len(X))
    assert 1 + plane.norm**2 < plane.vc_bound <= 1 + 3 * plane.norm**2


def test_fuzzy_rules_answer_at_their_centres_and_compromise_between_them():
    model = MamdaniRegressor().fit([[0], [0], [10], [10]], [-2, -2, 4, 4])
    assert len(model.centres_) == 2
    assert model.predict([[0], [5], [10], [1e9]]) == pytest.approx([-2, 1, 4, 4], abs=1e-6)


def test_symbolic_regression_recovers_a_planted_formula():
    inputs = np.vstack([X / [1, 10, 100], [[-1] * 3, [1] * 3]])
    model = SymbolicRegressor().fit(inputs, 3 - 2 * inputs[:, 0] * inputs[:, 2])
    assert model.formula(["a", "b", "c"]) == "3 - 2 * (a * c)"


@pytest.mark.parametrize(("hidden", "patience", "seed"), [(5, 20, 0), (1, 3, 1), (12, 40, 2)])
def test_the_network_learns_what_scikit_learns_does(hidden, patience, seed):
    model = NeuralRegressor(hidden, patience, seed).fit(X, Y)
    reference = MLPRegressor(
        hidden_layer_sizes=(hidden,),
        activation="tanh",
        batch_size=240,
        learning_rate_init=0.05,
        max_iter=1000,
        early_stopping=True,
        validation_fraction=0.2,
        n_iter_no_change=patience,
        random_state=seed,
    ).fit(model.inputs_.scale(X), model.target_.scale(Y))
    expected = model.target_.restore(reference.predict(model.inputs_.scale(UNSEEN)))
    assert model.predict(UNSEEN) == pytest.approx(expected)


def test_a_population_of_formulas_is_not_held_in_memory_at_once():
    rows = np.random.default_rng(0).uniform(size=(100_000, 4))
    SymbolicRegressor(generations=1).fit(X, Y)  # loads the compiled functions
    tracemalloc.start()
    SymbolicRegressor(generations=1).fit(rows, rows[:, 0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * rows[:, 0].nbytes


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SupportVectorRegressor("lineer"), 'Did you mean "linear"'),
        (SupportVectorRegressor(capacity=0), "capacity is 0"),
        (SupportVectorRegressor(epsilon=-1), "epsilon is -1"),
        (MamdaniRegressor(0), "rules is 0"),
        (NeuralRegressor(hidden=10**9), "from 1 to 1,000"),
        (SymbolicRegressor(population=1), "population is 1"),
    ],
)
def test_bad_settings_are_refused(model, message):
    with pytest.raises(BacktestError, match=message):
        model.fit(X, Y)


@pytest.mark.parametrize("capacity", [0.01, 1000])
@pytest.mark.parametrize("seed", range(3))
def test_the_linear_solver_for_many_rows_finds_what_libsvm_does(seed, capacity):
    random = np.random.default_rng(seed)
    X = np.column_stack([random.integers(-9, 9, (400, 3)), np.zeros(400)])
    y = np.round(X[:, 0] / 6 + random.normal(size=400))
    model = SupportVectorRegressor(capacity=capacity).fit(X, y)
    scaled, target = model.inputs_.scale(X), model.target_.scale(y)
    libsvm = model.machine(len(X)).fit(scaled, target)
    assert type(model.machine_) is not type(libsvm)
    assert model.target_.scale(model.predict(X)) == pytest.approx(libsvm.predict(scaled), abs=1e-3)
