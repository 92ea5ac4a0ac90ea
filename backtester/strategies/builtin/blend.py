from collections.abc import Mapping

import numpy as np

from backtester.features.rated.prices import beyond, first_known
from backtester.market.arrays import Floats
from backtester.strategies.builtin.hybrid import Hybrid
from backtester.strategies.models.history import Past
from backtester.strategies.models.ratings_logit import USUAL_DRAW, RatedModel, Terms

# A closing price is a far less noisy teacher than a result, but only results can show its biases.
_CLOSING_SHARE = 0.6
_NEARBY = 0.25  # where the ratings are further from the market, it probably knows something


class Blend(RatedModel):
    """Corrects the fixture's own prices with the sharp ones, hybrid's ratings and past closing
    prices, and backs the edges that are left.
    """

    features = inputs = (
        *Hybrid.inputs,
        *("closing_lean", "drift_gap", "drift_draw", "surprise_gap", "upset_gap", "past_sharp_gap"),
        *("market_lean", "market_draw", "sharp_lean", "sharp_draw", "best_draw"),
    )
    min_edge: float | None = 0.01
    calibrate: bool = False  # the market's prices are in the model already
    fitted_as = "blend"
    prior_matches = 20_000

    def terms(self, features: Mapping[str, Floats]) -> tuple[Terms, Terms]:
        rated, rated_draw = Hybrid().first_view(features)
        closing, sharp = features["closing_lean"], features["sharp_lean"]
        # An unpriced fixture starts from the ratings instead.
        lean = first_known(features["market_lean"], sharp, 0.7 * closing + 0.3 * rated, rated)
        draw = first_known(features["market_draw"], features["sharp_draw"], rated_draw)
        leans: Terms = {
            "home": 1 - features["neutral"],
            "market": lean,
            "sharp": beyond(sharp, lean),
            "rated": rated - lean,
            "rated_nearby": np.clip(rated - lean, -_NEARBY, _NEARBY),
            "closing": closing - lean,
            "momentum": features["momentum_gap"],
            "drift": features["drift_gap"],
            "upset": features["upset_gap"],
            "past_sharp": features["past_sharp_gap"],
            "stakes": features["stakes_gap"],
            "surprise": features["surprise_gap"],
        }
        draws: Terms = {
            "usual": 1,
            "market": draw - USUAL_DRAW,
            "sharp": beyond(features["sharp_draw"], draw),
            "best": beyond(features["best_draw"], draw),
            "rated": rated_draw - draw,
            "drift": features["drift_draw"],
        }
        return leans, draws

    def lessons(self, past: Past) -> Floats:
        results = super().lessons(past)
        return first_known(_CLOSING_SHARE * past.closing + (1 - _CLOSING_SHARE) * results, results)
