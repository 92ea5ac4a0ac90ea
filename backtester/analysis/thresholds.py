"""Round numbers that cut a feature's values into bins of about equal size."""

from itertools import count
from math import ceil, floor, log10

import numpy as np

from backtester.market.arrays import Floats

BINS = 8
_LEEWAY = 0.25  # of a bin, by which a cut may move to be rounder
_SMALLEST_BIN = 0.005  # of the values, for any cut but the first


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    if low < 0 <= high:
        return 0.0
    for digits in count(-ceil(log10(max(abs(low), abs(high))))):
        for step in (10, 5, 1):
            whole = floor(round(high * 10.0**digits / step, 9)) * step
            if low < (number := float(f"{whole}e{-digits}")) <= high:
                return number
        if high - low > 10.0**-digits or digits > 300:
            break
    return high


def thresholds(values: Floats, bins: int = BINS) -> list[float]:
    """A value falls in the bin above each threshold that it equals or exceeds."""
    values, start = np.sort(values), 0
    found: list[float] = []
    for bins_left in range(bins, 1, -1):
        size = (len(values) - start) / bins_left
        low, high = (values[int(start + size * (1 + way * _LEEWAY))] for way in (-1, 1))
        if low == high:  # a run of equal values: cut before it if that leaves a bin, or else after
            place = values.searchsorted(low)
            place = place if place > start else values.searchsorted(low, side="right")
            if place == len(values):
                break
            low, high = values[place - 1], values[place]
        start = int(values.searchsorted(cut := roundest(float(low), float(high))))
        if found and len(values) - start < _SMALLEST_BIN * len(values):
            break
        found.append(cut)
    return found
