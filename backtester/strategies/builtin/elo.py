from collections.abc import Mapping
from typing import Any

from backtester.errors import BacktestError
from backtester.features import ratings
from backtester.market.arrays import Floats, Ints
from backtester.strategies.models.betting_rule import BettingRule
from backtester.strategies.models.history import Past
from backtester.strategies.models.model import ModelStrategy
from backtester.strategies.models.ratings_logit import (
    FittedLogit,
    RatingsLogit,
    Terms,
    logit_features,
    results,
)
from backtester.strategies.models.restrictions import without_parameters


def _terms(features: Mapping[str, Floats]) -> tuple[Terms, Terms]:
    return {"home": 1 - features["neutral"], "gap": features["elo_gap"] / 100}, {"usual": 1}


ELO_LOGIT = RatingsLogit("elo", ratings.Elo.names, _terms, prior_matches=2000)


@without_parameters("line", "markets")
class Elo(ModelStrategy):
    """Turns the gap in Elo ratings into 1X2 probabilities, and backs the edges that they show."""

    min_edge: float | None = 0.05
    min_history: int = 100
    confirm: bool = False  # bet only where the calibrated probability has an edge as well
    k: float = 20  # the most points that one match can move
    home_advantage: float = 100  # in points

    cautious = True
    takes_missing = True
    _tuned_on_real_seasons = True

    def on_start(self) -> None:
        if not (0 < self.k <= 400 and abs(self.home_advantage) <= 400):
            raise BacktestError("k is above 0, and it and home_advantage are at most 400 points.")
        self.features = (*logit_features(self), ratings.Elo(self.k, self.home_advantage))

    def fit(self, past: Past) -> Any:
        return ELO_LOGIT.fit(past, results(past))

    def predict(self, model: FittedLogit, features: Floats, odds: Floats) -> tuple[Ints, Floats]:
        return ELO_LOGIT.predict(model, features, self.question)

    def _betting_rule(self) -> BettingRule:
        return BettingRule(self.min_edge, own_edges=True, confirm=self.confirm)
