from collections.abc import Mapping

from backtester.market.arrays import Floats
from backtester.strategies.models.ratings_logit import RatedModel, Terms


class Hybrid(RatedModel):
    """Forecasts from ratings of goals, shots, corners and cards, with no prices at all, and backs
    the edges that it sees.
    """

    features = inputs = ("strength_gap", "home_advantage", "momentum_gap", "rated_goals_total")
    fitted_as = "hybrid"

    def terms(self, features: Mapping[str, Floats]) -> tuple[Terms, Terms]:
        gap, advantage, momentum, goals = (features[name] for name in self.inputs)
        home = 1 - features["neutral"]
        lean: Terms = {
            "home": home,
            "gap": gap,
            "advantage": advantage - 0.35 * home,
            "momentum": momentum,
        }
        return lean, {"usual": 1, "goals": goals - 2.6, "mismatch": gap * gap - 0.4}
