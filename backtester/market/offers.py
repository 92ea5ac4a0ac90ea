"""Offers: matches on the clock at one source's prices, shared by all the strategies of a run."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from backtester.errors import BacktestError, unknown
from backtester.market.arrays import Bools, Floats, Times
from backtester.market.books import Book
from backtester.market.chances import Chances
from backtester.market.clock import At, Clock, price_times
from backtester.market.market import Market
from backtester.market.markets.match_result import MATCH_RESULT
from backtester.market.matches import Matches
from backtester.market.prices import terms_of
from backtester.market.quote_times import QuotesAt
from backtester.market.quotes import When
from backtester.market.selections import CODES, MARKETS, Selection
from backtester.market.sources import CONSENSUS, Source, known_codes

T = TypeVar("T")
BENCHMARK = Source(("benchmark",))
_OTHER_MOMENTS: dict[At, str] = {
    "usual": "Leave out {option} to use the {source} prices that they do have.",
    "closing": "Add --closing to use the {source} prices that they do have.",
}


@dataclass(frozen=True, eq=False)
class Offers:
    """The one cache for everything that is derived from the matches on these terms."""

    matches: Matches
    source: Source
    at: At = "usual"
    slippage: float = 0.0
    _cache: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls, matches: Matches, source: Source | str = "avg", at: At = "usual", slippage: float = 0.0
    ) -> Offers:
        """The offers on these terms, checked. The latest stay with the matches for reuse."""
        terms = Source.parse(source) if isinstance(source, str) else source, at, slippage
        for last in matches.last_offers:
            if isinstance(last, Offers) and (last.source, last.at, last.slippage) == terms:
                return last
        if not len(matches):
            raise BacktestError("There are no matches to replay.")
        offers = cls(matches, *terms)
        # Results without any prices are replayed for accuracy alone.
        if offers.source.codes != ("avg",) or matches.quotes:
            offers.check(np.ones(len(matches), bool))
        matches.last_offers[:] = [offers]
        return offers

    def cached(self, key: object, make: Callable[[], T]) -> T:
        if key not in self._cache:
            self._cache[key] = make()
        value: T = self._cache[key]
        return value

    def forget(self, key: object) -> None:
        self._cache.pop(key, None)

    @contextmanager
    def briefly(self) -> Iterator[None]:
        """Forget, on leaving the block, whatever was first cached inside the block."""
        before = dict(self._cache)
        yield
        for key in self._cache.keys() - before.keys():
            self.forget(key)

    @property
    def closing(self) -> bool:
        return self.at == "closing"

    @cached_property
    def clock(self) -> Clock:
        return Clock.of(self.matches, self.at)

    @cached_property
    def price_times(self) -> Times:
        return (
            price_times(self.matches, self.at) if isinstance(self.at, int) else self.clock.offered
        )

    @cached_property
    def _all_untimed(self) -> bool:
        return bool(np.isnat(self.matches.odds_time).all())

    @cached_property
    def takers(self) -> tuple[str, ...]:
        return self.source.takers(self.matches)

    def book(
        self, market: Market = MATCH_RESULT, source: Source | None = None, at: At | None = None
    ) -> Book:
        """By default, the prices that bets are struck at. Any others are only for reading."""
        to_strike = source is None and at is None
        return self._book(market, source or self.source, self.at if at is None else at, to_strike)

    def on_offer(self, source: Source) -> Callable[[Market], Book]:
        """Another source's books at the offer, without the older prices that can only be read."""
        return partial(self._book, source=source, moment=self.at, to_strike=True)

    def _book(self, market: Market, source: Source, moment: At, to_strike: bool) -> Book:
        # Where it makes no difference, one book serves for both.
        to_strike |= moment == "closing" or (moment == self.at == "usual" and self._all_untimed)
        quotes = self.cached(
            (QuotesAt, moment, to_strike),
            partial(QuotesAt, self.matches, moment, self.at, to_strike),
        )
        make = partial(source.book, self.matches, market, partial(quotes.of, market.name))
        return self.cached((Book, market, source, moment, to_strike), make)

    def odds(
        self,
        selection: Selection,
        lines: Floats,
        lay: bool = False,
        source: Source | None = None,
        at: At | None = None,
    ) -> Floats:
        """Each match's price for a selection at its line, or NaN. A NaN line is the main one."""
        look_up = partial(self._odds, selection, lines, lay, source, at)
        if selection.market.lines:
            return look_up()
        return self.cached(("odds", selection.name, lay, source, at), look_up).copy()

    def _odds(
        self, selection: Selection, lines: Floats, lay: bool, source: Source | None, at: At | None
    ) -> Floats:
        rows, books = np.arange(len(lines)), partial(self.book, source=source, at=at)
        codes, lays = np.full(len(rows), CODES[selection.name]), np.full(len(rows), lay)
        odds = terms_of(books, rows, codes, lines, lays).odds
        return np.where(odds > 1, odds, np.nan)

    def chances(self, source: Source | None = None, at: At | None = None) -> Chances:
        books = partial(self.book, source=source, at=at)
        return self.cached((Chances, source, at), partial(Chances, books))

    def benchmark(self, market: Market = MATCH_RESULT) -> Book:
        """The closing prices that bets are judged against."""
        return self.book(market, BENCHMARK, "closing")

    @cached_property
    def priced(self) -> Bools:
        """The fixtures that can be bet on: those with a 1X2 quote or, in data without one, any."""
        quoted = {key.market for key in self.matches.quotes}
        needed = [MATCH_RESULT.name] if MATCH_RESULT.name in quoted or not quoted else quoted
        return np.asarray(np.any([self.book(MARKETS[name]).priced for name in needed], axis=0))

    def check(self, among: Bools) -> None:
        """Refuse a source that prices none of some matches, saying which ones do."""
        if self.priced[among].any() and known_codes(self.matches).issuperset(self.source.codes):
            return
        present = self._sources(self.at, among)
        lacking = (self.source.lacking(present) or self.source.codes)[0]
        kind = "timed" if isinstance(self.at, int) else "closing" if self.closing else "pre-match"
        by_then = " by then" if kind == "timed" else ""
        error = f"These matches have no {kind} prices{by_then}."
        if present:
            error = str(
                unknown(f"source of {kind} prices in these matches called", lacking, present)
            )
        for at, fix in _OTHER_MOMENTS.items():
            if at != self.at and lacking in self._sources(at, among):
                option = "--closing" if self.closing else "--at"
                error += " " + fix.format(option=option, source=lacking)
                break
        if kind == "timed" and not any(key.when == When.TIMED for key in self.matches.quotes):
            error += " --at needs a history of prices, each with its time."
        raise BacktestError(error)

    def _sources(self, at: At, among: Bools) -> list[str]:
        codes = sorted({*CONSENSUS, *(key.source for key in self.matches.quotes)})
        return [c for c in codes if Offers(self.matches, Source((c,)), at).priced[among].any()]
