"""The cost-sensitive model, with a feature from the genetic algorithm of Talattinis et al."""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING

from backtester.errors import BacktestError
from backtester.learning.expressions import to_texts
from backtester.learning.genetic import Evolution, Individual, evolve
from backtester.strategies.builtin.cost_sensitive import CostSensitive
from backtester.strategies.models.history import Past

if TYPE_CHECKING:
    from backtester.strategies.models.fitness import Goal


class Genetic(CostSensitive):
    """The cost-sensitive model with one more feature, evolved on the past again each season."""

    population: int = 100
    generations: int = 50
    expressions: int = 1  # how many features to evolve
    crossover: float = 0.9
    mutation: float = 0.1
    fitness: str = "sharpe"  # sharpe, for √K·Sharpe, or accuracy
    fitness_stake: str = "unit-kelly"  # or fixed
    validation: float = 0.3  # the latest share of the past, on which formulas are judged
    sample: int = 20_000  # the most matches to evolve on: the latest. The model learns from all.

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
        super().on_start()
        self._evolution, self._goal = self.search()

    def formulas(self, past: Past) -> Individual:
        from backtester.strategies.models.fitness import BettingFitness, Sample

        sample, first = Sample(past.features, past.odds, past.lead), past.upcoming
        fitness = BettingFitness(self.design(), self._goal, sample.take(slice(-self.sample, None)))
        evolved = evolve(fitness, len(past.names), self._evolution, f"{self.seed}/{first.season}")
        best = evolved.best if evolved.fitness > -inf else ()
        self.note_model(past, to_texts(best, past.names) or "no formula bet enough")
        return best
