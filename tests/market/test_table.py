import numpy as np
import pytest

from backtester.market.table import Table

FIRST = Table(
    {"goals": np.array([[1.0, 0], [2, 2]]), "referee": np.array([2, 0])},
    {"referee": ("Webb", "Unused", "Dean")},
)
SECOND = Table({"seen": np.array(["2024-01-01"], "datetime64[s]"), "neutral": np.array([True])})


def test_joined_tables_are_blank_where_one_lacks_a_column():
    joined = Table.join([FIRST, SECOND], ["goals", "referee", "seen", "neutral", "crowd"])
    np.testing.assert_array_equal(joined["goals"], [[1, 0], [2, 2], [np.nan, np.nan]])
    assert joined.readable("referee").tolist() == ["Dean", "Webb", ""]
    assert np.isnat(joined["seen"]).tolist() == [True, True, False]
    assert joined["neutral"].tolist() == [False, False, True]
    assert "crowd" not in joined


def test_joined_labels_are_numbered_by_the_sorted_names_in_use():
    other = Table({"referee": np.array([0, 1])}, {"referee": ("Webb", "Atwell")})
    joined = Table.join([FIRST, other], ["referee"])
    assert joined.names == {"referee": ("Atwell", "Dean", "Webb")}
    assert joined["referee"].tolist() == [1, 2, 2, 0]


@pytest.mark.parametrize("shorten", [False, True])
@pytest.mark.parametrize("rows", [[], [0], [1, 1, 1], [2, 2], [0, 1, 2]])
def test_a_saved_table_loads_as_it_was(rows, shorten):
    joined = Table.join([FIRST, SECOND], ["goals", "referee", "seen", "neutral"])
    table = joined.take(np.array(rows, int))
    loaded = Table.load(table.save(shorten))
    assert loaded.names == table.names
    assert list(loaded.columns) == list(table.columns)
    for name, values in table.columns.items():
        np.testing.assert_array_equal(loaded[name], values, strict=True)


def test_a_constant_column_is_shortened_to_one_value():
    (column,) = Table({"line": np.full(1000, np.nan)}).save(shorten=True)
    assert len(column.data) == 8
