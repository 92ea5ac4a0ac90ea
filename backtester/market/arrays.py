"""Names for the kinds of array that pass between layers, and ways to handle them."""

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
    taken = values[index]
    taken[index < 0] = blank
    return taken


def firsts(ordered: Array) -> Ints:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)])


def group_numbers(*columns: Array) -> Ints:
    """A number for each row, from 0 up, which rows share if they agree in every column."""
    numbers = np.unique(columns[0], return_inverse=True)[1]
    for column in columns[1:]:
        values, within = np.unique(column, return_inverse=True)
        numbers = np.unique(numbers * len(values) + within, return_inverse=True)[1]
    return numbers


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
