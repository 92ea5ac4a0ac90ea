"""Fixtures and results as Python objects, built in bulk and a page at a time."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Any, Generic, TypeVar

from backtester.market.arrays import Ints

T = TypeVar("T", bound=tuple[Any, ...])
# All of football-data.co.uk fits on a page, which later runs reuse. More is never held at once.
PAGE = 250_000


@contextmanager
def collector_paused() -> Iterator[None]:
    """Tuples that are made in bulk have no cycles, for which it would search them over and over."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


def tuples(kind: type[T], columns: Iterable[Iterable[Any]]) -> list[T]:
    """Build named tuples without running Python code for each."""
    return list(map(tuple.__new__, repeat(kind), zip(*columns, strict=True)))


class Pages(Generic[T]):
    """The objects for some rows of the matches, for reading from front to back."""

    def __init__(self, rows: Ints, build: Callable[[Ints], list[T]]) -> None:
        self._rows, self._build = rows, build
        self._page: tuple[int, list[T]] = 0, []

    def between(self, start: int, stop: int) -> list[T]:
        first, page = self._page
        if start < stop and not (first <= start and stop <= first + len(page)):
            rows = self._rows[start : max(stop, start + PAGE)]
            with collector_paused():
                first, page = self._page = start, self._build(rows)
        return page[start - first : stop - first]
