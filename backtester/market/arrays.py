"""Names for the kinds of array that pass between layers, and ways to handle them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Times = NDArray[np.datetime64]
Array = NDArray[Any]


def arrays_of(record: Any) -> dict[str, Array]:
    """The fields of a dataclass that hold arrays."""
    names = record.__dataclass_fields__  # far quicker than fields()
    return {n: value for n in names if isinstance(value := getattr(record, n, None), np.ndarray)}


def freeze(record: Any) -> None:
    for values in vars(record).values():
        if isinstance(values, np.ndarray):
            values.setflags(write=False)


def gather(values: Array, index: Ints, blank: Any = np.nan) -> Array:
    """The rows of `values` at some places, and blanks where the place is −1."""
    if not len(values):
        return np.full((len(index), *values.shape[1:]), blank, values.dtype)
    # `take` is the quicker, but would first copy the whole of an array that has gaps.
    taken = values.take(index, 0) if values.flags.c_contiguous else values[index]
    taken[index < 0] = blank
    return taken


def constant(value: Any, shape: tuple[int, ...]) -> Array:
    """A read-only array of one value, stored once. `np.broadcast_to` takes five times as long."""
    one = np.array(value)
    one.setflags(write=False)
    return np.ndarray(shape, one.dtype, one, 0, (0,) * len(shape))


def is_constant(values: Array) -> bool:
    return not any(values.strides)


def have_one_value(arrays: Sequence[Array]) -> bool:
    """Whether some arrays of one type, none of them empty, repeat one value. That may be NaN."""
    bits = [(a[:1] if is_constant(a) else a).view(f"u{a.itemsize}") for a in arrays]
    return all((each == bits[0].flat[0]).all() for each in bits)


def some_rows(values: Array, index: Ints) -> Array:
    """The rows at some different places. A `constant` array stays constant."""
    return values[: len(index)] if is_constant(values) else values.take(index, 0)


def firsts(ordered: Array) -> Ints:
    """Where each run of equal values begins."""
    is_first = np.empty(len(ordered), bool)
    is_first[:1], is_first[1:] = True, ordered[1:] != ordered[:-1]
    return is_first.nonzero()[0]


def group_numbers(*columns: Array) -> Ints:
    """A number for each row, from 0 up, which rows share if they agree in every column."""
    numbers = np.unique(columns[0], return_inverse=True)[1]
    for column in columns[1:]:
        values, within = np.unique(column, return_inverse=True)
        numbers = np.unique(numbers * len(values) + within, return_inverse=True)[1]
    return numbers


def distinct_rows(values: Floats) -> tuple[Floats, Ints]:
    """The table with one row kept of each set of equal rows, and each row's place among those.

    The rows are sorted by a weighted sum, which is quick. Where unequal rows have the same sum, or
    have NaN, some equal rows may stay apart.
    """
    order = np.argsort(sum(column * np.pi**n for n, column in enumerate(values.T)))
    is_new = np.zeros(len(order), bool)
    is_new[:1] = True
    for column in values.T:
        ordered = column[order]
        is_new[1:] |= ordered[1:] != ordered[:-1]
    standing_for = order[is_new]  # a row for each set of equal rows
    kept, places = np.sort(standing_for), np.empty(len(order), np.intp)
    places[kept] = np.arange(len(kept))
    places[order] = places[standing_for][is_new.cumsum() - 1]
    return values.take(kept, 0), places


def groups(numbers: Ints) -> list[Ints]:
    """The places that hold each number, in the numbers' order."""
    order = np.argsort(numbers, kind="stable")
    return np.split(order, firsts(numbers[order])[1:]) if len(order) else []


def sums_by(keys: Ints, count: int, *columns: Array) -> Floats:
    """Each key's number of rows, and its sum of each column. It suits keys that seldom change."""
    starts = firsts(keys)
    sizes = np.diff(starts, append=len(keys))
    sums = (np.add.reduceat(each, starts, dtype=float) if len(starts) else each for each in columns)
    return np.array([np.bincount(keys[starts], each, count) for each in (sizes, *sums)], float)
