from collections.abc import Mapping

from backtester.market.arrays import Floats
from backtester.strategies.models.ratings_logit import USUAL_DRAW, RatedModel, Terms


class Hybrid(RatedModel):
    """Forecasts from ratings of goals, shots, corners and cards, with no prices at all, and backs
    the edges that it sees.
    """

    features = inputs = ("strength_gap", "home_advantage", "momentum_gap", "rated_goals_total")

    def terms(self, features: Mapping[str, Floats]) -> tuple[Terms, Terms]:
        gap, advantage, momentum, goals = (features[name] for name in self.inputs)
        lean: Terms = [(1, 0.35), (gap, 1), (advantage - 0.35, 1), (momentum, 0.07)]
        return lean, [(1, USUAL_DRAW), (goals - 2.6, -0.1), (gap * gap - 0.4, 0.02)]
