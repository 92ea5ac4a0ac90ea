"""A reconstruction of the fuzzy model that Tsakonas et al. compare with, but do not describe."""

from typing import Any

from backtester.strategies.models.goal_difference import GoalDifferenceModel


class Fuzzy(GoalDifferenceModel):
    """Backs the result that fuzzy rules expect (our reconstruction, after Tsakonas et al.)."""

    rules: int = 16

    def learner(self) -> Any:
        from backtester.learning.fuzzy import MamdaniRegressor

        return MamdaniRegressor(self.rules, self.seed)
