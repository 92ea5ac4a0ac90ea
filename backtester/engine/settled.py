"""The bets that have been settled so far, as a staking plan and the stop-loss see them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from backtester.datasets.bets.recorded_bet import RecordedBet
from backtester.market.arrays import Array, Floats, Ints, Times


@dataclass(frozen=True, eq=False)
class Settled:
    """Read-only arrays, in the order in which the results became known. Void bets are left out."""

    time: Times  # at which the result became known
    stake: Floats
    odds: Floats  # as on a slate
    profit: Floats
    offered: Times  # equal for the bets of one slate

    def __len__(self) -> int:
        return len(self.time)


@dataclass(frozen=True)
class BankPosition:
    """Where a real bank stands, as the coming bets are sized."""

    cash: float | None  # None if it is not known
    open_bets: Sequence[RecordedBet]
    settled: Settled

    @property
    def open_stakes(self) -> float:
        return sum(bet.stake for bet in self.open_bets)


class SettledSoFar:
    """Its arrays fill as results come in, so they never hold one that is not known yet."""

    def __init__(
        self, queue: Ints, known: Times, offered: Times, odds: Floats, void: Array
    ) -> None:
        """`queue` has all the bets, in the order of their results."""
        self._queue, self._known, self._odds, self._void = queue, known, odds, void
        self._offered = offered
        self._times, self._money = np.zeros((2, len(queue)), known.dtype), np.zeros((3, len(queue)))
        self._read = self._count = 0

    def first(self, due: int, stakes: Sequence[float], profits: Sequence[float]) -> Settled:
        """Those among the first `due` bets of the queue that were placed."""
        for bet in self._queue[self._read : due].tolist():
            if stakes[bet] and not self._void[bet]:
                self._times[:, self._count] = self._known[bet], self._offered[bet]
                self._money[:, self._count] = stakes[bet], self._odds[bet], profits[bet]
                self._count += 1
        self._read = due
        times, money = self._times[:, : self._count], self._money[:, : self._count]
        times.flags.writeable = money.flags.writeable = False
        return Settled(times[0], money[0], money[1], money[2], times[1])
