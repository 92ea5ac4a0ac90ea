"""Sources of prices: which quotes `--odds` stands for, and the book that they make."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from backtester.errors import BacktestError, NotKnownError, unknown
from backtester.market.arrays import Floats
from backtester.market.books import Book, best_of, first_of, mean_of
from backtester.market.market import Market
from backtester.market.matches import Matches
from backtester.market.quotes import Quotes

PINNACLE, EXCHANGE = "PS", "BFE"
OWN = "OWN"  # the source of prices that name no bookmaker, such as odds_home
# Exchanges and prediction markets. Their prices are before fees, so are not pooled with others.
EXCHANGES = (
    *(EXCHANGE, "BETDAQ", "MATCHBOOK", "SMARKETS"),
    *("BETOPENLY", "KALSHI", "NOVIG", "POLYMARKET", "PROPHETX"),
)
EXCHANGE_COMMISSION = 0.05  # Betfair's usual rate, which stands in wherever none is stated
PINNACLE_STALE_FROM = np.datetime64("2025-07-23")
CONSENSUS = ("avg", "max")
# A source that stands for the first of several to have a quote, Pinnacle only until it went stale.
FIRST_OF = {"sharp": (PINNACLE, EXCHANGE), "benchmark": (PINNACLE, EXCHANGE, "avg")}
# Every bookmaker that football-data.co.uk has carried, to tell an absent one from a typing error.
BOOKMAKERS = frozenset(
    "1XB B365 BF BFD BFE BMGM BS BV BW CL GB IW LB PP PS SB SJ SKB SO SY VC WH".split()  # noqa: SIM905
)


def known_codes(matches: Matches) -> set[str]:
    """The codes that are no typing error, though these matches may lack their prices."""
    return {*CONSENSUS, *FIRST_OF, *BOOKMAKERS, *(key.source for key in matches.quotes)}


@dataclass(frozen=True)
class Source:
    """One or more sources, and whether to take their mean or their best price."""

    codes: tuple[str, ...]
    best: bool = False
    commission: float | None = None
    named_max: bool = False  # whether `max` is the best of the bookmakers that the file names
    only: str | None = None  # the one of its `bookmakers` whose prices count

    @classmethod
    def parse(cls, text: str | Sequence[str], commission: float | None = None) -> Source:
        typed = (text if isinstance(text, str) else ",".join(text)).strip()
        best = typed.lower().startswith("best:")
        names = [name.strip() for name in typed[5 * best :].split(",") if name.strip()]
        if not names:
            raise BacktestError(f'"{typed}" names no prices. Try avg, max, B365 or best:B365,BW.')
        words = (*CONSENSUS, *FIRST_OF)
        codes = (name.lower() if name.lower() in words else name.upper() for name in names)
        return cls(tuple(dict.fromkeys(codes)), best, commission)

    def __str__(self) -> str:
        codes = ",".join(self.codes)
        return f"best:{codes}" if self.best else codes

    @property
    def takes_best(self) -> bool:
        """Whether its prices are the best of several bookmakers'."""
        return "max" in self.codes or (self.best and len(self.codes) > 1)

    @property
    def is_mean(self) -> bool:
        return len(self.codes) > 1 and not self.takes_best

    def bookmakers(self, matches: Matches) -> list[str]:
        """The codes behind its prices. `avg` is among them, as it stands for a usual bookmaker."""
        named = sorted({key.source for key in matches.quotes} - {*CONSENSUS})
        behind = {**FIRST_OF, "max": named}
        return list(dict.fromkeys(each for code in self.codes for each in behind.get(code, [code])))

    def rate(self, code: str) -> float:
        """An exchange's commission; a stated one falls on all where no source is an exchange."""
        if self.commission is None:
            return EXCHANGE_COMMISSION if code in EXCHANGES else 0.0
        named = {each for name in self.codes for each in FIRST_OF.get(name, [name])}
        return self.commission if code in EXCHANGES or named.isdisjoint(EXCHANGES) else 0.0

    def rates(self, code: str, quotes: Quotes) -> Floats | float:
        """The commission on some quotes: the user's, or else their market's, or else the usual."""
        if self.commission is not None or quotes.commission is None:
            return self.rate(code)
        return np.nan_to_num(quotes.commission, nan=self.rate(code))

    def takers(self, matches: Matches) -> tuple[str, ...]:
        """Who may be recorded as having taken a bet."""
        return tuple(
            dict.fromkeys([str(self), *CONSENSUS, *(key.source for key in matches.quotes)])
        )

    def lacking(self, present: Collection[str]) -> list[str]:
        """The codes that make this source unusable, given the sources that have prices."""
        absent = [c for c in self.codes if not set(FIRST_OF.get(c, [c])) & set(present)]
        # Bookmakers come and go, so a list may name one that these seasons lack.
        return [c for c in absent if c not in BOOKMAKERS or len(absent) == len(self.codes)]

    def book(
        self, matches: Matches, market: Market, current: Callable[[str], list[Quotes]]
    ) -> Book:
        """`current` gives a code's quotes of the moment, in sets of which the first counts."""
        return _Bookmaking(self, matches, market, current).whole()


