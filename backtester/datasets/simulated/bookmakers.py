"""The simulated league's bookmakers, who see each side's scoring rate through a little noise."""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple
from zlib import crc32

import numpy as np

from backtester.datasets.merging.lazy_quotes import LazyQuotes
from backtester.market.arrays import Array, Floats, Ints
from backtester.market.money import decided_share
from backtester.market.quotes import OUTCOMES, QuoteKey, Quotes, usable

# Scoring rates lie on a grid, so that the chances of each number of goals are one small table.
STEP, _LEAST_LOG_RATE = 0.005, -1.6
RATES = np.exp(_LEAST_LOG_RATE + STEP * np.arange(600))
_GOALS = np.arange(24)
_POISSON = np.exp(-RATES[:, None]) * RATES[:, None] ** _GOALS / np.cumprod(np.fmax(_GOALS, 1.0))
_LEAD, _TOTAL = np.subtract.outer(_GOALS, _GOALS), np.add.outer(_GOALS, _GOALS)

GOAL_LINE = 2.5
PLANTED_SHARE = 0.2
_SHARED_ERROR = 0.014  # in a log rate; every bookmaker makes the same one
_ERROR_LEFT_AT_CLOSE = 0.3


class Bookmaker(NamedTuple):
    margin: float
    error: float


SHARP = "PS"
BOOKMAKERS = {
    "B365": Bookmaker(0.050, 0.016),
    "BW": Bookmaker(0.060, 0.018),
    "WH": Bookmaker(0.065, 0.018),
    SHARP: Bookmaker(0.025, 0.004),
}


def on_grid(log_rates: Floats) -> Ints:
    """The index into RATES that is nearest to each rate."""
    return _within_grid((log_rates - _LEAST_LOG_RATE) / STEP)


def _within_grid(positions: Floats) -> Ints:
    return np.clip(np.rint(positions), 0, len(RATES) - 1).astype(np.int16)


def _expected(by_score: Array, rates: Ints) -> Floats:
    """The mean of a value that depends on the score, for each pair of rates."""
    by_away_goals = _POISSON @ by_score
    blocks = np.array_split(rates, len(rates) // 4096 + 1)  # that fit the processor's cache
    return np.concatenate(
        [
            np.einsum("ij,ij->i", by_away_goals.take(b[:, 0], 0), _POISSON.take(b[:, 1], 0))
            for b in blocks
        ]
    )


def result_chances(rates: Ints) -> Floats:
    return np.column_stack([_expected(np.sign(_LEAD) == sign, rates) for sign in (1, 0, -1)])


def _two_way_chances(counted: Ints, lines: Floats, rates: Ints) -> Floats:
    """The chances that make both sides of a line fair, leaving out the stakes that come back."""
    first = np.empty(len(lines))
    for line in np.unique(lines):
        rows = lines == line
        share = decided_share(counted + line)
        first[rows] = _expected(share.clip(0), rates[rows]) / _expected(abs(share), rates[rows])
    return np.column_stack([first, 1 - first])


@dataclass(frozen=True, eq=False)
class SimulatedMarket:
    rates: Ints  # the home and away sides' true rates, as indices into RATES
    truth: Floats
    seed: int
    edge: float

    def quotes(self) -> LazyQuotes:
        keys = [
            QuoteKey(source, market, closing)
            for source in ("avg", "max", *BOOKMAKERS)
            for market in OUTCOMES
            for closing in (False, True)
        ]
        return LazyQuotes(keys, self._quotes)

    def _quotes(self, key: QuoteKey) -> Quotes:
        lines = self._lines(key)
        soft = [code for code in BOOKMAKERS if code != SHARP]
        codes = {"avg": soft, "max": list(BOOKMAKERS)}.get(key.source, [key.source])
        books = (self._prices(key._replace(source=code), lines) for code in codes)
        if key.source == "max":
            prices = reduce(np.maximum, books)
        else:
            prices = (reduce(np.add, books) / len(codes)).round(2)
        rows = np.flatnonzero(usable(prices))
        return Quotes(rows, prices[rows], None if lines is None else lines[rows])

    def _random(self, *purpose: object) -> np.random.Generator:
        """A stream for each purpose, so that prices do not depend on the order they are read in."""
        return np.random.default_rng([self.seed, crc32(repr(purpose).encode())])

    def _rates_seen(self, code: str, closing: bool) -> Ints:
        error = _SHARED_ERROR * self._random("shared").standard_normal(self.rates.shape, "f4")
        own = self._random(code, closing).standard_normal(self.rates.shape, "f4")
        error += BOOKMAKERS[code].error * own
        return _within_grid(self.rates + error * (_ERROR_LEFT_AT_CLOSE if closing else 1) / STEP)

    def _lines(self, key: QuoteKey) -> Floats | None:
        if key.market == "1x2":
            return None
        if key.market == "totals":
            return np.full(len(self.rates), GOAL_LINE)
        home, away = RATES[self._rates_seen(SHARP, key.closing)].T
        lines: Floats = np.rint(4 * (away - home)) / 4 + 0.0
        return lines

    def _prices(self, key: QuoteKey, lines: Floats | None) -> Floats:
        rates = self._rates_seen(key.source, key.closing)
        if lines is None:
            implied = result_chances(rates)
        elif key.market == "totals":
            implied = _two_way_chances(_TOTAL, -lines, rates)
        else:
            implied = _two_way_chances(_LEAD, lines, rates)
        # Half of the margin is spread evenly, which makes long shots the worse value.
        implied += BOOKMAKERS[key.source].margin / 2 * (implied + 1 / implied.shape[1])
        if self.edge and lines is None and not key.closing and key.source != SHARP:
            self._plant_edge(implied)
        return np.fmax(1 / implied, 1.01).round(2)

    def _plant_edge(self, implied: Floats) -> None:
        """Overprice one outcome of some matches, and shorten the others to keep the margin."""
        random = self._random("edge")
        rows = np.flatnonzero(random.random(len(implied)) < PLANTED_SHARE)
        outcome = random.integers(3, size=len(rows))
        book = implied[rows].sum(axis=1)
        generous = self.truth[rows, outcome] / (1 + self.edge)
        implied[rows] *= ((book - generous) / (book - implied[rows, outcome]))[:, None]
        implied[rows, outcome] = generous
