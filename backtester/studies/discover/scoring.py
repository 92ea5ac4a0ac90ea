"""Scoring every rule of a space, on the real results and on redrawn ones."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from backtester.market.arrays import Bools, Floats, Ints
from backtester.studies.discover.gains import Gains
from backtester.studies.discover.kernels import LANES, add_rows, keep_best
from backtester.studies.discover.space import Space

REDRAWS = 12 * LANES
# Taken from a rule's score for each condition, so that one which adds next to nothing is dropped.
PENALTY = 0.25
_CACHE_LINE = 64  # bytes


class Task(NamedTuple):
    blocks: range
    redrawn: int | None = None  # the bet whose results are redrawn; by default, the real search


@dataclass(frozen=True, eq=False)
class RuleSearch:
    """What each worker needs. Its matches stand in the order in which their results were known."""

    space: Space
    gains: list[Gains]  # for each bet
    period: Ints  # for each match, the first season to open with its result known
    periods: int
    fewest: int  # bets that a rule needs
    seed: int

    @cached_property
    def _bins(self) -> Ints:
        axes = self.space.axes[: len(self.space.features) + 1]
        return np.column_stack([axis.bins for axis in axes])

    def real(self, blocks: range) -> tuple[Floats, Ints]:
        """By period, family of rules and bet: the best score so far, and the rule that has it."""
        by_bets, ends = [], self.period.searchsorted(np.arange(self.periods), side="right")
        for start in range(0, len(self.gains), LANES):  # a lane for each bet
            table = _aligned(len(self.period), 3, LANES)
            for lane, each in enumerate(some := self.gains[start : start + LANES]):
                table[:, :, lane] = np.column_stack([each.placed, each.variance, each.gain])
            found = (self._best(block, table, True, ends) for block in blocks)
            by_bets.append(np.concatenate([each[..., 0, : len(some)] for each in found], axis=2))
        scores, winners = np.concatenate(by_bets, axis=-1)
        return scores, winners.astype(np.int32)

    def by_luck(self, blocks: range, bet: int) -> Floats:
        """The best score of any rule, in each of many histories in which none has an edge."""
        gains, random = self.gains[bet], np.random.default_rng([self.seed, bet])
        table = _aligned(len(self.period), 2 + REDRAWS // LANES, LANES)
        table[:, 0], table[:, 1] = gains.placed[:, None], gains.variance[:, None]
        for column in range(2, table.shape[1]):  # a lane for each history
            table[:, column] = gains.redrawn(random, LANES)
        wanted, ends = gains.placed > 0, np.array([len(table)])
        found = [self._best(block, table, wanted, ends)[0].max(axis=(0, 1)) for block in blocks]
        return np.asarray(np.max(found, axis=0).ravel())

    def _best(self, block: int, table: Floats, wanted: Bools | bool, ends: Ints) -> Floats:
        """A block's best scores and their rules' numbers, by period, third axis, gain and lane.

        `ends` are those of the periods, and matches that are not `wanted` have no bet to add.
        """
        axes, (*pair, numbers) = self.space.axes, self.space.blocks[block]
        (first, second), thirds = (axes[n] for n in pair), [axes[n] for n in numbers]
        cells = first.size * second.size
        cell = first.bins.astype(np.uint16) * np.uint16(second.size) + second.bins
        whole = np.flatnonzero((first.bins < first.size) & (second.bins < second.size) & wanted)
        periods = np.split(whole.astype(np.uint32), whole.searchsorted(ends[:-1]))

        columns = tuple(range(table.shape[1]))
        bins = max(third.size for third in thirds) + 1
        histogram = _aligned(cells, len(thirds), bins, *table.shape[1:])
        found = np.full((2, len(ends), len(thirds), table.shape[1] - 2, LANES), -np.inf, np.float32)
        found[1] = 0
        for now, rows in enumerate(periods):
            if not len(rows):
                found[:, now] = found[:, max(now - 1, 0)]
                continue
            add_rows(histogram, table, rows, cell, self._bins, numbers.start, columns)
            for n, third in enumerate(thirds):
                ranges = first.ranges, second.ranges, third.ranges
                sizes, (best, winner) = (first.size, second.size, third.size), found[:, now, n]
                keep_best(histogram, n, *ranges, sizes, self.fewest, best, winner, columns)
        found[0] -= PENALTY * sum(axis.conditions for axis in (first, second, thirds[0]))
        return found


def _aligned(*shape: int) -> Floats:
    """Zeros, placed so that no set of lanes straddles two of the processor's cache lines."""
    spare = np.zeros(prod(shape) + _CACHE_LINE, np.float32)
    start = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[start : start + prod(shape)].reshape(shape)


def run_task(search: RuleSearch, task: Task) -> tuple[Floats, Ints] | Floats:
    if task.redrawn is None:
        return search.real(task.blocks)
    return search.by_luck(task.blocks, task.redrawn)
