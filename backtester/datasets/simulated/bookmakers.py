"""The simulated league's bookmakers, who see each side's scoring rate through a little noise."""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple
from zlib import crc32

import numpy as np

from backtester.datasets.simulated.rates import STEP, chances, mean_counts, within_grid
from backtester.market.arrays import Floats, Ints, Times
from backtester.market.market import Market
from backtester.market.markets.match_result import MATCH_RESULT
from backtester.market.quotes import LazyQuotes, QuoteKey, Quotes, When
from backtester.market.selections import MARKETS
from backtester.market.sources import CONSENSUS, EXCHANGE, PINNACLE

PLANTED_SHARE = 0.2
_SHARED_ERROR = 0.014  # in a log rate; every bookmaker makes the same one
_OTHER_LINES = (-1, 0, 1)  # from the main one
_ERROR_LEFT_AT_CLOSE = 0.3
_LEAST_PRICE, _GREATEST_PRICE = 1.01, 1000


class Bookmaker(NamedTuple):
    margin: float
    error: float


_SOFT = {
    "B365": Bookmaker(0.050, 0.016),
    "BW": Bookmaker(0.060, 0.018),
    "WH": Bookmaker(0.065, 0.018),
}
BOOKMAKERS = {**_SOFT, PINNACLE: Bookmaker(0.025, 0.004), EXCHANGE: Bookmaker(0.010, 0.006)}
_MADE_OF = {"avg": [*_SOFT], "max": [*_SOFT, PINNACLE]}
# How much of the pre-match error is left, by the minutes to kick-off. The rest is the closing one.
_HISTORY = {
    120 * 60: 1.6,
    96 * 60: 1.4,
    72 * 60: 1.2,
    48 * 60: 1.0,
    24 * 60: 0.8,
    12 * 60: 0.6,
    6 * 60: 0.45,
    3 * 60: 0.3,
    60: 0.15,
    15: 0.05,
}
_EARLY = {When.PRE_MATCH: 1.0, When.CLOSING: 0.0}
_EDGE_LASTS_TO = 0.8  # of the same


@dataclass(frozen=True, eq=False)
class SimulatedMarket:
    rates: Ints  # the home and away sides' true rates, as indices into RATES
    truth: Floats
    kickoff: Times
    seed: int
    edge: float

    def quotes(self) -> LazyQuotes:
        """The quotes of every market. A double chance is split over the 1X2."""
        keys = [
            QuoteKey(source, name, when)
            for source in (*CONSENSUS, *BOOKMAKERS)
            for name, market in MARKETS.items()
            if market.winners == 1
            for when in When
        ]
        # A planted edge can leave the best 1X2 prices too good to be usable.
        patchy = ("max", MATCH_RESULT.name) if self.edge else None
        return LazyQuotes(keys, self._quotes, [key for key in keys if key[:2] != patchy])

    def _quotes(self, key: QuoteKey) -> Quotes:
        market = MARKETS[key.market]
        every_line = self._lines(market, key.when == When.CLOSING)
        if key.when != When.TIMED:
            early = _EARLY[key.when]
            pieces = [self._snapshot(key.source, market, each, early) for each in every_line]
        else:
            pieces = [
                self._snapshot(key.source, market, each, early, np.timedelta64(minutes, "m"))
                for each in every_line
                for minutes, early in _HISTORY.items()
            ]
        return pieces[0] if len(pieces) == 1 else Quotes.joined(pieces).distinct()

    def _snapshot(
        self,
        source: str,
        market: Market,
        lines: Floats | None,
        early: float,
        before: np.timedelta64 | None = None,
    ) -> Quotes:
        codes = _MADE_OF.get(source, [source])
        books = (self._prices(code, market, lines, early) for code in codes)
        if source == "max":
            prices = reduce(np.maximum, books)
        else:
            prices = (reduce(np.add, books) / len(codes)).round(2)
        lay = self._prices(source, market, lines, early, lay=True) if source == EXCHANGE else None
        times = None if before is None else self.kickoff - before
        quotes = Quotes(np.arange(len(prices), dtype=np.int32), prices, lines, lay, times=times)
        usable = market.usable(prices, lines, lay)
        return quotes if usable.all() else quotes.take(usable)

    def _random(self, *purpose: object) -> np.random.Generator:
        """A stream for each purpose, so that prices do not depend on the order they are read in."""
        return np.random.default_rng([self.seed, crc32(repr(purpose).encode())])

    def _rates_seen(self, code: str, early: float) -> Ints:
        shared = _SHARED_ERROR * self._random("shared").standard_normal(self.rates.shape, "f4")
        error = np.zeros_like(shared)
        for closing, part in ((False, early), (True, max(1 - early, 0) * _ERROR_LEFT_AT_CLOSE)):
            if part:
                own = self._random(code, closing).standard_normal(self.rates.shape, "f4")
                error += (shared + BOOKMAKERS[code].error * own) * part
        return within_grid(self.rates + error / STEP)

    def _lines(self, market: Market, closing: bool) -> list[Floats] | list[None]:
        """The usual line or the one that the expected counts would just reach, and its fellows."""
        if market.lines is None:
            return [None]
        if market.lines.usual is not None:
            main = np.full(len(self.rates), market.lines.usual)
        else:
            rates = self._rates_seen(PINNACLE, float(not closing))
            home, away = mean_counts(market.tally)[rates].T
            at_none, at_one = (market.margins[market.outcomes[0]](home, away, n) for n in (0, 1))
            even = at_none / (at_none - at_one)
            main = np.rint(4 * even) / 4 if market.lines.least < 0 else np.floor(even) + 0.5
        return [main + step + 0.0 for step in _OTHER_LINES]

    def _prices(
        self, code: str, market: Market, lines: Floats | None, early: float, lay: bool = False
    ) -> Floats:
        implied, margin = (
            chances(market, self._rates_seen(code, early), lines),
            BOOKMAKERS[code].margin,
        )
        if lay:
            implied *= 1 - margin
        else:  # half of the margin is spread evenly, which makes long shots the worse value
            implied += margin / 2 * (implied + 1 / implied.shape[1])
        if self.edge and market is MATCH_RESULT and early >= _EDGE_LASTS_TO and code in _SOFT:
            self._plant_edge(implied)
        return np.asarray(1 / implied.clip(1 / _GREATEST_PRICE, 1 / _LEAST_PRICE)).round(2)

    def _plant_edge(self, implied: Floats) -> None:
        """Overprice one outcome of some matches, and shorten the others to keep the margin."""
        random = self._random("edge")
        rows = np.flatnonzero(random.random(len(implied)) < PLANTED_SHARE)
        outcome = random.integers(3, size=len(rows))
        book = implied[rows].sum(axis=1)
        generous = self.truth[rows, outcome] / (1 + self.edge)
        implied[rows] *= ((book - generous) / (book - implied[rows, outcome]))[:, None]
        implied[rows, outcome] = generous
