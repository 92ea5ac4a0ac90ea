"""Columns that are some rows of other columns, and are copied out only as they are read.

A thousand rules choose among the same bets, so each keeps little more than the numbers of its own.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial, wraps
from typing import Any, TypeVar, cast
from weakref import ref

import numpy as np

from backtester.market.arrays import Array, Ints, firsts
from backtester.market.table import Table

Function = TypeVar("Function", bound=Callable[..., Array])
T = TypeVar("T")
Made = Array | Callable[["Rows"], Array]
_KEEP_COPIES = 4  # of the tables that were read last
_last_read: deque[ref[Rows]] = deque()


class Shared:
    """A table that many others take rows of, with what has been worked out for all its rows."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._cache: dict[Hashable, Any] = {}

    def cached(self, work: Callable[[Table], T]) -> T:
        if work not in self._cache:
            self._cache[work] = work(self.table)
        value: T = self._cache[work]
        return value


class Rows(Mapping[str, Array]):
    """Some rows of a shared table. Its `own` columns come in place of that table's, or after."""

    def __init__(self, shared: Shared, rows: Ints, own: Mapping[str, Made]) -> None:
        self.shared, self.rows, self.own = shared, rows, own
        self._copies: dict[Hashable, Array] = {}

    def __getitem__(self, name: str) -> Array:
        own = self.own.get(name)
        if own is None:
            return self._copy(name, partial(self.shared.table[name].take, self.rows, 0))
        return self._copy(name, partial(own, self)) if callable(own) else own

    def __contains__(self, name: object) -> bool:
        return name in self.own or name in self.shared.table.columns

    def __iter__(self) -> Iterator[str]:
        return iter({**self.shared.table.columns, **self.own})

    def __len__(self) -> int:
        return len(list(self.__iter__()))

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def __or__(self, columns: Mapping[str, Array]) -> Rows:
        return Rows(self.shared, self.rows, {**self.own, **columns})

    def take(self, places: Ints) -> Rows:
        return Rows(self.shared, self.rows[places], {name: self[name][places] for name in self.own})

    def derived(self, work: Callable[[Table], Array]) -> Array:
        return self._copy(work, partial(self.shared.cached(work).take, self.rows))

    def _copy(self, key: Hashable, make: Callable[[], Array]) -> Array:
        if (values := self._copies.get(key)) is None:
            if not self._copies:
                _last_read.append(ref(self))
            if len(_last_read) > _KEEP_COPIES and (oldest := _last_read.popleft()()) is not None:
                oldest._copies, oldest.rows = {}, oldest.rows.astype(np.int32)
            values = self._copies[key] = make()
            values.flags.writeable = False
        return values


def derived(table: Table, work: Callable[[Table], Array]) -> Array:
    """A value for each row, from that row's shared columns. A shared table works it out once."""
    return table.columns.derived(work) if isinstance(table.columns, Rows) else work(table)


def once_for_all_rows(*reads: str) -> Callable[[Function], Function]:
    """Make a function of those columns of a table `derived`."""

    def decorate(function: Function) -> Function:
        @wraps(function)
        def of_rows(table: Table) -> Array:
            is_own = isinstance(table.columns, Rows) and table.columns.own.keys() & reads
            return function(table) if is_own else derived(table, function)

        return cast(Function, of_rows)

    return decorate


def compact(values: Array) -> Made:
    """A column that mostly repeats its last value, as a function that spells it out again."""
    starts = firsts(values)
    if len(starts) > len(values) / 4:
        return values
    distinct, repeats = values[starts], np.diff(starts, append=len(values))
    return lambda _: distinct.repeat(repeats)
