"""Resampling whole slates, because the bets of one slate share a model and a market."""

from functools import lru_cache
from math import copysign, log1p, sqrt

import numpy as np

from backtester.analysis.luck import normal_tail
from backtester.market.arrays import Array, Floats, Ints, firsts, sums_by
from backtester.market.table import Table

RESAMPLES = 2000
_MOST_BLOCKS = 400  # beyond this, neighbouring slates go together, which costs no precision
_FEWEST_BLOCKS, _FEWEST_FOR_A_TEST = 5, 10
_ROUNDING = 1e-12


def blocks(slates: Array, most: int = _MOST_BLOCKS) -> Ints:
    """For each value, the number of its block of consecutive slates."""
    starts = firsts(slates)  # a slate's values mostly follow each other
    distinct, index = np.unique(slates[starts], return_inverse=True)
    block = index * min(len(distinct), most) // max(len(distinct), 1)
    return block.repeat(np.diff(starts, append=len(slates)))


@lru_cache(4)
def _times_drawn(count: int, seed: int) -> Floats:
    """How often each resample has each block."""
    drawn = np.random.default_rng(seed).integers(count, size=(RESAMPLES, count))
    cells = drawn + count * np.arange(RESAMPLES)[:, None]
    return np.bincount(cells.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def resampled_sums(block: Ints, values: list[Array], seed: int) -> Floats | None:
    """Each series' total in each resample of the blocks; None if there are too few of those."""
    count = int(block.max(initial=0)) + 1
    if count < _FEWEST_BLOCKS:
        return None
    return np.asarray(sums_by(block, count, *values)[1:] @ _times_drawn(count, seed).T)


def ratio_interval(
    slates: Array, above: Array, below: Array, seed: int = 0
) -> tuple[float, float] | tuple[None, None]:
    """A 95% interval for sum(above) / sum(below)."""
    sums = resampled_sums(blocks(slates), [above, below], seed)
    if sums is None:
        return None, None
    sums = sums[:, sums[1] != 0]  # as when only free bets are drawn
    ratios, tail = np.sort(sums[0] / sums[1]), sums.shape[1] // 40
    return float(ratios[tail - 1]), float(ratios[-tail])


def z_score(slates: Array, values: Floats) -> float | None:
    """How far the mean is above 0, as a standard normal score; None on too few slates."""
    block = blocks(slates)
    if (count := int(block.max(initial=0)) + 1) < _FEWEST_FOR_A_TEST:
        return None
    if abs(values.mean()) < _ROUNDING:
        return 0.0
    spread = sums_by(block, count, values - values.mean())[1].std(ddof=1) * sqrt(count)
    t, freedom = values.sum() / max(spread, _ROUNDING), count - 1
    # Wallace's normal equivalent of Student's t, which spares every run the import of SciPy.
    return copysign(
        (8 * freedom + 1) / (8 * freedom + 3) * sqrt(freedom * log1p(t**2 / freedom)), t
    )


def roi_gap(first: Table, second: Table, seed: int = 0) -> tuple[float, float] | None:
    """The first ROI minus the second while both were betting, and its two-sided p-value.

    Both ledgers are resampled with the same slates, so that the luck which they share cancels.
    """
    slates = np.concatenate([first["offered"], second["offered"]])
    begins = max(first["offered"].min(), second["offered"].min())
    ends = min(first["offered"].max(), second["offered"].max())
    shared, is_first = (slates >= begins) & (slates <= ends), np.arange(len(slates)) < len(first)
    series = [
        (np.concatenate([first[column], second[column]]) * whose)[shared]
        for whose in (is_first, ~is_first)
        for column in ("profit", "stake")
    ]
    sums = resampled_sums(blocks(slates[shared]), series, seed)
    if sums is None or not (series[1].any() and series[3].any()):
        return None
    sums = sums[:, (sums[1] > 0) & (sums[3] > 0)]
    gap = float(series[0].sum() / series[1].sum() - series[2].sum() / series[3].sum())
    error = float(np.std(sums[0] / sums[1] - sums[2] / sums[3]))
    return gap, 2 * normal_tail(abs(gap) / max(error, 1e-9))
