"""A reconstruction of the genetic programming that Tsakonas et al. compare with."""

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
class GeneticProgram(ModelStrategy):
    """Backs the result that a bred formula expects (our reconstruction, after Tsakonas et al.)."""

    features: Sequence[Listed] = SVM_FEATURES
    pooled: bool = False
    missing: Sequence[str] = ()  # extra columns that count the players missing
    population: int = 100
    generations: int = 50
    expressions: int = 1  # how many are added up

    def on_start(self) -> None:
        self._goal_difference = GoalDifference(self, self.missing)
        self.features = self._goal_difference.features

    def learn(self, inputs: Floats, lead: Floats) -> Any:
        from backtester.learning.symbolic import SymbolicRegressor

        model = SymbolicRegressor(self.population, self.generations, self.expressions, self.seed)
        return model.fit(inputs, lead)

    def fit(self, past: Past) -> Any:
        model = self._goal_difference.fit(self.learn, past)
        self.note_model(past, model.formula(self._goal_difference.input_names(past.names)))
        return model

    def predict(self, model: Any, features: Floats, odds: Floats) -> tuple[Ints, Floats]:
        return self._goal_difference.predict(model, features, self.question)
