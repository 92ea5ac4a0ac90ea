"""Named columns of numbers or labels: the container of matches, bets and forecasts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar, cast

import numpy as np

from backtester.market.arrays import Array, Bools, Ints

if TYPE_CHECKING:
    import pandas as pd

_BLANKS = {"f": np.nan, "M": "NaT"}  # by the kind of dtype; the other kinds have zero
_Values = TypeVar("_Values")


class SavedColumn(NamedTuple):
    name: str
    dtype: str
    shape: Sequence[int]
    names: Sequence[str] | None  # of its labels
    data: memoryview  # the values' bytes, or those of one value that fills the column


@dataclass(frozen=True, eq=False)
class Table:
    """Arrays with the same number of rows. A column of labels holds indexes into its `names`."""

    columns: Mapping[str, Array]
    names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def __len__(self) -> int:
        rows = getattr(self.columns, "rows", None)  # as in rows.py, where reading would copy
        return len(next(iter(self.columns.values()), ()) if rows is None else rows)

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def __getitem__(self, column: str) -> Array:
        return self.columns[column]

    def take(self, which: Bools | Ints) -> Table:
        return Table({name: values[which] for name, values in self.columns.items()}, self.names)

    def select(self, columns: Iterable[str]) -> Table:
        """The named columns, in the given order. A column that the table lacks is left out."""
        kept = {name: self[name] for name in columns if name in self}
        return Table(kept, {name: self.names[name] for name in kept if name in self.names})

    def without(self, columns: Iterable[str]) -> Table:
        dropped = set(columns)
        return self.select(name for name in self.columns if name not in dropped)

    def with_columns(self, columns: Mapping[str, Array], **names: Iterable[str]) -> Table:
        """A table with some columns added or replaced. The keywords give columns new names."""
        renamed = {column: tuple(labels) for column, labels in names.items()}
        return Table({**self.columns, **columns}, {**self.names, **renamed})

    @staticmethod
    def join(tables: Sequence[Table], columns: Iterable[str]) -> Table:
        """Some columns of several tables, end to end. A column that no table has is left out.

        The rows of a table that lacks a column are blank: NaN, NaT, zero or the label "".
        Labels are numbered anew, by the sorted names that are in use.
        """
        joined, names = {}, {}
        for column in columns:
            if any(column in table.names for table in tables):
                names[column], joined[column] = _joined_labels(tables, column)
            elif any(column in table.columns for table in tables):
                joined[column] = _joined_numbers(tables, column)
        return Table(joined, names)

    def save(self, shorten: bool = False) -> Iterator[SavedColumn]:
        """Each column as little-endian bytes. With `shorten`, a constant column is one value."""
        for name, values in self.columns.items():
            stored = np.ascontiguousarray(values, values.dtype.newbyteorder("<")).ravel()
            if shorten:
                bits = stored.view(f"u{stored.itemsize}")  # since NaN does not equal itself
                if (bits == bits[:1]).all():
                    stored = stored[:1]
            data = stored.view(np.uint8).data
            yield SavedColumn(name, stored.dtype.str, values.shape, self.names.get(name), data)

    @staticmethod
    def load(saved: Iterable[SavedColumn]) -> Table:
        """The table that `save` wrote. Its columns share memory with the bytes where they can."""
        columns, names = {}, {}
        for column in saved:
            values = np.frombuffer(column.data, column.dtype)
            if len(values) != prod(column.shape):
                values = values.repeat(prod(column.shape))
            columns[column.name] = values.reshape(column.shape)
            if column.names is not None:
                names[column.name] = tuple(column.names)
        return Table(columns, names)

    def readable(self, column: str) -> Array:
        """A column's values, with each label as its name."""
        if column not in self.names:
            return self[column]
        text: Array = np.array(self.names[column], dtype=object)[self[column]]
        return text

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        columns = {
            name: _text(self.names[name]).take(values) if name in self.names else values.copy()
            for name, values in self.columns.items()
        }
        return pd.DataFrame(columns, copy=False)


class _HasTable(Protocol):
    @property
    def table(self) -> Table: ...


class Column(Generic[_Values]):
    """A typed attribute that reads the column of the same name from its owner's `table`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: _HasTable | None, owner: type) -> _Values:
        if instance is None:
            return cast(_Values, self)
        # Later reads find the array on the instance, as quickly as a plain attribute.
        values = vars(instance)[self._name] = instance.table[self._name]
        return cast(_Values, values)


def _joined_numbers(tables: Sequence[Table], column: str) -> Array:
    example = next(table[column] for table in tables if column in table)
    blank = np.array(_BLANKS.get(example.dtype.kind, 0), example.dtype)
    blanks = np.broadcast_to(blank, (max(map(len, tables)), *example.shape[1:]))
    return np.concatenate([t[column] if column in t else blanks[: len(t)] for t in tables])


def _joined_labels(tables: Sequence[Table], column: str) -> tuple[tuple[str, ...], Ints]:
    pieces = [
        (table.names[column], table[column])
        if column in table
        else (("",), np.zeros(len(table), np.int32))
        for table in tables
    ]
    used = {names[n] for names, index in pieces for n in np.bincount(index.ravel()).nonzero()[0]}
    number = {name: n for n, name in enumerate(sorted(used))}
    renumbered = [
        np.array([number.get(name, -1) for name in names], np.int32)[index]
        for names, index in pieces
    ]
    return tuple(number), np.concatenate(renumbered)


@lru_cache(maxsize=32)
def _text(names: tuple[str, ...]) -> Any:
    import pandas as pd

    return pd.Series(names, dtype=str).array
