"""A reconstruction of the genetic programming that Tsakonas et al. compare with."""

from collections.abc import Iterator
from typing import Any

from backtester.engine.bets import Bet
from backtester.market.fixtures import Fixture
from backtester.strategies.goal_difference import GoalDifferenceModel
from backtester.strategies.history import Past


class GeneticProgram(GoalDifferenceModel):
    """Backs the result that a bred formula expects (our reconstruction, after Tsakonas et al.)."""

    population: int = 100
    generations: int = 50
    expressions: int = 1  # how many are added up

    _unreported: dict[str, str] = {}

    def learner(self) -> Any:
        from backtester.learning.symbolic import SymbolicRegressor

        return SymbolicRegressor(self.population, self.generations, self.expressions, self.seed)

    def fit(self, past: Past) -> Any:
        model, first = super().fit(past), past.upcoming
        formula = model.formula(self.input_names(past.names))
        self._unreported[self._league(first)] = f"{first.league} from {first.date}: {formula}"
        return model

    def on_fixture(self, fixture: Fixture) -> Iterator[Bet]:
        # Only fixtures of the scored seasons come here, so only their formulas are reported.
        if formula := self._unreported.pop(self._league(fixture), None):
            self.note(formula)
        return super().on_fixture(fixture)

    def _league(self, fixture: Fixture) -> str:
        return "" if self.pooled else fixture.league
