"""The rules that a search covers, laid out in blocks that each share one histogram."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from backtester.analysis.thresholds import thresholds
from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Floats, Ints
from backtester.strategies.rules.names import Labels

MOST_LABELS = 50


@dataclass(frozen=True, eq=False)
class Axis:
    """The alternatives for one place in a rule. Each holds on a range of one feature's bins."""

    bins: Ints  # for each match; `size` where the feature is missing
    size: int
    texts: Sequence[str]
    ranges: Ints  # for each alternative, its first bin and the one after its last
    conditions: int = 1  # how many each counts as
    ready: int = 0  # the first period by whose end its thresholds were known

    def holds(self, alternative: int) -> Bools:
        first, stop = self.ranges[alternative].tolist()
        return np.asarray((self.bins >= first) & (self.bins < stop))


def _axis(bins: Ints, size: int, ranges: Mapping[str, tuple[int, int]], **more: int) -> Axis:
    return Axis(bins.astype(np.uint8), size, [*ranges], np.array([*ranges.values()]), **more)


def _of_labels(name: str, column: Labels, fewest: int) -> list[Axis]:
    found, which, counts = np.unique(column.places, return_inverse=True, return_counts=True)
    kept = found >= 0
    if kept.sum() > MOST_LABELS and (common := kept & (counts >= fewest)).any():
        kept = common  # the others could never make enough bets
    present, bins = found[kept], np.where(kept, kept.cumsum() - 1, kept.sum())[which]
    if len(present) > MOST_LABELS:
        raise BacktestError(f"{name} has {len(present):,} values. Search at most {MOST_LABELS}.")
    labels = (json.dumps(column.labels[place], ensure_ascii=False) for place in present.tolist())
    ranges = {f"{name} == {label}": (n, n + 1) for n, label in enumerate(labels)}
    return [_axis(bins, len(present), ranges)] if ranges and len(found) > 1 else []


def _of_numbers(name: str, values: Floats, period: Ints, fewest: int) -> list[Axis]:
    """Its one-sided conditions, and then any bands, like 2 <= x < 3.

    The thresholds come from the first seasons to have enough values, so that no later season
    shapes the rules that it is bet with.
    """
    present = np.isfinite(values)
    for ready in np.unique(period).tolist():
        early = values[present & (period <= ready)]
        if len(early) >= fewest and (cuts := thresholds(early)):
            break
    else:
        return []
    size, shown = len(cuts) + 1, [repr(cut).removesuffix(".0") for cut in cuts]
    bins = np.where(present, np.searchsorted(cuts, values, side="right"), size)
    sides = {f"{name} < {cut}": (0, n) for n, cut in enumerate(shown, 1)}
    sides |= {f"{name} >= {cut}": (n, size) for n, cut in enumerate(shown, 1)}
    bands = {
        f"{low} <= {name} < {high}": (first, stop)
        for (first, low), (stop, high) in combinations(enumerate(shown, 1), 2)
    }
    found = [_axis(bins, size, sides, ready=ready)]
    return [*found, _axis(bins, size, bands, conditions=2, ready=ready)] if bands else found


class Block(NamedTuple):
    """The rules that take one alternative from each of two axes, and one from any of a range."""

    first: int
    second: int
    thirds: range


@dataclass(frozen=True, eq=False)
class Space:
    features: list[str]  # those that vary enough to be searched
    axes: list[Axis]  # one for each feature, then one that asks nothing, then the bands
    blocks: list[Block]

    @classmethod
    def of(
        cls, columns: Mapping[str, Floats | Labels], period: Ints, conditions: int, fewest: int
    ) -> Space:
        made = {
            name: _of_labels(name, values, fewest)
            if isinstance(values, Labels)
            else _of_numbers(name, values, period, fewest)
            for name, values in columns.items()
        }
        made = {name: axes for name, axes in made.items() if axes}
        axes = [each[0] for each in made.values()]
        axes.append(_axis(np.zeros(len(period), int), 1, {"": (0, 1)}, conditions=0))
        banded = [feature for feature, each in enumerate(made.values()) if each[1:]]
        axes += (band for each in made.values() for band in each[1:])
        blocks = [
            block
            for block in _blocks(len(made), banded)
            if block.thirds
            and sum(axes[n].conditions for n in (*block[:2], block.thirds[0])) <= conditions
        ]
        return cls([*made], axes, blocks)

    @cached_property
    def triples(self) -> Ints:
        """The three axes of each family of rules, block by block."""
        return np.array([(a, b, c) for a, b, thirds in self.blocks for c in thirds])

    @property
    def size(self) -> int:
        return int(np.array([len(a.texts) for a in self.axes])[self.triples].prod(axis=1).sum())

    def alternatives(self, triple: int, number: int) -> list[tuple[int, int]]:
        """The axis and the alternative of each condition, for one of a family's rules."""
        axes = self.triples[triple].tolist()
        chosen = np.unravel_index(number, [len(self.axes[axis].texts) for axis in axes])
        return [(a, int(n)) for a, n in zip(axes, chosen, strict=True) if self.axes[a].conditions]


def _blocks(features: int, banded: Sequence[int]) -> Iterator[Block]:
    nothing = features
    alone = range(nothing, nothing + 1)
    yield Block(nothing, nothing, alone)
    yield Block(nothing, nothing, range(features))
    for first in range(features):
        yield Block(first, nothing, range(first + 1, features))
    for band, feature in enumerate(banded, nothing + 1):
        for thirds in (alone, range(feature), range(feature + 1, features)):
            yield Block(band, nothing, thirds)
    for first, second in combinations(range(features), 2):
        yield Block(first, second, range(second + 1, features))
