from collections.abc import Mapping, Sequence
from typing import Any

from backtester.engine.features import Listed
from backtester.features.rated.strength import USUAL_ADVANTAGE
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

_INPUTS = (
    *("strength_gap", "home_advantage", "momentum_gap", "streak_gap", "tenure_gap"),
    *("stakes_gap", "rated_goals_total"),
)


def _terms(features: Mapping[str, Floats]) -> tuple[Terms, Terms]:
    gap, advantage = features["strength_gap"], features["home_advantage"]
    home = 1 - features["neutral"]
    lean: Terms = {"home": home, "gap": gap, "advantage": advantage - USUAL_ADVANTAGE * home}
    lean |= {each: features[f"{each}_gap"] for each in ("momentum", "streak", "tenure", "stakes")}
    goals, mismatch = features["rated_goals_total"], (gap + advantage) ** 2
    return lean, {"usual": 1, "goals": goals - 2.6, "mismatch": mismatch - 0.5}


HYBRID_LOGIT = RatingsLogit("hybrid", _INPUTS, _terms, prior_matches=20_000)


@without_parameters("line", "markets")
class Hybrid(ModelStrategy):
    """Forecasts from ratings of goals, shots, corners and cards, with no prices at all, and backs
    the edges that it sees.
    """

    features: Sequence[Listed] = _INPUTS
    min_edge: float | None = 0.05
    min_history: int = 100
    confirm: bool = False  # bet only where the calibrated probability has an edge as well

    cautious = True
    takes_missing = True
    _tuned_on_real_seasons = True

    def on_start(self) -> None:
        self.features = logit_features(self)

    def fit(self, past: Past) -> Any:
        return HYBRID_LOGIT.fit(past, results(past))

    def predict(self, model: FittedLogit, features: Floats, odds: Floats) -> tuple[Ints, Floats]:
        return HYBRID_LOGIT.predict(model, features, self.question)

    def _betting_rule(self) -> BettingRule:
        return BettingRule(self.min_edge, own_edges=True, confirm=self.confirm)
