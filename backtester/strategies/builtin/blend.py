from collections.abc import Mapping

import numpy as np

from backtester.features.prices import first_known
from backtester.market.arrays import Floats
from backtester.strategies.builtin.hybrid import Hybrid
from backtester.strategies.models.history import Past
from backtester.strategies.models.ratings_logit import USUAL_DRAW, RatedModel, Terms

# A closing price is a far less noisy teacher than a result, but only results can show its biases.
_CLOSING_SHARE = 0.6
_GREATEST_DISAGREEMENT = 0.4  # between two sources, in log-odds; more is a typing error


class Blend(RatedModel):
    """Corrects the fixture's own prices with the sharp ones, hybrid's ratings and past closing
    prices, and backs the edges that are left.
    """

    features = inputs = (
        *Hybrid.inputs,
        *("closing_lean", "drift_gap", "drift_draw", "surprise_gap"),
        *("market_lean", "market_draw", "sharp_lean", "sharp_draw", "best_draw"),
    )
    min_edge: float | None = 0.01
    calibrate: bool = False  # the market's prices are in the model already
    fitted_as = "blend"
    prior_matches = 10_000

    def terms(self, features: Mapping[str, Floats]) -> tuple[Terms, Terms]:
        rated = features["strength_gap"] + features["home_advantage"]
        closing, sharp = features["closing_lean"], features["sharp_lean"]
        rated_draw = USUAL_DRAW - 0.1 * (
            np.nan_to_num(features["rated_goals_total"], nan=2.6) - 2.6
        )
        # An unpriced fixture starts from the ratings instead.
        lean = first_known(features["market_lean"], sharp, 0.7 * closing + 0.3 * rated, rated)
        draw = first_known(features["market_draw"], features["sharp_draw"], rated_draw)
        leans: Terms = {
            "home": 1 - features["neutral"],
            "market": lean,
            "sharp": _beyond(sharp, lean),
            "rated": rated - lean,
            "closing": closing - lean,
            "momentum": features["momentum_gap"],
            "drift": features["drift_gap"],
            "surprise": features["surprise_gap"],
        }
        draws: Terms = {
            "usual": 1,
            "market": draw - USUAL_DRAW,
            "sharp": _beyond(features["sharp_draw"], draw),
            "best": _beyond(features["best_draw"], draw),
            "rated": rated_draw - draw,
            "drift": features["drift_draw"],
        }
        return leans, draws

    def lessons(self, past: Past) -> Floats:
        results = super().lessons(past)
        return first_known(_CLOSING_SHARE * past.closing + (1 - _CLOSING_SHARE) * results, results)


def _beyond(other: Floats, average: Floats) -> Floats:
    return np.clip(other - average, -_GREATEST_DISAGREEMENT, _GREATEST_DISAGREEMENT)
