from collections.abc import Mapping

from backtester.features.rated.strength import USUAL_ADVANTAGE
from backtester.market.arrays import Floats
from backtester.strategies.models.ratings_logit import RatedModel, Terms


class Hybrid(RatedModel):
    """Forecasts from ratings of goals, shots, corners and cards, with no prices at all, and backs
    the edges that it sees.
    """

    features = inputs = (
        *("strength_gap", "home_advantage", "momentum_gap", "streak_gap", "tenure_gap"),
        *("stakes_gap", "rated_goals_total"),
    )
    fitted_as = "hybrid"
    prior_matches = 20_000

    def terms(self, features: Mapping[str, Floats]) -> tuple[Terms, Terms]:
        gap, advantage = features["strength_gap"], features["home_advantage"]
        home = 1 - features["neutral"]
        lean: Terms = {"home": home, "gap": gap, "advantage": advantage - USUAL_ADVANTAGE * home}
        lean |= {
            each: features[f"{each}_gap"] for each in ("momentum", "streak", "tenure", "stakes")
        }
        goals, mismatch = features["rated_goals_total"], (gap + advantage) ** 2
        return lean, {"usual": 1, "goals": goals - 2.6, "mismatch": mismatch - 0.5}
