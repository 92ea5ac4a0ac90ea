from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester.errors import BacktestError
from backtester.learning.evaluation import Evaluator, usable, with_expressions
from backtester.learning.expressions import (
    MAX_DEPTH,
    MAX_NESTING,
    depth,
    nesting,
    parse,
    parse_all,
    to_texts,
)
from backtester.learning.genetic import mutate

NAMES = ("odds", "goals", "Home xG's", "if;")
TABLE = np.array([[34.0, 0, -4, 1], [2, 3, 9, 1]])


def values(text):
    return Evaluator(TABLE).values([parse(text, NAMES)])[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("odds / goals", [1, 2 / 3]),
        ("ln(goals)", [0, np.log(3)]),
        ('ln("Home xG\'s")', np.log([4, 9])),
        ('sqrt("Home xG\'s")', [2, 3]),
        ("exp(exp(odds))", np.exp([40, np.exp(2)])),
        ("odds - goals * odds", [34, -4]),
        ("sin(odds) + cos(goals)", np.sin([34, 2]) + np.cos([0, 3])),
    ],
)
def test_operators_are_protected(text, expected):
    assert values(text) == pytest.approx(expected)


def test_an_overflow_is_unusable_and_is_bounded_for_a_learner():
    text = " * ".join(["exp(exp(odds))"] * 20)
    assert not usable(values(text))
    assert np.isfinite(with_expressions(TABLE, [parse(text, NAMES)]).astype(np.float32)).all()


@given(st.integers(), st.integers(0, 80))
def test_mutants_keep_the_limits_and_read_back_from_their_text(seed, mutations):
    random, expression = Random(seed), 0
    for _ in range(mutations):
        expression = mutate(expression, len(NAMES), random)
    assert nesting(expression) <= MAX_NESTING
    assert depth(expression) <= MAX_DEPTH
    assert parse_all(to_texts([expression, 3], NAMES), NAMES) == (expression, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ods + goals", 'Did you mean "odds"'),
        ("sqr(odds)", 'Did you mean "sqrt"'),
        ("odds ** goals", "not a formula"),
        ("odds.real", "not a formula"),
        ("odds +", "not a formula"),
        ("odds" + " + odds" * 5000, "not a formula"),
    ],
    ids=range(6),
)
def test_other_text_is_refused(text, message):
    with pytest.raises(BacktestError, match=message):
        parse(text, NAMES)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("sin", np.sin),
        ("cos", np.cos),
        ("ln", lambda x: np.log(abs(x))),
        ("exp", lambda x: np.exp(np.minimum(x, 40))),
    ],
)
def test_functions_agree_with_numpy(name, reference):
    x = (np.random.default_rng(0).normal(size=(3, 999)) * [[1], [30], [300]]).round(6).ravel()
    found = Evaluator(x[:, None]).values([parse(f"{name}(x)", ["x"])])[0]
    assert found == pytest.approx(reference(x), rel=1e-12, abs=1e-12)


def test_functions_are_exact_where_a_protected_operator_would_notice():
    assert values("ln(cos(goals)) + ln(exp(goals)) + sin(goals)")[0] == 0


@pytest.mark.parametrize("name", ["sin", "cos", "ln", "exp", "sqrt"])
def test_no_function_hides_a_missing_value(name):
    assert np.isnan(Evaluator(np.array([[np.nan]])).values([parse(f"{name}(x)", ["x"])]))
