"""What a ledger shows: its profit against luck, its closing-line value and its outlook."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np

from backtester.analysis import metrics, outlook, repeated_looks
from backtester.analysis.break_even import BreakEven
from backtester.analysis.ledger import Ledger
from backtester.analysis.luck import normal_tail
from backtester.analysis.resampling import ratio_interval, z_score
from backtester.market.arrays import Floats, Ints

LEAST_CLV = 0.01  # a smaller one is within the error of removing a margin
# A lucky start must not promise a quick answer, so the edge to be shown stays within these.
_LEAST_EDGE, _MODEST_EDGE, _GREATEST_EDGE = 0.005, 0.02, 0.05
_Z = 1.645 + 0.842  # to find a true edge four times in five, one-sided at 5%


@dataclass(frozen=True)
class Evidence:
    bets: int = 0
    roi: float | None = None
    roi_low: float | None = None
    roi_high: float | None = None
    roi_error: float = 0.0  # the ROI's standard error at break-even
    p_value: float | None = None
    p_repeated: float | None = None  # the same chance for a record that is looked at as it grows
    p_loss: float | None = None  # for a loss, the chance of doing this badly at break-even
    riskless: bool = False
    clv: float | None = None
    clv_low: float | None = None
    clv_high: float | None = None
    clv_coverage: float | None = None
    clv_placebo: float | None = None  # what the market's own probabilities gave the same bets
    p_clv: float | None = None  # the chance of a CLV this far above both LEAST_CLV and the placebo
    outlook: float | None = None
    edge_to_settle: float = _MODEST_EDGE  # the edge that `bets_to_settle` would show
    bets_to_settle: int | None = None


def weigh(ledger: Ledger, compounds: bool, seed: int = 0, growing: bool = False) -> Evidence:
    """`growing` says that the ledger is looked at again and again as bets are added to it."""
    stake, profit = ledger["stake"], ledger["profit"]
    if not stake.any():
        return Evidence(len(ledger))
    slate, roi = ledger["offered"].view(np.int64), float(profit.sum() / stake.sum())
    bank = ledger["cash"] if compounds else 1.0
    # A free bet cannot lose, so its winnings are no sign of skill.
    size, made = stake / bank, float((profit / bank)[stake > 0].sum())
    fair = BreakEven(ledger, size, seed)
    riskless = roi > 0 and fair.cannot_lose
    p_loss = None
    if roi < 0:
        p_loss = repeated_looks.of_profit(ledger, lower=True) if growing else fair.tail(made, True)
    roi_error = sqrt((BreakEven(ledger, stake, seed) if compounds else fair).variance) / stake.sum()
    roi_low, roi_high = ratio_interval(slate, profit, stake, seed)

    values = metrics.closing_line_values(ledger)
    closed = ~np.isnan(values)
    clv, placebo = metrics.mean(values), np.where(closed, metrics.placebo_values(ledger), np.nan)
    clv_low, clv_high = ratio_interval(slate[closed], values[closed], closed[closed], seed)

    edge = clv if clv and clv_low and clv_low > 0 else roi if roi > 0 else _MODEST_EDGE
    edge = min(max(edge, _LEAST_EDGE), _GREATEST_EDGE)
    # The variance of ROI over one bet, at break-even: a short run's own would mislead.
    variance = fair.variance / len(ledger) / float(size.mean()) ** 2
    needed = max(ceil(variance * (_Z / edge) ** 2), 1)
    return Evidence(
        bets=len(ledger),
        roi=roi,
        roi_low=roi_low,
        roi_high=roi_high,
        roi_error=float(roi_error),
        p_value=fair.tail(made),
        p_repeated=repeated_looks.of_profit(ledger) if growing else None,
        p_loss=p_loss,
        riskless=riskless,
        clv=clv,
        clv_low=clv_low,
        clv_high=clv_high,
        clv_coverage=float(closed.mean()),
        clv_placebo=metrics.mean(placebo),
        p_clv=chance_of_clv(slate, values, placebo, growing),
        outlook=outlook.of_run(ledger, roi, float(roi_error)),
        edge_to_settle=edge,
        bets_to_settle=None if riskless else round(needed, 2 - len(str(needed))),
    )


def chance_of_clv(slate: Ints, values: Floats, placebo: Floats, growing: bool) -> float | None:
    """The larger of the chances that the CLV beats each of its two bars by luck."""
    chances, excesses = [], [values - LEAST_CLV]
    if not np.isnan(placebo).all():
        excesses.append(values - placebo)
    for excess in excesses:
        known = ~np.isnan(excess)
        if (z := z_score(slate[known], excess[known])) is None:
            return None
        slates = len(np.unique(slate[known])) if growing else 0
        chances.append(repeated_looks.of_z_score(z, slates) if growing else normal_tail(z))
    return max(chances)
