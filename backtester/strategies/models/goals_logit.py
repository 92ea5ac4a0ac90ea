"""The logit with which hybrid turns ratings into the probability of over 2.5 goals.

Its weights are not refitted during a run: a few seasons' results are too noisy to improve them.
"""

from collections.abc import Mapping

import numpy as np

from backtester.features.rated.fitted import FITTED
from backtester.features.rated.openness import USUAL_GOALS, Openness
from backtester.market.arrays import Floats
from backtester.strategies.models.ratings_logit import Terms

GOALS_INPUTS = (
    *Openness.names,
    *("rated_goals_total", "strength_gap", "home_advantage"),
    *("stakes_home", "stakes_away", "games_left_home", "games_left_away"),
)
_LAST_ROUNDS, _RUN_IN = 2.5, 7.0  # in matches: how soon two effects of the season's end fade


def _terms(features: Mapping[str, Floats]) -> Terms:
    after_this = (features["games_left_home"] + features["games_left_away"]) / 2 - 1
    return {
        "usual": 1,
        "league": features["openness_league"] - USUAL_GOALS,
        "goals": features["openness_goals"],
        "play": features["openness_play"],
        "form": features["openness_form"],
        "rated_goals": features["rated_goals_total"] - USUAL_GOALS,
        "mismatch": np.hypot(features["strength_gap"] + features["home_advantage"], 1),
        # A season's last matches bring more goals, unless both sides have something at stake.
        "last_rounds": np.exp(-after_this / _LAST_ROUNDS),
        "run_in": np.exp(-after_this / _RUN_IN),
        "stakes": np.minimum(features["stakes_home"], features["stakes_away"]),
    }


def chance_of_over(features: Mapping[str, Floats]) -> Floats:
    """The probability of over 2.5 goals. A term whose feature is missing counts as zero."""
    weights = FITTED["hybrid_over"]
    log_odds = sum(weights[name] * np.nan_to_num(term) for name, term in _terms(features).items())
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)
