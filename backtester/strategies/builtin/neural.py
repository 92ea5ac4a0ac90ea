"""A reconstruction of the neural network that Tsakonas et al. compare with, but do not describe."""

from typing import Any

from backtester.strategies.models.goal_difference import GoalDifferenceModel


class Neural(GoalDifferenceModel):
    """Backs the result that a small network expects (our reconstruction, after Tsakonas et al.)."""

    hidden: int = 5  # tanh units, in one layer
    patience: int = 20  # passes without progress on held-out matches, before training stops

    def learner(self) -> Any:
        from backtester.learning.neural import NeuralRegressor

        return NeuralRegressor(self.hidden, self.patience, self.seed)
