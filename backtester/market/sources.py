"""Sources of prices: which quotes `--odds` stands for, and the book that they make."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from backtester.errors import BacktestError, unknown
from backtester.market.arrays import Bools, Floats, Ints
from backtester.market.margins import remove_margin
from backtester.market.matches import Matches
from backtester.market.money import net_odds
from backtester.market.quotes import OUTCOMES, Market, QuoteKey

PINNACLE, EXCHANGE = "PS", "BFE"
EXCHANGE_COMMISSION = 0.05
PINNACLE_STALE_FROM = np.datetime64("2025-07-23")
# A source that stands for the first of several to have a quote, Pinnacle only until it went stale.
FIRST_OF = {"sharp": (PINNACLE, EXCHANGE), "benchmark": (PINNACLE, EXCHANGE, "avg")}


@dataclass(frozen=True, eq=False)
class Book:
    """One market's prices for every match; NaN where the source has no usable quote."""

    prices: Floats
    lines: Floats
    takers: Ints  # for each price, who gives it: an index into Source.takers
    commission: Floats  # for each price

    @cached_property
    def priced(self) -> Bools:
        return ~np.isnan(self.prices[:, 0])

    @cached_property
    def fair(self) -> Floats:
        """Margin-free probabilities, by the power method."""
        return remove_margin(self.prices) if self.priced.any() else self.prices


@dataclass(frozen=True)
class Source:
    """One or more sources, and whether to take their mean or their best price."""

    codes: tuple[str, ...]
    best: bool = False
    commission: float | None = None

    @classmethod
    def parse(cls, text: str | Sequence[str], commission: float | None = None) -> Source:
        typed = (text if isinstance(text, str) else ",".join(text)).strip()
        best = typed.lower().startswith("best:")
        names = [name.strip() for name in typed[5 * best :].split(",") if name.strip()]
        if not names:
            raise BacktestError(f'"{typed}" names no prices. Try avg, max, B365 or best:B365,BW.')
        words = ("avg", "max", *FIRST_OF)
        codes = (name.lower() if name.lower() in words else name.upper() for name in names)
        return cls(tuple(dict.fromkeys(codes)), best, commission)

    def __str__(self) -> str:
        return "best:" * self.best + ",".join(self.codes)

    @property
    def takers(self) -> tuple[str, ...]:
        """Who may be recorded as having taken a bet."""
        return FIRST_OF.get(str(self)) or (self.codes if self.best else (str(self),))

    def rate(self, code: str) -> float:
        """The exchange's commission; a stated one falls on all where no source is the exchange."""
        if self.commission is None:
            return EXCHANGE_COMMISSION if code == EXCHANGE else 0.0
        exchange_here = EXCHANGE in (*self.codes, *self.takers)
        return self.commission if code == EXCHANGE or not exchange_here else 0.0

    def check(self, matches: Matches, closing: bool) -> None:
        """Refuse a source that prices none of these matches, saying which ones do."""
        present = sources_in(matches, closing)
        absent = [c for c in self.codes if not set(FIRST_OF.get(c, [c])) & set(present)]
        # Bookmakers come and go, so a list may name one that these seasons lack.
        if len(absent) < len(self.codes):
            absent = [code for code in absent if code not in BOOKMAKERS]
        if not absent:
            return
        kind = "closing" if closing else "pre-match"
        if present:
            error = unknown(f"source of {kind} prices in these matches called", absent[0], present)
        else:
            error = BacktestError(f"These matches have no {kind} prices.")
        if absent[0] in sources_in(matches, not closing):
            fix = "Leave out --closing" if closing else "Add --closing"
            error = BacktestError(f"{error} {fix} to use the {absent[0]} prices that they do have.")
        raise error

    def book(self, matches: Matches, market: Market, closing: bool) -> Book:
        key = (self, market, closing)
        if key not in matches.memo:
            matches.memo[key] = self._combine(matches, market, closing)
        book: Book = matches.memo[key]
        return book

    def _combine(self, matches: Matches, market: Market, closing: bool) -> Book:
        shape = (len(matches), len(OUTCOMES[market]))
        prices, rates, lines = np.zeros(shape), np.zeros(shape), np.full(len(matches), np.nan)
        takers, count = np.zeros(shape, np.int8), np.zeros((len(matches), 1))
        first_of = FIRST_OF.get(str(self))
        for index, code in enumerate(first_of or self.codes):
            quotes = matches.quotes.get(QuoteKey(code, market, closing))
            if quotes is None:
                continue
            rows, new, rate = quotes.rows, quotes.prices, self.rate(code)
            keep = count[rows, 0] == 0
            if first_of and code == PINNACLE:
                keep &= matches.kickoff[rows] < PINNACLE_STALE_FROM
            if quotes.lines is not None:
                lines[rows[keep]] = quotes.lines[keep]
            if not first_of:  # later sources join in only at the first one's line
                keep |= True if quotes.lines is None else lines[rows] == quotes.lines
            rows, new = rows[keep], new.compress(keep, axis=0)
            if self.best or first_of:
                better = net_odds(new, rate) > net_odds(prices[rows], rates[rows])
                for column, value in ((prices, new), (rates, rate), (takers, index)):
                    column[rows] = np.where(better, value, column[rows])
                count[rows] = 1
            else:
                prices[rows] += new
                count[rows] += 1
                if rate:
                    rates[rows] += rate
        with np.errstate(invalid="ignore"):
            return Book(prices / count, lines, takers, rates / count)


# Every bookmaker that football-data.co.uk has carried, to tell an absent one from a typing error.
BOOKMAKERS = frozenset(
    "1XB B365 BF BFD BFE BMGM BS BV BW CL GB IW LB PP PS SB SJ SKB SO SY VC WH".split()  # noqa: SIM905
)


def sources_in(matches: Matches, closing: bool) -> list[str]:
    return sorted(k.source for k in matches.quotes if k.market == "1x2" and k.closing == closing)
