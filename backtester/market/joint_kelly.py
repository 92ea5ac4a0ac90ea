"""Kelly for a whole slate: the stakes that maximise expected log wealth together.

Since log w = ∫ (exp(−t) − exp(−tw)) dt/t, and exp(−tw) is a product over independent matches, the
expectation and its derivatives need one integral, not a sum over every combination of results.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from backtester.market.arrays import Bools, Floats, Ints
from backtester.market.curvature import Curvature
from backtester.market.money import kelly
from backtester.market.scenarios import scenarios
from backtester.market.settlement import payout

_STEP = 0.4
_T = np.exp(np.arange(-22, 16, _STEP))  # the trapezium rule in log t
_RESERVE = 1e-5  # always kept back, so that wealth stays within the integral's range
_NEGLIGIBLE = 1e-8  # a point of the integral with less of the curvature is left out of that
_DAMPING = 1e-7  # for cash, which has no risk of its own, and bets that repeat or hedge each other


class _Point(NamedTuple):
    """Some shares and their worth. The last two have a column for each t."""

    shares: Floats
    value: float
    whole: Floats  # E[exp(−t·wealth)]
    parts: Floats  # each outcome's part in its draw's factor of that


@dataclass(frozen=True, eq=False)
class _Growth:
    """E[log wealth] − the sum of the shares, whose maximum has shares that sum to one."""

    bets: Ints  # whose each share is, draw by draw. The last share is the cash that is not staked.
    pays: Any  # sparse: a row for each share, and a column for each outcome of each draw
    by_outcome: Any  # the same, transposed
    outcomes: Any  # sparse: a row for each draw, which holds the chances of its outcomes
    draw: Ints  # of each outcome
    owner: Ints  # the draw of each share

    def at(self, shares: Floats) -> _Point:
        paid = self.by_outcome @ shares
        least = np.minimum.reduceat(paid, self.outcomes.indptr[:-1])
        terms = np.exp(np.outer(least[self.draw] - paid, _T).clip(min=-100))
        factors = self.outcomes @ terms
        whole = np.exp(np.log(factors).sum(axis=0) - _T * (least.sum() + _RESERVE))
        value = float(_STEP * (np.exp(-_T) - whole).sum() - shares.sum())
        return _Point(
            shares, value, whole, self.outcomes.data[:, None] * terms / factors[self.draw]
        )

    def slopes(self, point: _Point) -> tuple[Floats, Curvature]:
        """The gradient, and the negated Hessian.

        Draws bear on each other only through their means, at the few values of t that matter. The
        rest is the covariance within each draw, which lies along the diagonal.
        """
        mean, weight = self.pays @ point.parts, _STEP * _T * point.whole
        bending = weight * _T
        matters = bending > _NEGLIGIBLE * bending.max()
        common = (mean[:, matters] * np.sqrt(bending[matters])).T
        within = (self.pays * (point.parts @ (bending * matters))) @ self.by_outcome
        bands = np.zeros((np.bincount(self.owner).max(), len(mean)))
        for below, band in enumerate(bands):
            end = len(band) - below
            means = (common[:, below:] * common[:, :end]).sum(axis=0)
            band[:end] = within.diagonal(below) - means * (self.owner[below:] == self.owner[:end])
        bands[0] += _DAMPING * (within.diagonal() + bending.sum())
        return mean @ weight - 1, Curvature(bands, common)


def _growth(
    match: Ints, selection: Ints, line: Floats, lay: Bools, probability: Floats, odds: Floats
) -> _Growth:
    from scipy.sparse import csr_array

    def blocks(parts: list[Floats]) -> Any:
        """A matrix with blocks down its diagonal, from stacks of blocks of one shape."""
        heights, widths = np.repeat([p.shape[1:] for p in parts], list(map(len, parts)), axis=0).T
        sizes, lefts = widths.repeat(heights), (widths.cumsum() - widths).repeat(heights)
        starts = np.append(0, sizes.cumsum())
        columns = np.arange(starts[-1]) - (starts[:-1] - lefts).repeat(sizes)
        return csr_array((np.concatenate([p.ravel() for p in parts]), columns, starts))

    happens = np.where(lay, 1 - probability, probability)
    groups = list(scenarios(match, selection, line, happens, sweeps=200))
    sign = np.where(lay, -1, 1)
    pays = [1 + payout(sign[g.legs, None] * g.shares.T, odds[g.legs, None]) for g in groups]
    # The cash is one more share, on a draw of its own that always pays.
    cash = np.ones((1, 1, 1))
    paid, outcomes = blocks([*pays, cash]), blocks([*(g.chances[:, None] for g in groups), cash])
    draw = np.repeat(np.arange(outcomes.shape[0]), np.diff(outcomes.indptr))
    bets = np.concatenate([group.legs.ravel() for group in groups])
    return _Growth(bets, paid, paid.T.tocsr(), outcomes, draw, draw[paid.indices[paid.indptr[:-1]]])


def _maximum(growth: _Growth, start: Floats) -> Floats:
    """The best shares, by Newton's method."""
    point = growth.at(start)
    for _ in range(50):
        gradient, curvature = growth.slopes(point)
        step = curvature.step(point.shares, gradient)
        if gradient @ step < 1e-12:
            break
        while (better := growth.at(point.shares + step)).value < point.value - 1e-13:
            step /= 2
        point = better
    return point.shares


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401 - brings a pool of its own
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def joint_kelly(
    match: Ints, selection: Ints, line: Floats, lay: Bools, probability: Floats, odds: Floats
) -> Floats:
    """The share of the bank to risk on each bet, which wins with `probability` and then returns
    `odds`. The bets on one match share its score.
    """
    stakes = kelly(probability, odds)
    if not stakes.any():
        return stakes
    growth = _growth(match, selection, line, lay, probability, odds)
    alone = stakes[growth.bets] / max(1, stakes.sum() / 0.9)
    # The matrices are small, and on a busy machine threads spend far longer waiting for each other.
    with _thread_pools().limit(limits=1):
        best = _maximum(growth, np.append(alone, 1 - alone.sum()))
    shares = np.where(best < 1e-7, 0, best)
    stakes[growth.bets] = shares[:-1] / (shares.sum() + _RESERVE)
    return stakes
