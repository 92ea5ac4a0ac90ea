"""Rows that gained or lost a cell, so that the rest stand under the wrong headings.

The number of cells proves nothing: football-data's own rows vary in length, and some have stray
cells past the header. So a row is refused only on two signs, or if its values run past the end.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from enum import IntEnum
from functools import lru_cache

import numpy as np

from backtester.datasets.parsing.formats.tables import TextTable, tidy
from backtester.market.arrays import Bools, Ints

_ENOUGH_CELLS = 3  # to tell what a column holds


class _Holds(IntEnum):
    NOTHING = 0
    WHOLE = 1
    DECIMAL = 2
    TEXT = 3


@lru_cache(2**14)
def _holds(text: str) -> _Holds:
    if number := re.fullmatch(r"[+-]?\d+([.,]\d+)?", text := tidy(text)):
        return _Holds.DECIMAL if number[1] else _Holds.WHOLE
    return _Holds.TEXT if text else _Holds.NOTHING


def refuse_shifted_rows(
    table: TextTable, quotes: Sequence[Sequence[int]], fields: Collection[int]
) -> None:
    """`quotes` has the columns of each set of prices, and `fields` the others that are read."""
    if not table.separator or not len(table):
        return
    width = len(table.header)
    uneven = np.zeros(len(table), bool)
    if table.widths:
        widths = np.array([table.widths.get(line, width) for line in table.lines.tolist()])
        uneven = (widths != width) & (widths != Counter(widths.tolist()).most_common(1)[0][0])
    broken = _ends_within_a_quote(table, quotes)
    shifted = uneven & broken
    if (suspects := uneven ^ broken).any():
        prices = [column for columns in quotes for column in columns]
        shifted[suspects] = _misfits(table, suspects, ~(uneven | broken), prices)
    for line, spill in table.spills.items():
        for row in np.flatnonzero(table.lines == line).tolist():
            shifted[row] |= _runs_on(table.text(row, width - 1), spill, width - 1 in fields)
    table.refuse(
        shifted,
        None,
        "has a cell too many or too few, so its values stand in the wrong columns. "
        f'Put quotation marks round any value that holds a "{table.separator}".',
    )


def _ends_within_a_quote(table: TextTable, quotes: Sequence[Sequence[int]]) -> Bools:
    within = np.zeros(len(table.header), bool)
    within[[column for columns in quotes for column in sorted(columns)[:-1]]] = True
    last: Ints = (table.cells != 0)[:, ::-1].argmax(axis=1)
    return within[::-1][last]


def _misfits(table: TextTable, suspects: Bools, sound: Bools, prices: list[int]) -> Bools:
    """Which suspects have a value of a kind that its column never holds, but the next one does."""
    kinds = np.frombuffer(bytes(map(_holds, table.texts)), np.int8).take(table.cells)
    usual = kinds[sound]
    held = np.array([(usual == kind.value).any(axis=0) for kind in _Holds])
    held[_Holds.WHOLE : _Holds.TEXT, prices] = True
    beside = np.zeros_like(held)
    beside[:, 1:] |= held[:, :-1]
    beside[:, :-1] |= held[:, 1:]
    held[_Holds.WHOLE] |= held[_Holds.DECIMAL]
    odd = beside & ~held & ((usual != _Holds.NOTHING).sum(axis=0) >= _ENOUGH_CELLS)
    odd[_Holds.NOTHING] = False
    return np.asarray(odd[kinds[suspects], np.arange(len(table.header))].any(axis=1))


def _runs_on(last: str, spill: list[str], is_read: bool) -> bool:
    """Whether the cells past the header carry on from the last one, with more of its kind."""
    kinds = {_holds(text) for text in (last, *spill)}
    return kinds <= {_Holds.WHOLE, _Holds.DECIMAL} or (is_read and kinds == {_Holds.TEXT})
