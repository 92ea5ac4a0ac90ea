"""The support vector machine of Tsakonas et al."""

from collections.abc import Sequence
from typing import Any

from backtester.engine.features import Listed
from backtester.errors import BacktestError
from backtester.features.paper import SVM_FEATURES
from backtester.market.arrays import Floats, Ints
from backtester.strategies.models.goal_difference import GoalDifference
from backtester.strategies.models.history import Past
from backtester.strategies.models.model import ModelStrategy
from backtester.strategies.models.restrictions import without_parameters


@without_parameters("line", "markets")
class Svm(ModelStrategy):
    """Backs the double chance of the side that a support vector machine favours (Tsakonas et al.).

    It estimates the goal difference: zero or more means that the guest will not win.
    """

    features: Sequence[Listed] = SVM_FEATURES
    pooled: bool = False
    missing: Sequence[str] = ()  # extra columns that count the players missing
    target: str = "double-chance"
    kernel: str = "linear"  # linear, rbf, poly or sigmoid
    capacity: float = 1000  # the paper's C, which is divided by the number of training matches
    epsilon: float = 0.01
    classifier: bool = False  # learn ±1 from the matches that had a winner, not the goal difference

    def on_start(self) -> None:
        self._goal_difference = GoalDifference(self, self.missing)
        self.features = self._goal_difference.features

    def learn(self, inputs: Floats, lead: Floats) -> Any:
        from backtester.learning.support_vectors import (
            SupportVectorClassifier,
            SupportVectorRegressor,
        )

        if not self.classifier:
            regressor = SupportVectorRegressor(self.kernel, self.capacity, self.epsilon)
            return regressor.fit(inputs, lead)
        if self.target != "double-chance":
            raise BacktestError("The ±1 classifier answers only target=double-chance.")
        if not lead.min() < 0 < lead.max():
            return None
        decided = lead != 0  # a draw makes both answers true
        classifier = SupportVectorClassifier(self.kernel, self.capacity)
        return classifier.fit(inputs[decided], lead[decided] > 0)

    def fit(self, past: Past) -> Any:
        return self._goal_difference.fit(self.learn, past)

    def predict(self, model: Any, features: Floats, odds: Floats) -> tuple[Ints, Floats]:
        return self._goal_difference.predict(model, features, self.question)
