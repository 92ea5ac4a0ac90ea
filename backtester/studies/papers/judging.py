"""The one rule by which every claim of both papers is judged.

A claim says that one figure is above another. It held if the 95% interval of the gap is wholly
above zero, is contradicted if that is wholly below, and is otherwise within luck. The luck of the
results is a jackknife over match days: both figures leave out the same day, so the luck that they
share cancels, and a match that two windows hold counts once.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import t

from backtester.market.arrays import Array, Floats, Times

HELD, CONTRADICTED, WITHIN_LUCK = "held", "contradicted", "within luck"
_UPPER_QUANTILE = 0.975
_FEWEST_DAYS = 5


@dataclass(frozen=True, eq=False)
class Measured:
    """A figure, and how far luck could have moved it."""

    value: float
    without: Floats | float  # its value with each match day left out in turn
    variance: float = 0.0  # from luck of other kinds: that of the searches, or of a paper's matches

    @classmethod
    def published(cls, share: float, matches: int) -> Measured:
        """A paper's accuracy, which had luck of its own."""
        return cls(share, share, share * (1 - share) / matches)

    @classmethod
    def ratio(cls, dates: Times, above: Array, below: Array) -> Measured:
        """sum(above) / sum(below), from a value of each for every match."""
        with np.errstate(all="ignore"):
            ratios = totals(dates, above) / totals(dates, below)
        return cls(float(ratios[0]), ratios[1:])

    @classmethod
    def over_runs(cls, figures: Floats) -> Measured:
        """The mean of the runs' defined figures, from a row for each run laid out as `totals`."""
        known = np.ma.masked_invalid(figures[np.isfinite(figures[:, 0])])
        if not (runs := len(known)):
            return cls(np.nan, np.nan)
        means = known.mean(axis=0).filled(np.nan)
        variance = known[:, 0].var(ddof=1) / runs if runs > 1 else 0.0
        return cls(float(means[0]), means[1:], float(variance))

    @classmethod
    def average(cls, parts: Sequence[Measured]) -> Measured:
        return cls(
            sum(part.value for part in parts) / len(parts),
            sum(part.without for part in parts) / len(parts),
            sum(part.variance for part in parts) / len(parts) ** 2,
        )

    def __sub__(self, other: Measured) -> Measured:
        return Measured(
            self.value - other.value, self.without - other.without, self.variance + other.variance
        )

    @property
    def reach(self) -> float | None:
        """Half the width of the 95% interval; None if the matches are too few to tell."""
        days = np.size(self.without)
        if days < _FEWEST_DAYS or not np.isfinite(self.without).all():
            return None
        variance = (days - 1) * np.var(self.without) + self.variance
        return float(t.ppf(_UPPER_QUANTILE, days - 1) * variance**0.5)


ZERO = Measured(0.0, 0.0)


@dataclass(frozen=True)
class Finding:
    verdict: str
    figure: float
    against: float
    luck: float | None  # how large a gap between the two luck explains

    @property
    def gap(self) -> float:
        return self.figure - self.against


@dataclass(frozen=True)
class Claim:
    text: str
    findings: dict[str, Finding | None]  # for each set of matches; None with nothing to judge by
    reading: str = ""  # where the paper can be read in several ways
    unit: str = "share"  # or "sharpe", or "roi"


def judge(figure: Measured, against: Measured = ZERO) -> Finding | None:
    """Whether the first figure is above the second by more than luck explains."""
    gap = figure - against
    if not np.isfinite(gap.value):
        return None
    luck = gap.reach
    # Models that make the same bets differ by rounding alone.
    if luck is None or abs(gap.value) <= luck + 1e-9:
        return Finding(WITHIN_LUCK, figure.value, against.value, luck)
    return Finding(HELD if gap.value > 0 else CONTRADICTED, figure.value, against.value, luck)


def totals(dates: Times, values: Array) -> Floats:
    """Along the last axis: the sum of all the matches, then the sum without each match day."""
    order = np.argsort(dates, kind="stable")
    starts = np.unique(dates[order], return_index=True)[1]
    daily = np.add.reduceat(values[..., order].astype(float), starts, axis=-1)
    whole = daily.sum(axis=-1, keepdims=True)
    return np.concatenate([whole, whole - daily], axis=-1)
