from collections.abc import Sequence
from typing import Any

from backtester.errors import BacktestError
from backtester.features.rated.scoring_rates import ScoringRates
from backtester.market.arrays import Floats
from backtester.strategies.models.betting_rule import BettingRule
from backtester.strategies.models.history import Past
from backtester.strategies.models.model import ModelStrategy
from backtester.strategies.models.restrictions import refuse_estimator

_RESULT = ("1x2",)


class DixonColes(ModelStrategy):
    """Fits each league's attacks and defences before every round, with old matches counting less,
    and backs the edges that its grid of scores shows, in 1X2 or in any market of goals.
    """

    min_edge: float | None = 0.05
    min_history: int = 100
    confirm: bool = False  # bet only where the calibrated probability has an edge as well
    decay: float = 0.00186  # a match weighs exp(−decay × its age in days)
    matches: int = 2000  # how many of a league's latest matches to fit on
    shrink: float = 1.0  # the pull towards a prior; 0 is the plain maximum-likelihood fit
    markets: Sequence[str] = _RESULT  # to bet in, or all. Left as it is, it follows the target.

    cautious = True
    takes_missing = True
    _tuned_on_real_seasons = True
    _gives_goals = True

    def on_start(self) -> None:
        refuse_estimator(self)
        if not (0 <= self.decay <= 1 and self.matches >= 1 and 0 <= self.shrink <= 1e6):
            raise BacktestError(
                "decay is from 0 to 1, like 0.00186, matches is 1 or more, and shrink is from 0 "
                "to a million."
            )
        if not all(isinstance(each, ScoringRates) for each in self.features):  # from a past run
            raise BacktestError("It goes by scores alone, and takes no features. Try hybrid.")
        if self.markets is _RESULT:
            self.markets = ()
        self.features = (ScoringRates(self.decay, self.matches, self.shrink),)

    def fit(self, past: Past) -> Any:
        """The feature is the fitted model, so all that is left to learn is the calibration."""
        return ScoringRates.names

    def predict(self, model: Any, features: Floats, odds: Floats) -> tuple[Floats, ...]:
        return tuple(features.T)

    def _betting_rule(self) -> BettingRule:
        return BettingRule(self.min_edge, own_edges=True, confirm=self.confirm)
