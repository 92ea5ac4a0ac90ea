"""What the four models of Tsakonas et al. share: their inputs, and what they estimate."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from backtester.errors import BacktestError
from backtester.features.paper import SVM_FEATURES
from backtester.market.arrays import Floats, Ints
from backtester.strategies.models.history import Past
from backtester.strategies.models.model import ModelStrategy
from backtester.strategies.models.questions import Question
from backtester.strategies.models.restrictions import refuse_estimator, require_result_target


class GoalDifference:
    """Estimates the goal difference from form, rank, venue and past meetings.

    The estimate has home advantage in it. On neutral ground it is the mean of two estimates, with
    each side as the host.
    """

    def __init__(self, strategy: ModelStrategy, missing: Sequence[str]) -> None:
        """`missing` names the extra columns that count players missing: the host's and the
        guest's, or their difference.
        """
        columns = [missing] if isinstance(missing, str) else list(missing)
        listed = [strategy.features] if isinstance(strategy.features, str) else strategy.features
        if len(columns) > 2 or len({*columns} - {*listed}) < len(columns):
            raise BacktestError(
                "missing names one extra column, or the host's and the guest's, like "
                "missing=home_missing+away_missing. None may be among the features as well."
            )
        refuse_estimator(strategy)
        require_result_target(strategy)
        # The features that the strategy must list, in the order in which the methods read them.
        self.features = (*columns, *(each for each in listed if each != "neutral"), "neutral")
        self._two_counts = len(columns) == 2
        self._sided = {*columns, *SVM_FEATURES}  # these change sign if the sides are swapped

    def inputs(self, features: Floats) -> Floats:
        """The model's inputs, in which two counts of players missing become their difference."""
        if not self._two_counts:
            return features[:, :-1]
        return np.column_stack([features[:, 0] - features[:, 1], features[:, 2:-1]])

    def input_names(self, names: Sequence[str]) -> Sequence[str]:
        return ("missing_gap", *names[2:-1]) if self._two_counts else names[:-1]

    def fit(self, learn: Callable[[Floats, Floats], Any], past: Past) -> Any:
        """`learn` takes inputs and goal differences. It returns a model with a method `estimate`,
        as in `learning.scaled`, or None if the matches cannot teach one.
        """
        names = self.input_names(past.names)
        self._swapped = [
            -1 if name.endswith("_gap") or name in self._sided else 1 for name in names
        ]
        hosted = past.features[:, -1] == 0
        used = hosted | (hosted.mean() < 0.5)  # a tournament has too few others to learn from
        return learn(self.inputs(past.features[used]), past.lead[used])

    def predict(self, model: Any, features: Floats, question: Question) -> tuple[Ints, Floats]:
        inputs, neutral = self.inputs(features), features[:, -1] == 1
        lead = np.array(model.estimate(inputs), float)
        if neutral.any():
            lead[neutral] = (lead[neutral] - model.estimate(inputs[neutral] * self._swapped)) / 2
        return question.labels(lead), lead
