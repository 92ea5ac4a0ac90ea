"""The cost-sensitive model, with a feature from the genetic algorithm of Talattinis et al."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf
from typing import TYPE_CHECKING

from backtester.engine.bets import Bet
from backtester.errors import BacktestError
from backtester.learning.expressions import to_texts
from backtester.learning.genetic import Evolution, Individual, evolve
from backtester.market.fixtures import Fixture
from backtester.strategies.builtin.cost_sensitive import CostSensitive
from backtester.strategies.history import Past

if TYPE_CHECKING:
    from backtester.strategies.fitness import Goal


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

    def search(self) -> tuple[Evolution, Goal]:
        from backtester.strategies.fitness import Goal

        if self.formula:
            raise BacktestError("ga evolves its formula. Give a fixed one to cost-sensitive.")
        breeding = (self.population, self.generations, self.expressions)
        evolution = Evolution(*breeding, self.crossover, self.mutation)
        return evolution, Goal(self.fitness, self.fitness_stake, self.validation)

    def on_start(self) -> None:
        super().on_start()
        self._evolution, self._goal = self.search()
        self._unreported: dict[str, str] = {}

    def formulas(self, past: Past) -> Individual:
        from backtester.strategies.fitness import BettingFitness, Sample

        sample, first = Sample(past.features, past.odds, past.lead), past.upcoming
        fitness = BettingFitness(self.design(), self._goal, sample)
        evolved = evolve(fitness, len(past.names), self._evolution, f"{self.seed}/{first.season}")
        best = evolved.best if evolved.fitness > -inf else ()
        text = to_texts(best, past.names)
        when = first.season if self.refit == "season" else first.date
        league = self._league(first)
        self._unreported[league] = f"{league} {when}: {text or 'no formula bet enough'}".strip()
        return best

    def on_fixture(self, fixture: Fixture) -> Iterator[Bet]:
        # Only fixtures of the scored seasons come here, so only their formulas are reported.
        if formula := self._unreported.pop(self._league(fixture), None):
            self.note(formula)
        return super().on_fixture(fixture)

    def _league(self, fixture: Fixture) -> str:
        return "" if self.pooled else fixture.league
