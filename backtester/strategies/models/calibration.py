"""Probabilities that are safe to stake on: a model's score, weighed against the market's price."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from backtester.market.arrays import Array, Floats

_CERTAINTY = 1e-4  # a model that claims more than this is taken to claim this much
LEAST_TO_CALIBRATE = 200
# Priors on the weights of a constant, the score and the market's log-odds, as precisions.
_LIGHT = np.eye(3)
# Where the score is itself log-odds: the market is rarely off by more than 0.05 in level or in
# slope, and a model rarely earns more than a fifth of the say.
_CAUTIOUS = np.array([[400.0, 0, 0], [0, 425, 400], [0, 400, 400]])


def log_odds(probability: Floats) -> Floats:
    probability = np.clip(probability, _CERTAINTY, 1 - _CERTAINTY)
    return np.log(probability / (1 - probability))


@dataclass(frozen=True, eq=False)
class Calibration:
    """A logistic regression of an event on a score and on the market's log-odds of that event.

    A ridge pulls it towards the market's own probability, so little evidence moves it little.
    """

    weights: Floats

    @classmethod
    def fit(
        cls,
        score: Floats,
        market: Floats,
        happened: Array,
        cautious: bool = False,
        counts: Floats | float = 1.0,
    ) -> Calibration:
        """`cautious` asks for far more evidence, and suits a score that is in log-odds."""
        offset = log_odds(market)
        inputs = np.column_stack([np.ones(len(score)), score, offset])
        weights, ridge = np.zeros(3), _CAUTIOUS if cautious else _LIGHT
        for _ in range(25):
            chance = 0.5 + 0.5 * np.tanh((offset + inputs @ weights) / 2)
            curvature = inputs.T @ (inputs * (counts * chance * (1 - chance))[:, None]) + ridge
            slope = inputs.T @ (counts * (happened - chance)) - ridge @ weights
            step = np.linalg.solve(curvature, slope)
            weights += step / max(1, np.abs(step).max())
            if np.abs(step).max() < 1e-9:
                break
        return cls(weights)

    def probability(self, score: Floats, market: Floats) -> Floats:
        base, by_score, by_market = self.weights
        logit = base + by_score * score + (1 + by_market) * log_odds(market)
        return np.asarray(0.5 + 0.5 * np.tanh(logit / 2))
