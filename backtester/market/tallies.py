"""What is counted for each side of a match, and how each count is read, derived and simulated."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from math import comb

import numpy as np

from backtester.errors import BacktestError
from backtester.market.arrays import Floats

COUNTS = np.arange(16)  # the counts on each side of a grid of scores
_FACTORIALS = np.cumprod(np.maximum(COUNTS, 1.0))
FIRST_HALF_SHARE = 0.45  # of goals, in the European leagues


def poisson_weights(rates: Floats) -> Floats:
    """For each rate, a row in proportion to the chances of COUNTS."""
    return np.exp(np.log(rates)[:, None] * COUNTS) / _FACTORIALS


@dataclass(frozen=True, eq=False)
class Tally:
    """A count for each side, which is read from the columns home_NAME and away_NAME.

    A market may use one of this module's tallies, or define another in its own file.
    """

    name: str
    _: KW_ONLY
    # Reading. Other headings, in lower case without spaces. {side} is home or away, and {s} h or a.
    headings: tuple[str, ...] = ()
    at_half_time: bool = False  # if so, it stands in a match that went to extra time
    # Deriving. A tally with parts is their sum, and has no columns or model of its own.
    parts: tuple[Tally, ...] = ()
    # The model, which a market needs. Either each goal counts with some chance, or the count is
    # Poisson and independent of the goals, with some mean for a side in an average match.
    share_of_goals: float | None = None
    mean: float | None = None
    # Simulating. With (a, b), a side that expects g goals draws a Poisson count with the mean
    # a + b × g, in place of `mean`. Its count of the tally `includes` is added to that draw.
    simulated_mean: tuple[float, float] | None = None
    includes: Tally | None = None

    @property
    def follows_goals(self) -> bool:
        """Whether the prices of goals say anything about this count."""
        return self.share_of_goals is not None

    @property
    def usual_count(self) -> float:
        """A side's mean in an average match, for a count that does not follow the goals."""
        if self.parts:
            return sum(part.usual_count for part in self.parts)
        if self.mean is None:
            raise BacktestError(
                f'The count "{self.name}" has no model, so no market can use it. '
                "Give its Tally a mean."
            )
        return self.mean

    @cached_property
    def given_goals(self) -> Floats:
        """The chances of each count for a side, in a row for each number of its goals."""
        if self.share_of_goals is None:
            weights = poisson_weights(np.full(len(COUNTS), self.usual_count))
            return np.asarray(weights / weights.sum(axis=1, keepdims=True))
        counts, share = COUNTS.tolist(), self.share_of_goals
        return np.array([[_binomial(n, goals, share) for n in counts] for goals in counts])


def _binomial(count: int, trials: int, chance: float) -> float:
    return comb(trials, count) * chance**count * (1 - chance) ** max(trials - count, 0)


GOALS = Tally("goals", share_of_goals=1.0)
HALF_TIME_GOALS = Tally(
    "half_time_goals",
    headings=("ht{s}g", "ht{side}goals", "ht{side}", "{side}goalsht", "{side}htgoals"),
    at_half_time=True,
    share_of_goals=FIRST_HALF_SHARE,
)
# The means are those of football-data.co.uk's main divisions.
SHOTS_ON_TARGET = Tally(
    "shots_on_target", headings=("{s}st",), mean=4.7, simulated_mean=(1, 1.5), includes=GOALS
)
CORNERS = Tally("corners", headings=("{s}c",), mean=5.1, simulated_mean=(3, 1.7))
YELLOW_CARDS = Tally("yellow_cards", headings=("{s}y",), mean=1.85)
RED_CARDS = Tally("red_cards", headings=("{s}r",), mean=0.1)
CARDS = Tally("cards", parts=(YELLOW_CARDS, RED_CARDS))
# These have no mean, and so no market: shots and fouls outgrow COUNTS, and xG is not whole.
SHOTS = Tally("shots", headings=("{s}s",), simulated_mean=(4, 3), includes=SHOTS_ON_TARGET)
FOULS = Tally("fouls", headings=("{s}f",))
EXPECTED_GOALS = Tally("xg", headings=("{s}xg",))

BUILT_IN = (
    GOALS,
    HALF_TIME_GOALS,
    SHOTS,
    SHOTS_ON_TARGET,
    CORNERS,
    FOULS,
    YELLOW_CARDS,
    RED_CARDS,
    CARDS,
    EXPECTED_GOALS,
)
