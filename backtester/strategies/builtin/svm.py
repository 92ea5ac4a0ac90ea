"""The support vector machine of Tsakonas et al."""

from typing import Any

from backtester.errors import BacktestError
from backtester.market.arrays import Floats
from backtester.strategies.models.goal_difference import GoalDifferenceModel


class Svm(GoalDifferenceModel):
    """Backs the double chance of the side that a support vector machine favours (Tsakonas et al.).

    It estimates the goal difference: zero or more means that the guest will not win.
    """

    target: str = "double-chance"
    kernel: str = "linear"  # linear, rbf, poly or sigmoid
    capacity: float = 1000  # the paper's C, which is divided by the number of training matches
    epsilon: float = 0.01
    classifier: bool = False  # learn ±1 from the matches that had a winner, not the goal difference

    def learner(self) -> Any:
        from backtester.learning import support_vectors

        if not self.classifier:
            return support_vectors.SupportVectorRegressor(self.kernel, self.capacity, self.epsilon)
        if self.target != "double-chance":
            raise BacktestError("The ±1 classifier answers only target=double-chance.")
        return support_vectors.SupportVectorClassifier(self.kernel, self.capacity)

    def learn(self, inputs: Floats, lead: Floats) -> Any:
        if not self.classifier:
            return super().learn(inputs, lead)
        learner, decided = self.learner(), lead != 0  # a draw makes both answers true
        both = lead.min() < 0 < lead.max()
        return learner.fit(inputs[decided], lead[decided] > 0) if both else None
