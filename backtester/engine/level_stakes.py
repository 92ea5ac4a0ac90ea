"""Vectorised staking for plans that ignore the balance: all the bets are sized as one slate."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np

from backtester.engine.orders import Orders
from backtester.engine.reasons import Reason
from backtester.market.arrays import Floats, Ints, Times, firsts
from backtester.market.clock import Clock


class Timetable(NamedTuple):
    """When some bets' stakes go out, and when their returns come back."""

    offered: Times
    known: Times
    bounds: Ints  # each slate's first bet, and then the number of bets
    by_result: Ints  # the bets, in the order of their results
    due: Ints  # how many of those are settled as each slate is offered

    @classmethod
    def of(cls, bets: Orders, clock: Clock) -> Timetable:
        offered, known = (
            clock.offered[bets.row],
            bets.over_legs(np.maximum, clock.known[bets.legs.row]),
        )
        starts, by_result = (
            firsts(offered.view(np.int64)),
            np.argsort(known.view(np.int64), kind="stable"),
        )
        due = known[by_result].searchsorted(offered[starts], side="right")
        return cls(offered, known, np.append(starts, len(bets)), by_result, due)


class LevelStakes(NamedTuple):
    """The bets as they are staked by a bank that can pay for them all."""

    bets: Orders
    stake: Floats
    profit: Floats
    counts: Counter[Reason]

    def cash_flow(self, clock: Clock) -> tuple[Floats, Floats, Ints]:
        """The returns by each slate's offer, the stakes paid by its bounds, and its bets."""
        times = Timetable.of(self.bets, clock)
        paid = np.append(0, self.stake.cumsum())[times.bounds]
        returned = np.append(0, (self.stake + self.profit)[times.by_result].cumsum())[times.due]
        return returned, paid, np.diff(times.bounds)
