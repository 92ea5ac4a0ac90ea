"""A reconstruction of the genetic programming that Tsakonas et al. compare with."""

from typing import Any

from backtester.strategies.models.goal_difference import GoalDifferenceModel
from backtester.strategies.models.history import Past


class GeneticProgram(GoalDifferenceModel):
    """Backs the result that a bred formula expects (our reconstruction, after Tsakonas et al.)."""

    population: int = 100
    generations: int = 50
    expressions: int = 1  # how many are added up

    def learner(self) -> Any:
        from backtester.learning.symbolic import SymbolicRegressor

        return SymbolicRegressor(self.population, self.generations, self.expressions, self.seed)

    def fit(self, past: Past) -> Any:
        model = super().fit(past)
        self.note_model(past, model.formula(self.input_names(past.names)))
        return model
