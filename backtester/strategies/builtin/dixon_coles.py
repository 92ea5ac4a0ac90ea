from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from backtester.engine.bets import Bet
from backtester.errors import BacktestError, unknown
from backtester.features.scoring_rates import ScoringRates
from backtester.market.arrays import Floats
from backtester.market.fixtures import Fixture, Result
from backtester.market.score_grids import ScoreGrids
from backtester.market.selections import MARKETS
from backtester.strategies.models.goal_lines import GoalLine, outcome_chances
from backtester.strategies.models.history import Past
from backtester.strategies.models.value_model import ValueModel

_MARKETS = ("1x2", "totals", "handicap")


class DixonColes(ValueModel):
    """Fits each league's attacks and defences before every slate, with old matches counting less,
    and backs the edges that its grid of scores shows in 1X2, totals or handicaps.
    """

    decay: float = 0.00186  # a match weighs exp(−decay × its age in days)
    matches: int = 2000  # how many of a league's latest matches to fit on
    shrink: float = 1.0  # the pull towards a prior; 0 is the plain maximum-likelihood fit
    markets: Sequence[str] = ("1x2",)  # any of 1x2, totals and handicap

    def on_start(self) -> None:
        super().on_start()
        if not (0 <= self.decay <= 1 and self.matches >= 1 and 0 <= self.shrink <= 1e6):
            raise BacktestError(
                "decay is from 0 to 1, like 0.00186, matches is 1 or more, and shrink is from 0 "
                "to a million."
            )
        self.markets = [self.markets] if isinstance(self.markets, str) else self.markets
        for market in (market for market in self.markets if market not in _MARKETS):
            raise unknown("market", market, _MARKETS)
        if self.features:
            raise BacktestError("It goes by scores alone, and takes no features. Try hybrid.")
        self.bring(ScoringRates(self.decay, self.matches, self.shrink))
        self._lines = [
            GoalLine(MARKETS[market], self.calibrate, self.window)
            for market in _MARKETS
            if market != "1x2" and market in self.markets
        ]

    def fit(self, past: Past) -> Any:
        """The feature is the fitted model, so all that is left to learn is the calibration."""
        return ScoreGrids.of

    def outcomes(self, model: Any, features: Floats) -> Floats:
        return outcome_chances(model(*features.T))

    def prepare(self, fixtures: Sequence[Fixture]) -> None:
        super().prepare(fixtures)
        if self._lines and (begun := [fixture for fixture in fixtures if self.forecast(fixture)]):
            grids = ScoreGrids.of(*np.transpose([list(f.features.values()) for f in begun]))
            for line in self._lines:
                line.offer(begun, grids)

    def on_result(self, result: Result) -> None:
        super().on_result(result)
        for line in self._lines:
            line.settle(result)

    def on_fixture(self, fixture: Fixture) -> Iterator[Bet]:
        if "1x2" in self.markets:
            yield from super().on_fixture(fixture)
        for line in self._lines:
            for bet, own in line.sides(fixture):
                if self.backs(bet, own, fixture.net_price(bet.selection), own > 0.5):
                    yield bet
