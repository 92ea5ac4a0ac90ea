"""Newton steps that keep shares from going negative, in time linear in the number of shares."""

from dataclasses import dataclass

import numpy as np

from backtester.market.arrays import Bools, Floats

_TOLERANCE = 1e-10
_PATIENCE, _MOST_PIVOTS = 20, 500


@dataclass(frozen=True, eq=False)
class Curvature:
    """A positive definite matrix: a narrow banded one, plus commonᵀ·common. It is never formed."""

    bands: Floats  # row d is the diagonal d places below the main one, padded at its end
    common: Floats  # a few rows

    def times(self, vector: Floats) -> Floats:
        from scipy.linalg.blas import dsbmv

        banded = dsbmv(len(self.bands) - 1, 1, self.bands, vector, lower=True)
        return np.asarray(banded + (self.common @ vector) @ self.common)

    def solve(self, target: Floats, free: Bools) -> Floats:
        """Within the free rows and columns, by Woodbury's identity. The others get 0."""
        from scipy.linalg import solveh_banded

        bands, common = self.bands * free, self.common * free
        for below in range(1, len(bands)):
            bands[below, :-below] *= free[below:]
        bands[0] += ~free
        sides = np.vstack([target * free, common]).T
        solved = solveh_banded(bands, sides, lower=True, check_finite=False)
        shared = common @ solved
        coupling = np.linalg.solve(np.eye(len(common)) + shared[:, 1:], shared[:, 0])
        return np.asarray(solved[:, 0] - solved[:, 1:] @ coupling)

    def step(self, shares: Floats, gradient: Floats) -> Floats:
        """The step that gains most by this curvature, by block pivoting (Júdice and Pires).

        All the shares that are wrongly free, or wrongly held at 0, change sides at once. If that
        stops reducing their number, only the last does, which cannot cycle.
        """
        free = (shares > 0) | (gradient > 0)
        fewest, tries = len(shares) + 1, 0
        for _ in range(_MOST_PIVOTS):
            step = -shares * ~free
            step += self.solve(gradient - self.times(step), free)
            wrong = np.where(free, shares + step, self.times(step) - gradient) < -_TOLERANCE
            if not (count := int(wrong.sum())):
                break
            fewest, tries = (count, 0) if count < fewest else (fewest, tries + 1)
            free[np.flatnonzero(wrong)[0 if tries <= _PATIENCE else -1 :]] ^= True
        return np.maximum(step, -shares)
