"""The simulated league's scoring rates, and the true chances that follow from them."""

from functools import cache, lru_cache

import numpy as np

from backtester.market.arrays import Floats, Ints
from backtester.market.market import Market
from backtester.market.selections import Selection
from backtester.market.tallies import Tally

# Rates lie on a grid, so that the chances of each count are one small table.
STEP, _LEAST_LOG_RATE = 0.005, -1.6
RATES = np.exp(_LEAST_LOG_RATE + STEP * np.arange(600))
_COUNTS = np.arange(24)
_BLOCK = 4096  # matches at a time, which fit the processor's cache


def on_grid(log_rates: Floats) -> Ints:
    """The index into RATES that is nearest to each rate."""
    return within_grid((log_rates - _LEAST_LOG_RATE) / STEP)


def within_grid(positions: Floats) -> Ints:
    return np.clip(np.rint(positions), 0, len(RATES) - 1).astype(np.int16)


def drawn_means(tally: Tally) -> Floats:
    """At each of RATES, the mean of a tally's own Poisson draw, without any that it includes."""
    base, per_goal = tally.simulated_mean or (tally.usual_count, 0)
    return base + per_goal * RATES


@cache
def mean_counts(tally: Tally) -> Floats:
    """A side's mean count at each of RATES. The count is Poisson, as is any sum of such counts."""
    if tally.parts:
        return np.asarray(np.sum([mean_counts(part) for part in tally.parts], axis=0))
    if tally.share_of_goals is not None:
        return tally.share_of_goals * RATES
    if tally.includes:
        return drawn_means(tally) + mean_counts(tally.includes)
    return drawn_means(tally)


@cache
def _poisson(tally: Tally) -> Floats:
    mean = mean_counts(tally)[:, None]
    return np.asarray(np.exp(-mean) * mean**_COUNTS / np.cumprod(np.fmax(_COUNTS, 1.0)))


@lru_cache(maxsize=256)
def _shares(selection: Selection) -> tuple[Floats, Floats | None]:
    """By home rate and away count: the share that wins, and the share that is not given back."""
    counts = _poisson(selection.market.tally)
    share = selection.share(*np.meshgrid(_COUNTS, _COUNTS, indexing="ij"))
    return counts @ share.clip(0), None if (abs(share) == 1).all() else counts @ abs(share)


def _chance(selection: Selection, rates: Ints) -> Floats:
    """The share that is expected to win, of the stake that is not given back."""
    counts = _poisson(selection.market.tally)
    won, decided = _shares(selection)

    def expected(by_away: Floats) -> Floats:
        found = np.empty(len(rates))
        for start in range(0, len(rates), _BLOCK):
            home, away = rates[start : start + _BLOCK].T
            by_count = by_away.take(home, 0), counts.take(away, 0)
            found[start : start + _BLOCK] = np.einsum("ij,ij->i", *by_count)
        return found

    return expected(won) / (1 if decided is None else expected(decided))


def chances(market: Market, rates: Ints, lines: Floats | None = None) -> Floats:
    """The chances that make each outcome's price fair, for each pair of rates."""
    found = np.empty((len(rates), len(market.outcomes)))
    for line in [None] if lines is None else np.unique(lines).tolist():
        rows = slice(None) if line is None else np.flatnonzero(lines == line)
        at_line = rates[rows]
        for outcome in range(len(market.outcomes)):
            found[rows, outcome] = _chance(Selection(market, outcome, line), at_line)
    return found
