"""Setting strategies against each other: differences on the same slates, and a vote."""

from collections.abc import Sequence
from math import erfc, sqrt

import numpy as np

from backtester.analysis.resampling import blocks, resampled_sums
from backtester.market.table import Table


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
    return gap, erfc(abs(gap) / max(error, 1e-9) / sqrt(2))


def borda(figures: Sequence[Sequence[float | None]]) -> list[float]:
    """Each row's points: one for every row that it beats on a figure, and a half for a tie."""
    values = np.nan_to_num(np.array(figures, float).round(9), nan=-np.inf)
    beats, ties = values[:, None] > values, values[:, None] == values
    points: list[float] = (beats.sum((1, 2)) + (ties.sum((1, 2)) - values.shape[1]) / 2).tolist()
    return points