AVERAGE, SHARP = Source(("avg",)), Source(("sharp",))


def source_to_read(name: str | None, matches: Matches) -> Source | None:
    """The source that a strategy asks for. None stands for the run's own."""
    if name is None:
        return None
    source = Source.parse(name)
    known = known_codes(matches)
    if not (strange := set(source.codes) - known):
        return source
    code = min(strange)
    if "CLOS" in code or code.removesuffix("C") in map(str.upper, known):
        raise NotKnownError(
            f'"{name}" asks for closing prices, which are not known yet. '
            "With --closing, every source gives its closing prices."
        )
    raise unknown("source of prices", code, sorted(known))


class _Bookmaking:
    def __init__(
        self,
        source: Source,
        matches: Matches,
        market: Market,
        current: Callable[[str], list[Quotes]],
    ) -> None:
        self.source, self.matches, self.market, self.current = source, matches, market, current
        self.takers = source.takers(matches)

    def whole(self) -> Book:
        if only := self.source.only:
            return self.named(only) if only in self.source.codes else self.implied(only)
        books = [self.named(code) for code in self.source.codes]
        return best_of(books) if self.source.best or len(books) == 1 else mean_of(books, 0)

    def named(self, code: str) -> Book:
        if code in FIRST_OF:
            return first_of(self.fresh(each) for each in FIRST_OF[code])
        if code == "max" and self.source.named_max:
            return first_of([self.best_bookmaker, best_of(self.exchanges())])
        if code in CONSENSUS and not self.matches.averaged.all():
            return first_of([self.quoted(code), *self.consensus(code)])
        return self.quoted(code)

    @cached_property
    def best_bookmaker(self) -> Book:
        """The best prices of the bookmakers that the file names, without the exchanges."""
        codes = [c for c in Source(("max",)).bookmakers(self.matches) if c not in EXCHANGES]
        return best_of([Book.empty(self.market, len(self.matches)), *map(self.fresh, codes)])

    def implied(self, code: str) -> Book:
        """The quotes of a bookmaker that the source stands for but does not list."""
        book = self.fresh(code)
        if code in EXCHANGES and "max" in self.source.codes:  # only where no bookmaker quotes
            return book.take(~self.best_bookmaker.priced[book.rows])
        return book

    def fresh(self, code: str) -> Book:
        if code == PINNACLE:
            return self.book_of(code, map(self.not_stale, self.current(code)))
        return self.named(code)

    def not_stale(self, quotes: Quotes) -> Quotes:
        """Pinnacle's prices went stale at football-data, which has no times, and at OddsPortal."""
        direct = quotes.times is not None and (quotes.second_hand is None or ~quotes.second_hand)
        return quotes.take((self.matches.kickoff.take(quotes.rows) < PINNACLE_STALE_FROM) | direct)

    def quoted(self, code: str, unaveraged: bool = False) -> Book:
        sets = self.current(code)
        if unaveraged:
            sets = [quotes.take(~self.matches.averaged.take(quotes.rows)) for quotes in sets]
        return self.book_of(code, sets)

    def book_of(self, code: str, sets: Iterable[Quotes]) -> Book:
        market, count = self.market, len(self.matches)
        books = [
            Book.of(market, count, quotes, self.takers.index(code), self.source.rates(code, quotes))
            for quotes in sets
        ]
        if len(books) > 1:
            return first_of(books)
        return books[0] if books else Book.empty(market, count)

    def exchanges(self, unaveraged: bool = False) -> list[Book]:
        """Betfair's book, though it be empty, and those of the other exchanges in the data."""
        codes = [code for code in EXCHANGES if code == EXCHANGE or code in self.takers]
        return [self.quoted(code, unaveraged) for code in codes]

    def consensus(self, code: str) -> list[Book]:
        """What stands in for an average or best price that the file does not state.

        Nothing is averaged into a file's own plain prices. An exchange's are before commission,
        so they count only where there are no others.
        """
        codes = {key.source for key in self.matches.quotes if key.market == self.market.name}
        apart = (OWN, *EXCHANGES) if code == "avg" else EXCHANGES
        books = [self.quoted(each, True) for each in sorted(codes - {*CONSENSUS, *apart})]
        books.append(Book.empty(self.market, len(self.matches)))
        pooled = (
            mean_of(books, self.takers.index(code), True) if code == "avg" else best_of(books, True)
        )
        pooled = pooled.take(self.market.usable(pooled.back.price, pooled.lines))
        if code == "avg":
            return [self.quoted(OWN, True), pooled, *self.exchanges(True)]
        return [pooled, best_of(self.exchanges(True))]
