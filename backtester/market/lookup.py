"""The values that a fixture or a result fetches on request, from columns for all the matches."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from math import nan
from typing import Any, NoReturn, cast

import numpy as np

from backtester.errors import BacktestError, NotKnownError
from backtester.market.arrays import Bools, Floats, Ints, gather
from backtester.market.books import Book
from backtester.market.clock import At, price_times, seconds_before
from backtester.market.markets.match_result import Odds
from backtester.market.matches import Extra
from backtester.market.offers import Offers
from backtester.market.prices import terms_of
from backtester.market.season_long import refuse_season_long
from backtester.market.selections import CODES, market_named, selection_named
from backtester.market.sources import source_to_read


def _text(value: float, labels: Sequence[str]) -> str:
    return labels[int(value)] if value == value else ""


class _Features(dict[str, Any]):
    def __missing__(self, name: str) -> NoReturn:
        raise BacktestError(
            f'The feature "{name}" is not among those that the strategy lists. '
            f'Add it to the class: features = ["{name}"].'
        )


class _Extras(Mapping[str, Any]):
    """One match's extra values. A column is fetched, and so checked, only when it is read."""

    def __init__(
        self, extras: Mapping[str, Extra], column: Callable[[str], Floats], row: int
    ) -> None:
        self._extras, self._column, self._row = extras, column, row

    def __getitem__(self, name: str) -> Any:
        value, labels = self._column(name).item(self._row), self._extras[name].labels
        return value if labels is None else _text(value, labels)

    def __iter__(self) -> Iterator[str]:
        return iter(self._extras)

    def __len__(self) -> int:
        return len(self._extras)

    def __repr__(self) -> str:
        return repr(dict(self))


class Lookup:
    """Finds a fixture's other prices and its features. It holds every match, results included, so
    a strategy must never be given one.

    `names` are a strategy's features, and `table` has their values for each match. The values of
    a feature of text are indexes into its `labels`.
    """

    def __init__(
        self,
        offers: Offers,
        names: Sequence[str],
        table: Floats | None,
        labels: Mapping[str, Sequence[str]],
    ) -> None:
        self.offers, self.matches = offers, offers.matches
        self.names, self.table, self.labels = tuple(names), table, labels
        self._quotes = offers.cached("quotes", lambda: cache(self._quote_column))
        self._prices = offers.cached("prices", lambda: cache(self._price_column))
        self._chances = offers.cached("chances", lambda: cache(self._chance_column))
        self._extras = offers.cached("extras", lambda: cache(self._extra_column))

    def quote(
        self,
        row: int,
        source: str | None,
        market: str,
        line: float | None,
        at: str | None,
        fair: bool,
    ) -> Any:
        book, places, too_late = self._quotes(source, market, line, at)
        if too_late is not None and too_late[row]:
            raise NotKnownError(
                f'at="{at}" asks for a later price than the offer, which is not known yet. '
                f"To bet that late, use --at {at} or --closing."
            )
        if (place := places.item(row)) < 0:
            return None
        values = (book.fair if fair else book.back.price)[place].tolist()
        if fair and values[0] != values[0]:
            return None
        shown = book.market
        if shown.lines:
            values.insert(0, book.lines.item(place))
        if shown.shown_as:
            return tuple.__new__(shown.shown_as, values)
        names = ("line", *shown.outcomes) if shown.lines else shown.outcomes
        return dict(zip(names, values, strict=True))

    def lines(self, row: int, source: str | None, market: str) -> tuple[float, ...]:
        book, places, _ = self._quotes(source, market, None, None)
        if not book.market.lines or (main := places.item(row)) < 0:
            return ()
        lines = book.lines[
            slice(*book.rows.searchsorted(np.array([row, row + 1], book.rows.dtype)))
        ]
        return tuple(dict.fromkeys([book.lines.item(main), *lines.tolist()]))

    def price(self, row: int, selection: str, line: float | None, side: str, net: bool) -> float:
        return self._prices(selection, line, side, net).item(row)

    def chance(self, row: int, selection: str, line: float | None, source: str | None) -> float:
        return self._chances(selection, line, source).item(row)

    def closing(self, row: int) -> Odds | None:
        values = self._closing[row].tolist()
        return Odds(*values) if values[0] == values[0] else None

    @cached_property
    def _closing(self) -> Floats:
        book = self.offers.benchmark()
        return gather(book.fair, book.main)

    def features(self, row: int) -> Mapping[str, Any]:
        if self.table is None:
            return _Features()
        found = _Features(zip(self.names, self.table[row].tolist()))  # noqa: B905 (a keyword is slow)
        for name, labels in self.labels.items():
            found[name] = _text(found[name], labels)
        return found

    def extras(self, row: int) -> Mapping[str, Any]:
        return _Extras(self.matches.extras, self._extras, row)

    def _extra_column(self, name: str) -> Floats:
        refuse_season_long(self.matches, name)
        return self.matches.extras[name].known_by(self.offers.clock.known)

    def statistic(self, row: int, name: str) -> float:
        values = self.matches.statistics.get(name)
        return nan if values is None else values.item(row)

    def neutral(self, row: int) -> bool:
        return bool(self.matches.neutral[row])

    def kickoff(self, row: int) -> dt.datetime | None:
        return (
            cast(dt.datetime, self.matches.kickoff.item(row)) if self.matches.timed[row] else None
        )

    def offered(self, row: int) -> dt.datetime:
        return cast(dt.datetime, self.offers.clock.offered.item(row))

    def _quote_column(
        self, source: str | None, market: str, line: float | None, at: str | None
    ) -> tuple[Book, Ints, Bools | None]:
        """The book, each match's place in it, and the matches that are offered before `at`."""
        moment: At | None = None if at is None else "open" if at == "open" else seconds_before(at)
        book = self.offers.book(market_named(market), source_to_read(source, self.matches), moment)
        rows, _, lines = self._every_match(book.market.outcomes[0], line)
        too_late = None
        if isinstance(moment, int):
            too_late = price_times(self.matches, moment) > self.offers.price_times
        return book, book.find(rows, lines), too_late

    def _price_column(self, selection: str, line: float | None, side: str, net: bool) -> Floats:
        lay = side == "lay"
        rows, codes, lines = self._every_match(selection, line, side)
        terms = terms_of(self.offers.book, rows, codes, lines, np.full(len(rows), lay))
        odds = terms.net_odds(self.offers.slippage, lay) if net else terms.odds
        # A lay that would win nothing has no price, where a back has one that gives no edge.
        return np.where(terms.odds > 1, odds, nan) if lay else odds

    def _chance_column(self, selection: str, line: float | None, source: str | None) -> Floats:
        rows, codes, lines = self._every_match(selection, line)
        if line is None and (market := selection_named(selection).market).lines:
            # The line that a bet without one would be struck at, or else the source's own.
            offered = self.offers.book(market)
            lines[offered.priced] = offered.lines[offered.main[offered.priced]]
        return self.offers.chances(source_to_read(source, self.matches)).of(
            rows, codes, lines, guess=True
        )

    def _every_match(
        self, selection: str, line: float | None, side: str = "back"
    ) -> tuple[Ints, Ints, Floats]:
        line, count = selection_named(selection, line, side).line, len(self.matches)
        codes = np.full(count, CODES[selection])
        return np.arange(count), codes, np.full(count, nan if line is None else line)
