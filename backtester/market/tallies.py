"""What a market counts for each side: goals, half-time goals or corners."""

from dataclasses import dataclass
from math import comb

import numpy as np

from backtester.market.arrays import Floats

COUNTS = np.arange(16)  # the counts on each side of a grid of scores
_FACTORIALS = np.cumprod(np.maximum(COUNTS, 1.0))
FIRST_HALF_SHARE = 0.45  # of goals, in the European leagues
_CORNERS_A_SIDE = 5.1


def poisson_weights(rates: Floats) -> Floats:
    """For each rate, a row in proportion to the chances of COUNTS."""
    return np.exp(np.log(rates)[:, None] * COUNTS) / _FACTORIALS


@dataclass(frozen=True, eq=False)
class Tally:
    name: str  # the columns home_NAME and away_NAME of the matches
    given_goals: Floats  # the chances of each count for a side, in a row for each of its goals
    follows_goals: bool = True  # if not, prices of goals say nothing about it


def _first_half(goals: int, early: int) -> float:
    late = max(goals - early, 0)
    return comb(goals, early) * FIRST_HALF_SHARE**early * (1 - FIRST_HALF_SHARE) ** late


def independent_tally(name: str, mean: float) -> Tally:
    """A match statistic that is taken to be independent of the goals."""
    weights = poisson_weights(np.full(len(COUNTS), mean))
    return Tally(name, weights / weights.sum(axis=1, keepdims=True), follows_goals=False)


GOALS = Tally("goals", np.eye(len(COUNTS)))
HALF_TIME_GOALS = Tally(
    "half_time_goals",
    np.array(
        [[_first_half(goals, early) for early in COUNTS.tolist()] for goals in COUNTS.tolist()]
    ),
)
CORNERS = independent_tally("corners", _CORNERS_A_SIDE)
