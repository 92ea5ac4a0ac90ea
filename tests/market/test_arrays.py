import numpy as np
import pytest

from backtester.market.arrays import constant, distinct_rows, have_one_value, some_rows


@pytest.mark.parametrize("count", [0, 1, 500])
def test_distinct_rows_give_every_row_back(count):
    values = np.random.default_rng(count).choice([1.5, 2.0, 3.25], (count, 3))
    distinct, places = distinct_rows(values)
    assert np.array_equal(distinct[places], values)
    assert len(distinct) == len(np.unique(values, axis=0))


def test_unequal_rows_with_one_weighted_sum_stay_apart():
    values = np.array([[np.pi, 0], [0, 1], [np.pi, 0], [np.nan, 1], [np.nan, 2]])
    distinct, places = distinct_rows(values)
    assert np.array_equal(distinct[places], values, equal_nan=True)


def test_a_constant_array_is_read_only_and_stays_constant_in_some_rows():
    taken = some_rows(constant(np.int16(4), (5, 2)), np.array([1, 3]))
    assert (taken.tolist(), taken.dtype, taken.strides) == ([[4, 4], [4, 4]], np.int16, (0, 0))
    assert not taken.flags.writeable


def test_nan_counts_as_one_value():
    unknown = constant(np.nan, (4, 2))
    assert have_one_value([unknown, np.full((2, 2), np.nan)])
    assert not have_one_value([unknown, np.array([[np.nan, np.nan], [np.nan, 5]])])
