"""Kelly for a whole slate: the stakes that maximise expected log wealth together.

Since log w = ∫ (exp(−t) − exp(−tw)) dt/t, and exp(−tw) is a product over independent matches, the
expectation and its derivatives need one integral, not a sum over every combination of results.
"""

from dataclasses import dataclass

import numpy as np

from backtester.market.arrays import Bools, Floats, Ints, firsts
from backtester.market.money import kelly
from backtester.market.scenarios import scenarios
from backtester.market.settlement import payout

_STEP = 0.4
_T = np.exp(np.arange(-22, 16, _STEP))[:, None]  # the trapezium rule in log t
_RESERVE = 1e-5  # always kept back, so that wealth stays within the integral's range


@dataclass(frozen=True, eq=False)
class _Growth:
    """E[log wealth] − the sum of the shares, whose maximum has shares that sum to one."""

    pays: Floats  # a row for each outcome of each draw, a column for each share
    chance: Floats
    draw: Ints
    starts: Ints  # each draw's first row

    def transform(self, shares: Floats) -> tuple[Floats, Floats]:
        """E[exp(−t·wealth)], and each outcome's part in its draw's factor of that."""
        paid = self.pays @ shares
        least = np.minimum.reduceat(paid, self.starts)
        terms = self.chance * np.exp(-_T * (paid - least[self.draw]))
        factors = np.add.reduceat(terms, self.starts, axis=1)
        whole = np.exp(-_T * (least.sum() + _RESERVE)) * factors.prod(axis=1, keepdims=True)
        return whole, terms / factors[:, self.draw]

    def value(self, shares: Floats) -> float:
        return float(_STEP * (np.exp(-_T) - self.transform(shares)[0]).sum() - shares.sum())

    def slopes(self, shares: Floats) -> tuple[Floats, Floats]:
        """The gradient, and the negated Hessian."""
        whole, parts = self.transform(shares)
        mean, weight = parts @ self.pays, _STEP * _T * whole
        owner = self.draw[self.pays.argmax(axis=0)]
        within = self.pays.T @ ((weight * _T * parts).sum(axis=0)[:, None] * self.pays)
        across = (mean.T @ (weight * _T * mean)) * (owner[:, None] != owner)
        return (weight * mean).sum(axis=0) - 1, within + across


def _growth(
    match: Ints, selection: Ints, line: Floats, lay: Bools, probability: Floats, odds: Floats
) -> _Growth:
    pays, chances = [], []
    happens = np.where(lay, 1 - probability, probability)
    for alike in scenarios(match, selection, line, happens, sweeps=200):
        for legs, chance in zip(alike.legs, alike.chances, strict=True):
            paid = np.zeros((len(chance), len(odds) + 1))
            paid[:, legs] = 1 + payout(np.where(lay[legs], -alike.shares, alike.shares), odds[legs])
            pays.append(paid)
            chances.append(chance)
    # The cash that is not staked is one more share, on a draw of its own that always pays.
    pays.append(np.eye(1, len(odds) + 1, len(odds)))
    chances.append(np.ones(1))
    draw = np.repeat(np.arange(len(chances)), list(map(len, chances)))
    return _Growth(np.concatenate(pays), np.concatenate(chances), draw, firsts(draw))


def joint_kelly(
    match: Ints, selection: Ints, line: Floats, lay: Bools, probability: Floats, odds: Floats
) -> Floats:
    """The share of the bank to risk on each bet, which wins with `probability` and then returns
    `odds`. The bets on one match share its score.
    """
    from scipy.linalg import solve_triangular
    from scipy.optimize import nnls

    alone = kelly(probability, odds)
    if not alone.any():
        return alone
    growth = _growth(match, selection, line, lay, probability, odds)
    alone /= max(1, alone.sum() / 0.9)
    shares = np.append(alone, 1 - alone.sum())
    value = growth.value(shares)
    for _ in range(50):
        # Newton's method, each step being least squares over shares that are not negative.
        gradient, curvature = growth.slopes(shares)
        curvature += np.diag(1e-9 * curvature.diagonal() + 1e-12)
        root = np.linalg.cholesky(curvature)
        target = root.T @ shares + solve_triangular(root, gradient, lower=True)
        step = nnls(root.T, target, maxiter=100 * len(shares))[0] - shares
        if gradient @ step < 1e-12:
            break
        while (better := growth.value(shares + step)) < value - 1e-13:
            step /= 2
        shares, value = shares + step, better
    shares[shares < 1e-7] = 0
    return np.asarray(shares[:-1] / (shares.sum() + _RESERVE))
