"""An ordered logit for three classes, whose middle class has a width that varies.

P(first) = σ(lean − width) and P(last) = σ(−lean − width). The lean is linear in one set of inputs,
and the logarithm of the width in another. Any three probabilities have exactly one such form.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from backtester.learning.arrays import Floats

_GREATEST_LEAN, _GREATEST_LOG_WIDTH = 8.0, 2.0  # these keep every probability above zero
_INFORMATION = 0.3  # what one row tells about the lean, and roughly about the width
_CLOSE_ENOUGH = 1e-4  # a last step, in log-odds; the error left is a small part of it
_BLOCK = 10_000  # rows at a time, so that the working arrays stay small


def lean_and_width(first: Floats, last: Floats) -> tuple[Floats, Floats]:
    """The lean, and the logarithm of the width, at which the outer classes have these chances."""
    up, down = np.log(first / (1 - first)), np.log(last / (1 - last))
    return (up - down) / 2, np.log(np.maximum(-(up + down) / 2, 1e-6))


class Inputs(NamedTuple):
    """A row for each case. NaN counts as zero."""

    lean: Floats
    width: Floats


def _sums(inputs: Inputs, weights: Floats) -> tuple[Floats, Floats]:
    split = inputs.lean.shape[1]
    # Summed column by column, so that a row's last digits do not depend on the other rows.
    lean, log_width = (
        sum(map(np.multiply, columns.T, part), np.zeros(len(columns)))
        for columns, part in zip(inputs, (weights[:split], weights[split:]), strict=True)
    )
    return lean, log_width


def _outer(inputs: Inputs, weights: Floats) -> tuple[Floats, Floats, Floats]:
    lean, log_width = _sums(inputs, weights)
    lean = np.clip(lean, -_GREATEST_LEAN, _GREATEST_LEAN)
    width = np.exp(np.clip(log_width, -2 * _GREATEST_LOG_WIDTH, _GREATEST_LOG_WIDTH))
    return 1 / (1 + np.exp(width - lean)), 1 / (1 + np.exp(width + lean)), width


def _slopes(inputs: Inputs, weights: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The gradient of the log-likelihood, and the information."""
    first, last, width = _outer(inputs, weights)
    chances = np.array([first, 1 - first - last, last])
    up, down = first * (1 - first), last * (1 - last)
    # How each class's chance moves with the lean, and with the logarithm of the width.
    moves = np.array([up, down - up, -down]), width * np.array([-up, up + down, -down])
    scores = [move / chances for move in moves]
    gradient = [(scores[n] * shares.T).sum(axis=0) @ inputs[n] for n in (0, 1)]
    of_lean, of_both, of_width = (
        (inputs[one].T * (scores[one] * moves[other]).sum(axis=0)) @ inputs[other]
        for one, other in ((0, 0), (1, 0), (1, 1))
    )
    return np.concatenate(gradient), np.block([[of_lean, of_both.T], [of_both, of_width]])


def _filled(inputs: Inputs) -> Inputs:
    if all(np.isfinite(part).all() for part in inputs):
        return inputs
    return Inputs(*(np.where(np.isfinite(part), part, 0.0) for part in inputs))


def _blocks(inputs: Inputs, shares: Floats) -> Iterator[tuple[Inputs, Floats]]:
    for start in range(0, len(shares), _BLOCK):
        rows = slice(start, start + _BLOCK)
        yield Inputs(inputs.lean[rows], inputs.width[rows]), shares[rows]


@dataclass(frozen=True, eq=False)
class OrderedLogit:
    weights: Floats  # the lean's, then the width's

    def sums(self, inputs: Inputs) -> tuple[Floats, Floats]:
        """The lean, and the logarithm of the width."""
        return _sums(_filled(inputs), self.weights)

    def probabilities(self, inputs: Inputs) -> Floats:
        first, last, _ = _outer(_filled(inputs), self.weights)
        return np.column_stack([first, 1 - first - last, last])

    def refined(self, inputs: Inputs, shares: Floats, worth: Floats | float) -> OrderedLogit:
        """The best fit to new rows, given that the present weights are worth `worth` rows.

        `shares` has a column for each class: ones and zeros, or probabilities.
        """
        inputs = _filled(inputs)
        size = np.concatenate([np.vecdot(part.T, part.T) / len(part) for part in inputs])
        ridge = worth * _INFORMATION * np.where(size > 0, size, 1)
        weights = self.weights.copy()
        for _ in range(50):  # Fisher scoring
            slopes = (_slopes(part, weights, its) for part, its in _blocks(inputs, shares))
            gradient, information = (np.sum(each, axis=0) for each in zip(*slopes, strict=True))
            pull = gradient - ridge * (weights - self.weights)
            step = np.linalg.solve(information + np.diag(ridge), pull)
            moved = np.abs(step * np.sqrt(size)).max()
            weights += step / max(1, 2 * moved)
            if moved < _CLOSE_ENOUGH:
                break
        return OrderedLogit(weights)
