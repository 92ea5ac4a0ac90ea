"""The cost-sensitive model, with a feature from the genetic algorithm of Talattinis et al."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from typing import TYPE_CHECKING, Any

from backtester.errors import BacktestError
from backtester.learning.expressions import to_texts
from backtester.learning.genetic import Evolution, Individual, evolve
from backtester.market.arrays import Array, Floats
from backtester.strategies.builtin.cost_sensitive import CostSensitive
from backtester.strategies.models.history import Past
from backtester.strategies.models.model import ModelStrategy
from backtester.strategies.models.questions import Question
from backtester.strategies.models.restrictions import without_parameters

if TYPE_CHECKING:
    from backtester.strategies.models.cost_design import CostedModel, Design
    from backtester.strategies.models.fitness import Goal


@without_parameters("line", "markets")
class Genetic(ModelStrategy):
    """The cost-sensitive model with one more feature, evolved on the past again each season."""

    # The parameters of cost-sensitive.
    features = CostSensitive.features
    target: str = CostSensitive.target
    method: str = CostSensitive.method
    learner: str = CostSensitive.learner
    costs: str | Sequence[Sequence[float]] = CostSensitive.costs
    bags: int = CostSensitive.bags
    formula: str = CostSensitive.formula

    population: int = 100
    generations: int = 50
    expressions: int = 1  # how many features to evolve
    crossover: float = 0.9
    mutation: float = 0.1
    fitness: str = "sharpe"  # sharpe, for √K·Sharpe, or accuracy
    fitness_stake: str = "unit-kelly"  # or fixed
    validation: float = 0.3  # the latest share of the past, on which formulas are judged
    sample: int = 20_000  # the most matches to evolve on: the latest. The model learns from all.

    def design(self) -> Design:
        from backtester.learning.candidates import Recipe
        from backtester.strategies.models.cost_design import Design

        learner = self.learner if self.estimator is None else self.estimator
        return Design(self.target, self.costs, Recipe(self.method, learner, self.bags))

    def search(self) -> tuple[Evolution, Goal]:
        from backtester.strategies.models.fitness import Goal

        if self.formula:
            raise BacktestError("ga evolves its formula. Give a fixed one to cost-sensitive.")
        if self.sample < 1:
            raise BacktestError(f"sample is a number of matches, like 20000, not {self.sample}.")
        breeding = (self.population, self.generations, self.expressions)
        evolution = Evolution(*breeding, self.crossover, self.mutation)
        return evolution, Goal(self.fitness, self.fitness_stake, self.validation)

    def on_start(self) -> None:
        self._question = self.design().question
        self._evolution, self._goal = self.search()

    @property
    def question(self) -> Question:
        return self._question

    def fit(self, past: Past) -> Any:
        from backtester.strategies.models.cost_design import CostedModel

        return CostedModel(self.design(), self._evolve(past), past.features, past.odds, past.lead)

    def predict(self, model: CostedModel, features: Floats, odds: Floats) -> tuple[Array, Floats]:
        return model.picks_and_probabilities(features, odds)

    def _evolve(self, past: Past) -> Individual:
        """The formulas that join the features in the next model."""
        from backtester.strategies.models.fitness import BettingFitness, Sample

        sample, first = Sample(past.features, past.odds, past.lead), past.upcoming
        fitness = BettingFitness(self.design(), self._goal, sample.take(slice(-self.sample, None)))
        evolved = evolve(fitness, len(past.names), self._evolution, f"{self.seed}/{first.season}")
        best = evolved.best if evolved.fitness > -inf else ()
        self.note_model(past, to_texts(best, past.names) or "no formula bet enough")
        return best
