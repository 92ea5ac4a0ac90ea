from collections.abc import Mapping, Sequence
from typing import Any

from backtester.engine.features import Listed
from backtester.features.rated.openness import USUAL_GOALS
from backtester.features.rated.strength import USUAL_ADVANTAGE
from backtester.market.arrays import Array, Floats
from backtester.market.score_grids import ScoreGrids
from backtester.strategies.models.betting_rule import BettingRule
from backtester.strategies.models.goals_logit import GOALS_INPUTS, chance_of_over
from backtester.strategies.models.history import Past
from backtester.strategies.models.model import ModelStrategy
from backtester.strategies.models.ratings_logit import (
    FittedLogit,
    RatingsLogit,
    Terms,
    logit_features,
    results,
)

_LOGIT_TARGETS = ("result", "home", "draw", "away")  # these need no grid of scores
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
    return lean, {"usual": 1, "goals": goals - USUAL_GOALS, "mismatch": mismatch - 0.5}


HYBRID_LOGIT = RatingsLogit("hybrid", _INPUTS, _terms, prior_matches=20_000)


class Hybrid(ModelStrategy):
    """Forecasts from ratings of goals, shots, corners and cards, with no prices at all, and backs
    the edges that it sees, in 1X2 or in any market of goals.
    """

    features: Sequence[Listed] = _INPUTS
    min_edge: float | None = 0.05
    min_history: int = 100
    confirm: bool = False  # bet only where the calibrated probability has an edge as well

    cautious = True
    takes_missing = True
    _tuned_on_real_seasons = True
    _only_for_goals: Sequence[str] = ()  # the features that the 1X2 must not learn from

    @property
    def _gives_goals(self) -> bool:
        return self.target not in _LOGIT_TARGETS or bool(self.markets) or self.line is not None

    def on_start(self) -> None:
        # A strategy that has been run before lists the features for goals already.
        listed = [f for f in logit_features(self, any_target=True) if f not in self._only_for_goals]
        needed = GOALS_INPUTS if self._gives_goals else ()
        self._only_for_goals = [name for name in needed if name not in listed]
        self.features = (*listed, *self._only_for_goals)

    def fit(self, past: Past) -> Any:
        return HYBRID_LOGIT.fit(past, results(past), unused=self._only_for_goals)

    def predict(self, model: FittedLogit, features: Floats, odds: Floats) -> tuple[Array, ...]:
        if not self._gives_goals:
            return HYBRID_LOGIT.predict(model, features, self.question)
        over = chance_of_over(model.by_name(features))
        grids = ScoreGrids.matching(HYBRID_LOGIT.probabilities(model, features), over)
        return grids.home_rate, grids.away_rate, grids.rho

    def _betting_rule(self) -> BettingRule:
        return BettingRule(self.min_edge, own_edges=True, confirm=self.confirm)
