from collections.abc import Mapping

from backtester.errors import BacktestError
from backtester.features import ratings
from backtester.market.arrays import Floats
from backtester.strategies.models.ratings_logit import RatedModel, Terms


class Elo(RatedModel):
    """Turns the gap in Elo ratings into 1X2 probabilities, and backs the edges that they show."""

    k: float = 20  # the most points that one match can move
    home_advantage: float = 100  # in points
    inputs = ratings.Elo.names
    fitted_as = "elo"

    def on_start(self) -> None:
        super().on_start()
        if not (0 < self.k <= 400 and abs(self.home_advantage) <= 400):
            raise BacktestError("k is above 0, and it and home_advantage are at most 400 points.")
        self.bring(ratings.Elo(self.k, self.home_advantage))

    def terms(self, features: Mapping[str, Floats]) -> tuple[Terms, Terms]:
        return {"home": 1 - features["neutral"], "gap": features["elo_gap"] / 100}, {"usual": 1}
