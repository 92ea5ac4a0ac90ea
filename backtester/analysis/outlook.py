"""The ROI to expect from now on: the closing line's view, moved towards the ROI as far as the
number of bets allows.
"""

from math import sqrt
from typing import Any

import numpy as np

from backtester.analysis import metrics
from backtester.analysis.break_even import BreakEven
from backtester.analysis.ledger import Ledger
from backtester.market.table import Table

_SPREAD = 0.02  # the standard deviation of a strategy's true ROI about its CLV
_ENOUGH_CLOSED = 100  # bets with a closing line, where those are under half of all


def from_means(bets: Any, closed: Any, clv: Any, after_margin: Any, roi: Any, error: Any) -> Any:
    """For numbers, or arrays of them. `closed` counts the bets that have a CLV."""
    by_clv = (closed >= np.minimum(bets / 2, _ENOUGH_CLOSED)) | np.isnan(after_margin)
    start = np.where(by_clv, clv, after_margin)
    return start + (roi - start) * _SPREAD**2 / (_SPREAD**2 + error**2)


def of_run(ledger: Table, roi: float, error: float) -> float | None:
    """`error` is the ROI's standard error at break-even."""
    clv, closed = metrics.mean_and_count(metrics.closing_line_values(ledger))
    after_margin = np.nan
    if closed < _ENOUGH_CLOSED:
        after_margin, _ = metrics.mean_and_count(metrics.market_values(ledger))
    return metrics.defined(from_means(len(ledger), closed, clv, after_margin, roi, error))


def of_ledger(ledger: Ledger) -> float | None:
    """The same without the rest of the evidence. Singles on different matches need no redraw."""
    stake = ledger["stake"]
    if not (staked := float(stake.sum())):
        return None
    variance = metrics.fair_variance(ledger, stake)
    if not ledger.is_plain:
        variance = BreakEven(ledger, stake).variance
    return of_run(ledger, float(ledger["profit"].sum()) / staked, sqrt(variance) / staked)
