"""What the four models of Tsakonas et al. share: their inputs, and what they estimate."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from backtester.errors import BacktestError
from backtester.features.paper import SVM_FEATURES
from backtester.market.arrays import Floats, Ints
from backtester.strategies.models.history import Past
from backtester.strategies.models.result_model import ResultModel


class GoalDifferenceModel(ResultModel):
    """Estimates the goal difference from form, rank, venue and past meetings, league by league.

    What it learns has home advantage in it. On neutral ground it takes the mean of its two
    estimates, with each side as the host.
    """

    features = SVM_FEATURES
    pooled: bool = False
    # Extra columns that count players missing: the host's and the guest's, or their difference.
    missing: Sequence[str] = ()

    def learner(self) -> Any:
        """The unfitted model, with a method `estimate` as in `learning.scaled`."""
        raise NotImplementedError

    def learn(self, inputs: Floats, lead: Floats) -> Any:
        """The fitted model, or None if these matches cannot teach it."""
        return self.learner().fit(inputs, lead)

    def on_start(self) -> None:
        columns = [self.missing] if isinstance(self.missing, str) else list(self.missing)
        if len(columns) > 2 or len({*columns} - {*self.features}) < len(columns):
            raise BacktestError(
                "missing names one extra column, or the host's and the guest's, like "
                "missing=home_missing+away_missing. None may be among the features as well."
            )
        if self.estimator is not None:
            raise BacktestError("It brings its own estimator. For yours, subclass ModelStrategy.")
        self._paired, self._sided = len(columns) == 2, {*columns, *SVM_FEATURES}
        listed = [self.features] if isinstance(self.features, str) else self.features
        self.features = (*columns, *(each for each in listed if each != "neutral"), "neutral")

    def inputs(self, features: Floats) -> Floats:
        """The model's inputs, in which two counts of players missing become their difference."""
        if not self._paired:
            return features[:, :-1]
        return np.column_stack([features[:, 0] - features[:, 1], features[:, 2:-1]])

    def input_names(self, names: Sequence[str]) -> Sequence[str]:
        return ("missing_gap", *names[2:-1]) if self._paired else names[:-1]

    def fit(self, past: Past) -> Any:
        names = self.input_names(past.names)
        self._swapped = [
            -1 if name.endswith("_gap") or name in self._sided else 1 for name in names
        ]
        hosted = past.features[:, -1] == 0
        used = hosted | (hosted.mean() < 0.5)  # a tournament has too few others to learn from
        return self.learn(self.inputs(past.features[used]), past.lead[used])

    def predict(self, model: Any, features: Floats, odds: Floats) -> tuple[Ints, Floats]:
        inputs, neutral = self.inputs(features), features[:, -1] == 1
        lead = np.array(model.estimate(inputs), float)
        if neutral.any():
            lead[neutral] = (lead[neutral] - model.estimate(inputs[neutral] * self._swapped)) / 2
        return self.question.labels(lead), lead
