"""An ordered logit for three classes, whose middle class has a width that varies.

P(first) = σ(lean − width) and P(last) = σ(−lean − width). The lean is linear in one set of inputs,
and the logarithm of the width in another. Any three probabilities have exactly one such form.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import log
from typing import NamedTuple

import numpy as np

from backtester.learning.arrays import Floats

_GREATEST_LEAN, _GREATEST_LOG_WIDTH = 8.0, 2.0  # these keep every probability above zero
_INFORMATION = 0.3  # what one row tells about the lean, and roughly about the width


def lean_and_width(first: float, last: float) -> tuple[float, float]:
    """The lean, and the logarithm of the width, at which the outer classes have these chances."""
    up, down = log(first / (1 - first)), log(last / (1 - last))
    return (up - down) / 2, log(max(-(up + down) / 2, 1e-6))


class Inputs(NamedTuple):
    """A row for each case. NaN counts as zero."""

    lean: Floats
    width: Floats


def _outer(inputs: Inputs, weights: Floats) -> tuple[Floats, Floats, Floats]:
    split = inputs.lean.shape[1]
    # Summed column by column, so that a row's last digits do not depend on the other rows.
    lean, log_width = (
        sum(map(np.multiply, columns.T, part), np.zeros(len(columns)))
        for columns, part in zip(inputs, (weights[:split], weights[split:]), strict=True)
    )
    lean = np.clip(lean, -_GREATEST_LEAN, _GREATEST_LEAN)
    width = np.exp(np.clip(log_width, -2 * _GREATEST_LOG_WIDTH, _GREATEST_LOG_WIDTH))
    return 1 / (1 + np.exp(width - lean)), 1 / (1 + np.exp(width + lean)), width


def _filled(inputs: Inputs) -> Inputs:
    return Inputs(*(np.where(np.isfinite(part), part, 0.0) for part in inputs))


@dataclass(frozen=True, eq=False)
class OrderedLogit:
    weights: Floats  # the lean's, then the width's

    def probabilities(self, inputs: Inputs) -> Floats:
        first, last, _ = _outer(_filled(inputs), self.weights)
        return np.column_stack([first, 1 - first - last, last])

    def refined(self, inputs: Inputs, shares: Floats, worth: float) -> OrderedLogit:
        """The best fit to new rows, given that the present weights are worth `worth` rows.

        `shares` has a column for each class: ones and zeros, or probabilities.
        """
        inputs = _filled(inputs)
        size = np.concatenate([np.mean(part * part, axis=0) for part in inputs])
        ridge = worth * _INFORMATION * np.where(size > 0, size, 1)
        weights = self.weights.copy()
        for _ in range(50):  # Fisher scoring
            first, last, width = _outer(inputs, weights)
            narrower = -width[:, None] * inputs.width
            up = (first * (1 - first))[:, None] * np.hstack([inputs.lean, narrower])
            down = (last * (1 - last))[:, None] * np.hstack([-inputs.lean, narrower])
            slopes = np.concatenate([up, -up - down, down])
            chances = np.concatenate([first, 1 - first - last, last])
            scores = slopes / chances[:, None]
            gradient = np.einsum("ij,i", scores, shares.T.ravel())
            information = np.einsum("ij,ik", scores, slopes) + np.diag(ridge)
            step = np.linalg.solve(information, gradient - ridge * (weights - self.weights))
            moved = np.abs(step * np.sqrt(size)).max()
            weights += step / max(1, 2 * moved)
            if moved < 1e-6:
                break
        return OrderedLogit(weights)
