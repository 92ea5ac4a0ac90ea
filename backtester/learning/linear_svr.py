"""Linear ε-regression by an interior-point method, whose time grows only as the rows do."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from backtester.learning.arrays import Floats

_GAP = 1e-9  # between the primal and dual objectives, for each row and unit of C
_MOST_STEPS = 60


@dataclass
class LinearSvr:
    """The problem of scikit-learn's `SVR(kernel="linear")`, with the same names for its solution.

    Each of Mehrotra's predictor-corrector steps solves one system of the size of the weights.
    """

    C: float
    epsilon: float
    kernel = "linear"

    def fit(self, X: Floats, y: Floats) -> Self:
        rows, columns = X.shape
        # Each row gives two constraints, one for each edge of the tube.
        inputs = np.array([*X.T, np.ones(rows)])
        edges, offset = np.hstack([inputs, -inputs]), np.append(-y, y) + self.epsilon
        ridge = np.diag(np.append(np.full(columns, 1 / self.C), 0))
        weights = np.zeros(columns + 1)
        # Each constraint's coefficient as a share of C, and what is left of C; and their duals.
        shares = np.full((2, 2 * rows), 0.5)
        duals = np.array([offset, -offset]).clip(0) + 0.1
        for _ in range(_MOST_STEPS):
            if (gap := np.vdot(shares, duals) / shares.size) < _GAP:
                break
            inverse = 1 / shares
            rates = duals * inverse
            ease = 1 / (rates[0] + rates[1])
            system = np.linalg.inv(ridge + (edges * ease) @ edges.T)
            unmet, pull = edges @ shares[0] - ridge @ weights, -(weights @ edges + offset)
            aim: Floats = np.zeros((2, 1))
            for predicting in (True, False):
                push = pull + aim[0] - aim[1]
                step = system @ (unmet + edges @ (push * ease))
                moved = (push - step @ edges) * ease * np.array([[1], [-1]])
                dual_moved = aim - duals - rates * moved
                overshoot = -min((moved * inverse).min(), (dual_moved / duals).min())
                size = 1 / max(1, overshoot / 0.995)
                if predicting:
                    reached = np.vdot(shares + size * moved, duals + size * dual_moved)
                    centre = gap * (reached / shares.size / gap) ** 3
                    aim = (centre - moved * dual_moved) * inverse
            weights += size * step
            shares += size * moved
            duals += size * dual_moved
        alphas = (shares[0, :rows] - shares[0, rows:]).round(5)  # none quite reaches a bound
        self.coef_, self.intercept_ = weights[None, :-1], weights[-1:]
        self.dual_coef_ = self.C * alphas[None, alphas != 0]
        return self
