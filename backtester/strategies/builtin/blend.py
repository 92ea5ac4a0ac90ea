from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from backtester.engine.features import Listed
from backtester.features.rated.prices import beyond, first_known
from backtester.market.arrays import Floats, Ints
from backtester.strategies.builtin.hybrid import HYBRID_LOGIT
from backtester.strategies.models.betting_rule import BettingRule
from backtester.strategies.models.history import Past
from backtester.strategies.models.model import ModelStrategy
from backtester.strategies.models.ratings_logit import (
    USUAL_DRAW,
    FittedLogit,
    RatingsLogit,
    Terms,
    logit_features,
    results,
)
from backtester.strategies.models.restrictions import without_parameters

# A closing price is a far less noisy teacher than a result, but only results can show its biases.
_CLOSING_SHARE = 0.6
_NEARBY = 0.25  # where the ratings are further from the market, it probably knows something
_INPUTS = (
    *HYBRID_LOGIT.inputs,
    *("closing_lean", "drift_gap", "drift_draw", "surprise_gap", "upset_gap", "past_sharp_gap"),
    *("market_lean", "market_draw", "sharp_lean", "sharp_draw", "best_draw"),
)


def _terms(features: Mapping[str, Floats]) -> tuple[Terms, Terms]:
    rated, rated_draw = HYBRID_LOGIT.prior_view(features)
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


BLEND_LOGIT = RatingsLogit("blend", _INPUTS, _terms, prior_matches=20_000)


@without_parameters("line", "markets")
class Blend(ModelStrategy):
    """Corrects the fixture's own prices with the sharp ones, hybrid's ratings and past closing
    prices, and backs the edges that are left.
    """

    features: Sequence[Listed] = _INPUTS
    min_edge: float | None = 0.01
    calibrate: bool = False  # the market's prices are in the model already
    min_history: int = 100
    confirm: bool = False  # bet only where the calibrated probability has an edge as well

    cautious = True
    takes_missing = True
    _tuned_on_real_seasons = True

    def on_start(self) -> None:
        self.features = logit_features(self)

    def fit(self, past: Past) -> Any:
        happened = results(past)
        mixed = _CLOSING_SHARE * past.closing + (1 - _CLOSING_SHARE) * happened
        return BLEND_LOGIT.fit(past, first_known(mixed, happened))

    def predict(self, model: FittedLogit, features: Floats, odds: Floats) -> tuple[Ints, Floats]:
        return BLEND_LOGIT.predict(model, features, self.question)

    def _betting_rule(self) -> BettingRule:
        return BettingRule(self.min_edge, own_edges=True, confirm=self.confirm)
