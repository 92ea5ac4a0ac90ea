"""Probabilities that are safe to stake on: a model's score, weighed against the market's price."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from backtester.market.arrays import Array, Floats
from backtester.market.fixtures import Fixture, Result
from backtester.strategies.models.season_rows import SeasonRows

_CERTAINTY = 1e-4  # a model that claims more than this is taken to claim this much
_LEAST_TO_CALIBRATE = 200
_LEAST_NEWS = 0.01  # a refit waits for this share of new rows, so that no window is quadratic
_STANDARD_ERRORS = 0.5  # taken off every move from the market: Kelly overbets on a noisy estimate
# The share of a bank that full Kelly may lose on a model. Quarter Kelly keeps 0.8 ** 0.25, or 95%.
_FIRST_TRUST = 0.2
# Priors on the weights of a constant, the score and the market's log-odds, as precisions.
_LIGHT = np.eye(3)
# Where the score is itself log-odds: the market is rarely off by more than 0.05 in level or in
# slope, and a model rarely earns more than a fifth of the say.
_CAUTIOUS = np.array([[400.0, 0, 0], [0, 425, 400], [0, 400, 400]])


def log_odds(probability: Floats) -> Floats:
    probability = np.clip(probability, _CERTAINTY, 1 - _CERTAINTY)
    return np.log(probability / (1 - probability))


def _chance(logit: Array | float) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logit / 2))


def _inputs(score: Floats, market: Floats) -> Floats:
    return np.stack([np.ones_like(score), score, log_odds(market)], axis=-1)


@dataclass(frozen=True, eq=False)
class _Regression:
    """For each answer, a logistic regression on its score and on the market's log-odds of it.

    A ridge pulls it towards the market's own probability, so little evidence moves it little.
    """

    weights: Floats
    covariance: Floats

    @classmethod
    def fit(
        cls, score: Floats, market: Floats, happened: Floats, weight: Floats, ridge: Floats
    ) -> _Regression:
        """Each array has a row for each answer, and a column for each match."""
        inputs, weights = _inputs(score, market), np.zeros((len(score), 3, 1))
        across = inputs.transpose(0, 2, 1)
        for _ in range(25):
            chance = _chance(inputs[..., 2] + (inputs @ weights)[..., 0])
            curvature = across @ (inputs * (weight * chance * (1 - chance))[..., None]) + ridge
            slope = across @ (weight * (happened - chance))[..., None] - ridge @ weights
            step = np.linalg.solve(curvature, slope)
            weights += step / max(1, np.abs(step).max())
            if np.abs(step).max() < 1e-6:
                break
        return cls(weights[..., 0], np.linalg.inv(curvature))

    def probability(self, score: Floats, market: Floats) -> Floats:
        """The market's probability, moved by as much as survives the fit's own uncertainty."""
        inputs = _inputs(score, market)
        move = (inputs * self.weights).sum(axis=-1)
        error = np.sqrt(np.einsum("mai,aij,maj->ma", inputs, self.covariance, inputs))
        sure = np.sign(move) * np.maximum(np.abs(move) - _STANDARD_ERRORS * error, 0)
        return _chance(inputs[..., 2] + sure)


class Calibration:
    """A model's scores in one market, turned into probabilities by how its earlier ones fared.

    A regression refitted for years will sometimes find an edge that is not there. So its edges are
    also bet on paper, at full Kelly, from an account that starts with `_FIRST_TRUST` of a bank
    whose rest is never staked. Only that account's share of an edge is passed on. Kelly stakes on
    the result are the account's own, so they can lose little more than it started with, while a
    real edge compounds until the account is nearly the whole bank.
    """

    def __init__(self, window: int | None, cautious: bool, exclusive: bool = True) -> None:
        """`cautious` asks for far more evidence, and suits a score that is in log-odds.

        `exclusive` says that exactly one answer comes true.
        """
        self._window, self._exclusive = window, exclusive
        self._ridge = _CAUTIOUS if cautious else _LIGHT
        self._waiting: dict[int, Floats] = {}
        self._rows = SeasonRows()  # of score, market probability, whether it happened, and weight
        self._regression: _Regression | None = None
        self._month = (0, 0)
        self._news = 0
        self._account = math.log(_FIRST_TRUST / (1 - _FIRST_TRUST))  # against the rest, as a log

    def offer(
        self, fixtures: Sequence[Fixture], scores: Floats, market: Floats, prices: Floats
    ) -> Floats:
        """The probabilities to stake on; NaN without a quote or without enough past scores.

        Each array has a row for each fixture, and a column for each answer. `prices` is NaN for
        an answer that the strategy would not back.
        """
        self._refit(fixtures[-1])
        chances = np.full(scores.shape, np.nan)
        if self._regression:
            chances = self._regression.probability(scores, market)
            if self._exclusive:
                chances /= chances.sum(axis=1, keepdims=True)
        stakes = np.fmax((chances * prices - 1) / (prices - 1), 0)
        rows = np.stack([scores, market, stakes, prices], axis=1)
        for place in np.flatnonzero(np.isfinite(scores + market).all(axis=1)).tolist():
            self._waiting[fixtures[place].id] = rows[place]
        return self._trusted(chances, market, prices)

    def settle(self, result: Result, happened: Floats, weight: float = 1.0) -> None:
        """`happened` is 1 or 0 for each answer. `weight` is the share of a stake not returned."""
        if (row := self._waiting.pop(result.id, None)) is None:
            return
        stakes, prices = row[2:]
        if stakes.any():
            gain = weight * np.nansum(stakes * (happened * prices - 1))
            self._account += math.log(max(1 + gain, _CERTAINTY))
        row[2], row[3] = happened, weight
        self._rows.add(int(result.season[:4]), row)
        self._news += 1

    def _refit(self, fixture: Fixture) -> None:
        if (month := (fixture.date.year, fixture.date.month)) <= self._month:
            return
        self._month = month
        if self._window is not None:
            self._rows.forget(before=int(fixture.season[:4]) - self._window)
        if len(self._rows) >= _LEAST_TO_CALIBRATE and self._news >= _LEAST_NEWS * len(self._rows):
            score, market, happened, weight = self._rows.table().transpose(1, 2, 0).copy()
            self._regression = _Regression.fit(score, market, happened, weight, self._ridge)
            self._news = 0

    def _trusted(self, chances: Floats, market: Floats, prices: Floats) -> Floats:
        """Draw each fixture's chances towards the market's, until no edge exceeds its share."""
        even = np.maximum(market, 1 / prices)
        allowed = even + _chance(self._account) * (chances - even)
        kept = np.ones_like(chances)
        np.divide(allowed - market, chances - market, out=kept, where=chances > even)
        return np.asarray(market + kept.min(axis=1, keepdims=True) * (chances - market))
