import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtester import BacktestError, remove_margin
from backtester.market.margins import METHODS


@st.composite
def books(draw):
    weights = np.array(draw(st.lists(st.floats(0.02, 1), min_size=2, max_size=3)))
    implied = weights / weights.sum() * draw(st.floats(1.0, 1.3))
    return 1 / np.minimum(implied, 0.999)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_gives_the_known_values(formulas, method):
    for case in formulas["margin"]["cases"]:
        expected = case.get(method.replace("-", "_"))
        found = remove_margin(case["odds"], method)
        if expected is None or min(expected) < 0:
            assert np.isnan(found).all()
        else:
            assert found == pytest.approx(expected, abs=1e-9)


@given(books(), st.sampled_from(["power", "multiplicative", "odds-ratio"]))
def test_probabilities_sum_to_one_and_keep_the_order_of_the_prices(odds, method):
    fair = remove_margin(odds, method)
    assert fair.sum() == pytest.approx(1, abs=1e-10)
    assert (np.diff(fair[np.argsort(odds)]) <= 1e-12).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_book_is_the_same_alone_as_among_others(method):
    odds = np.array([[2.175, 3.4, 3.45], [1.02, 13, 67], [np.nan, 3, 3], [1.0, 3, 3]])
    together = remove_margin(odds, method)
    assert together[0].tolist() == remove_margin(odds[0], method).tolist()
    assert together[0].sum() == pytest.approx(1)
    assert np.isnan(together[2:]).all()


def test_a_mistyped_method_gets_a_suggestion():
    with pytest.raises(BacktestError, match='Did you mean "shin"'):
        remove_margin([2, 2], "shinn")


def test_a_book_has_the_same_probabilities_alone_and_among_many():
    prices = 1 / (1.06 * np.random.default_rng(0).dirichlet([8, 5, 5], 20_000))
    alone = [remove_margin(book) for book in prices[::500]]
    assert np.array_equal(remove_margin(prices)[::500], alone)
