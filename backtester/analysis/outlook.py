"""The ROI to expect from now on: the closing line's view, moved towards the ROI as far as the
number of bets allows.
"""

from math import sqrt

import numpy as np

from backtester.analysis import metrics
from backtester.analysis.break_even import BreakEven
from backtester.analysis.ledger import Ledger
from backtester.market.arrays import Array, Floats, Ints
from backtester.market.table import Table

_SPREAD = 0.02  # the standard deviation of a strategy's true ROI about its CLV
_ENOUGH_CLOSED = 100  # bets with a closing line, where those are under half of all


def of_run(ledger: Table, roi: float, error: float) -> float | None:
    """`error` is the ROI's standard error at break-even."""
    every = np.arange(len(ledger))
    outlooks = of_groups(ledger, every, np.zeros_like(every), np.array([roi]), np.array([error]))
    return metrics.defined(outlooks[0])


def of_ledger(ledger: Ledger) -> float | None:
    """The same without the rest of the evidence. Singles on different matches need no redraw."""
    stake = ledger["stake"]
    if not (staked := float(stake.sum())):
        return None
    variance = float(metrics.fair_variances(ledger).sum())
    traded = not np.isnan(ledger["exit_odds"]).all()
    if traded or ledger.leg_table or np.bincount(ledger["match"]).max() > 1:
        variance = BreakEven(ledger, stake).variance
    return of_run(ledger, float(ledger["profit"].sum()) / staked, sqrt(variance) / staked)


def of_groups(ledger: Table, bet: Ints, group: Ints, roi: Floats, error: Floats) -> Floats:
    """The outlook of each group, from pairs of a bet and its group. NaN without a market."""

    def means(values: Floats) -> tuple[Floats, Array]:
        known = np.bincount(group, ~np.isnan(values[bet]), len(roi))
        with np.errstate(invalid="ignore"):
            return np.bincount(group, np.nan_to_num(values[bet]), len(roi)) / known, known

    clv, closed = means(metrics.closing_line_values(ledger))
    after_margin, _ = means(metrics.values_by(ledger, "market_probability"))
    needed = np.minimum(np.bincount(group, minlength=len(roi)) / 2, _ENOUGH_CLOSED)
    start = np.where((closed >= needed) | np.isnan(after_margin), clv, after_margin)
    return np.asarray(start + (roi - start) * _SPREAD**2 / (_SPREAD**2 + error**2))
