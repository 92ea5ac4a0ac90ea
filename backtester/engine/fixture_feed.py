"""The desk hands out a board's fixtures and results, and answers their questions."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from math import nan
from typing import Any, NoReturn, cast

import numpy as np

from backtester.engine.bulk_tuples import Pages, T, tuples
from backtester.engine.offers import Board
from backtester.errors import BacktestError, unknown
from backtester.features.extras import known_by
from backtester.market.arrays import Array, Floats, Ints
from backtester.market.fixtures import QUOTE_TYPES, Fixture, NotKnownError, Odds, Result
from backtester.market.quotes import OUTCOMES, Market
from backtester.market.sources import BOOKMAKERS, FIRST_OF, Book, Source, sources_in

_DAY = np.timedelta64(1, "D")


def _pick(values: Sequence[Any] | Array, index: Ints) -> list[Any]:
    picked: list[Any] = np.array(values, dtype=object)[index].tolist()
    return picked


class _Features(dict[str, float]):
    def __missing__(self, name: str) -> NoReturn:
        raise BacktestError(
            f'The feature "{name}" is not among those that the strategy lists. '
            f'Add it to the class: features = ["{name}"].'
        )


class Desk:
    def __init__(self, board: Board, names: Sequence[str] = (), table: Floats | None = None):
        self.board, self.matches = board, board.matches
        self._names, self._table = names, table
        self._books: dict[tuple[str | None, Market], Book] = {}
        self._fixtures = Pages(board.clock.offer_order, self._build_fixtures)
        self._results = Pages(board.clock.result_order, self._build_results)

    @classmethod
    def plain(cls, board: Board) -> Desk:
        """The desk without features, which any number of strategies can share."""
        desk: Desk = board.memo.get(cls) or board.memo.setdefault(cls, cls(board))
        return desk

    def events(
        self, with_results: bool, until: np.datetime64 | None = None
    ) -> Iterator[tuple[list[Result], list[Fixture], slice]]:
        """The newly known results, then the next slate and its place in the order of offers.

        The last slate is empty, and follows the last results.
        """
        clock = self.board.clock
        until = clock.known.max() if until is None else until
        times = clock.slate_times[clock.slate_times < until]
        known = (clock.results_known(np.append(times, until)) * with_results).tolist()
        ends = clock.slate_ends[: len(times)].tolist()
        results, fixtures = self._results.between, self._fixtures.between
        told = start = 0
        for now_known, end in zip(known, [*ends, ends[-1]], strict=True):
            yield results(told, now_known), fixtures(start, end), slice(start, end)
            told, start = now_known, end

    def _build_fixtures(self, rows: Ints) -> list[Fixture]:
        return tuples(self._bound(Fixture), self._columns(rows))

    def _build_results(self, rows: Ints) -> list[Result]:
        matches = self.matches
        goals = [g[rows].astype(int).tolist() for g in (matches.home_goals, matches.away_goals)]
        return tuples(self._bound(Result), [*self._columns(rows), *goals])

    def _bound(self, kind: type[T]) -> type[T]:
        return type(kind.__name__, (kind,), {"__slots__": (), "_lookup": self})

    def _columns(self, rows: Ints) -> list[list[Any]]:
        matches = self.matches
        seasons, season = matches.seasons()
        date, book = matches.kickoff[rows].astype("datetime64[D]"), self.board.book()
        first = date.min()
        odds: list[Odds | None] = [*tuples(Odds, book.prices.take(rows, axis=0).T.tolist())]
        for unpriced in np.flatnonzero(~book.priced[rows]).tolist():
            odds[unpriced] = None
        return [
            rows.tolist(),
            _pick(matches.teams, matches.home[rows]),
            _pick(matches.teams, matches.away[rows]),
            _pick(matches.leagues, matches.league[rows]),
            _pick(seasons, season[rows]),
            _pick(np.arange(first, date.max() + _DAY, _DAY), (date - first).astype(int)),
            odds,
        ]

    def quote(self, row: int, source: str | None, market: Market, fair: bool) -> Any:
        book = self._books.get((source, market))
        if book is None:
            book = self._books[source, market] = self._book(source, market)
        values = (book.fair if fair else book.prices)[row].tolist()
        if values[0] != values[0]:
            return None
        if market != "1x2":
            values.insert(0, book.lines.item(row))
        return tuple.__new__(QUOTE_TYPES[market], values)

    def _book(self, name: str | None, market: Market) -> Book:
        if market not in OUTCOMES:
            raise unknown("market", market, OUTCOMES)
        if name is None:
            return self.board.book(market)
        source = Source.parse(name)
        known = {"avg", "max", *FIRST_OF, *BOOKMAKERS}
        known.update(sources_in(self.matches, False), sources_in(self.matches, True))
        for code in set(source.codes) - known:
            if "CLOS" in code or code.removesuffix("C") in map(str.upper, known):
                raise NotKnownError(
                    f'"{name}" asks for closing prices, which are not known yet. '
                    "With --closing, every source gives its closing prices."
                )
            raise unknown("source of prices", code, sorted(known))
        return source.book(self.matches, market, self.board.closing)

    def closing(self, row: int) -> Odds | None:
        values = self._closing[row].tolist()
        return Odds(*values) if values[0] == values[0] else None

    @cached_property
    def _closing(self) -> Floats:
        return self.board.benchmark().fair

    def features(self, row: int) -> Mapping[str, float]:
        if self._table is None:
            return _Features()
        return _Features(zip(self._names, self._table[row].tolist(), strict=True))

    def extras(self, row: int) -> Mapping[str, float]:
        return {name: values.item(row) for name, values in self._extras.items()}

    @cached_property
    def _extras(self) -> dict[str, Floats]:
        known = self.board.clock.known
        return {name: known_by(extra, known) for name, extra in self.matches.extras.items()}

    def statistic(self, row: int, name: str) -> float:
        values = self.matches.statistics.get(name)
        return nan if values is None else values.item(row)

    def kickoff(self, row: int) -> dt.datetime | None:
        return (
            cast(dt.datetime, self.matches.kickoff.item(row)) if self.matches.timed[row] else None
        )

    def offered(self, row: int) -> dt.datetime:
        return cast(dt.datetime, self.board.clock.offered.item(row))
