"""A reconstruction of the neural network that Tsakonas et al. compare with, but do not describe."""

from collections.abc import Sequence
from typing import Any

from backtester.engine.features import Listed
from backtester.features.paper import SVM_FEATURES
from backtester.market.arrays import Floats, Ints
from backtester.strategies.models.goal_difference import GoalDifference
from backtester.strategies.models.history import Past
from backtester.strategies.models.model import ModelStrategy
from backtester.strategies.models.restrictions import without_parameters


@without_parameters("line", "markets")
class Neural(ModelStrategy):
    """Backs the result that a small network expects (our reconstruction, after Tsakonas et al.)."""

    features: Sequence[Listed] = SVM_FEATURES
    pooled: bool = False
    missing: Sequence[str] = ()  # extra columns that count the players missing
    hidden: int = 5  # tanh units, in one layer
    patience: int = 20  # passes without progress on held-out matches, before training stops

    def on_start(self) -> None:
        self._goal_difference = GoalDifference(self, self.missing)
        self.features = self._goal_difference.features

    def learn(self, inputs: Floats, lead: Floats) -> Any:
        from backtester.learning.neural import NeuralRegressor

        return NeuralRegressor(self.hidden, self.patience, self.seed).fit(inputs, lead)

    def fit(self, past: Past) -> Any:
        return self._goal_difference.fit(self.learn, past)

    def predict(self, model: Any, features: Floats, odds: Floats) -> tuple[Ints, Floats]:
        return self._goal_difference.predict(model, features, self.question)
