"""Probabilities that are safe to stake on: a model's score, weighed against the market's price."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from backtester.market.arrays import Floats

_CERTAINTY = 1e-4  # a model that claims more than this is taken to claim this much
_RIDGE = 1.0


def log_odds(probability: Floats) -> Floats:
    probability = np.clip(probability, _CERTAINTY, 1 - _CERTAINTY)
    return np.log(probability / (1 - probability))


@dataclass(frozen=True, eq=False)
class Calibration:
    """A logistic regression of an event on a score and on the market's log-odds of that event.

    A light ridge pulls it towards the market's own probability, so little evidence moves it little.
    """

    weights: Floats

    @classmethod
    def fit(cls, score: Floats, market: Floats, happened: Floats) -> Calibration:
        offset = log_odds(market)
        inputs = np.column_stack([np.ones(len(score)), score, offset])
        weights, ridge = np.zeros(3), _RIDGE * np.eye(3)
        for _ in range(25):
            chance = 0.5 + 0.5 * np.tanh((offset + inputs @ weights) / 2)
            curvature = inputs.T @ (inputs * (chance * (1 - chance))[:, None]) + ridge
            step = np.linalg.solve(curvature, inputs.T @ (happened - chance) - _RIDGE * weights)
            weights += step / max(1, np.abs(step).max())
            if np.abs(step).max() < 1e-9:
                break
        return cls(weights)

    def probability(self, score: Floats, market: Floats) -> Floats:
        base, by_score, by_market = self.weights
        logit = base + by_score * score + (1 + by_market) * log_odds(market)
        return np.asarray(0.5 + 0.5 * np.tanh(logit / 2))
