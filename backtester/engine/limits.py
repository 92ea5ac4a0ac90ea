"""Limits on stakes: what a bookmaker will take, and what the bettor will risk."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np

from backtester.engine.reasons import Reason
from backtester.engine.settled import Settled
from backtester.market.arrays import Floats, Ints

ROUNDING = 1e-9  # ten stakes of a tenth must not count as more than the whole


@dataclass(frozen=True)
class Cap:
    """The most to stake: an amount, a share of the cash, or both."""

    amount: float = inf
    share: float | None = None

    def given(self, cash: float) -> float:
        return self.amount if self.share is None else min(self.amount, self.share * cash)


class Places(NamedTuple):
    """Where each leg of a slate's bets puts its stake."""

    bet: Ints
    part: Floats  # of its bet's stake
    match: Ints
    offer: Ints  # equal for legs that take the same money on offer
    available: Floats  # that money; NaN where it is not known
    # For each bet, the least that a unit at risk places: a lay's backer's stake, or a dutch's
    # smallest part.
    placed: Floats

    def within(self, stakes: Floats, group: Ints, cap: Floats | float) -> Floats:
        """The stakes, scaled down so that those with a leg in one group stay within its cap."""
        same = np.unique(group, return_inverse=True)[1]
        total, scale = np.bincount(same, stakes[self.bet] * self.part)[same], np.ones(len(stakes))
        np.minimum.at(
            scale, self.bet, np.divide(cap, total, out=np.ones(len(same)), where=total > cap)
        )
        return stakes * scale


@dataclass(frozen=True)
class Limits:
    min_stake: float = 0
    max_stake: float = inf
    step: float = 0
    match: Cap = Cap()
    slate: Cap = Cap()
    monthly_loss: Cap = Cap()  # a share is of the bank as the month began

    def stopped(self, now: np.datetime64, settled: Settled, start: float) -> bool:
        """Whether the results of this calendar month have at some point lost all that they may."""
        first = settled.time.searchsorted(now.astype("datetime64[M]").astype(settled.time.dtype))
        most = self.monthly_loss.given(start + float(settled.profit[:first].sum()))
        # Results that come in together count together.
        time, profit = settled.time[first:], settled.profit[first:].cumsum()
        lowest = profit[time.searchsorted(time, side="right") - 1].min(initial=inf)
        return bool(lowest <= -most * (1 - ROUNDING))

    def apply(self, stakes: Floats, places: Places, cash: float, counts: Counter[Reason]) -> Floats:
        """Cut one slate's stakes to the limits, counting the bets that each limit touches."""

        def cut(to: Floats, reason: Reason) -> Floats:
            counts[reason] += int(np.count_nonzero(to < stakes * (1 - ROUNDING)))
            return to

        if self.max_stake < inf:
            stakes = cut(np.minimum(stakes, self.max_stake), Reason.MAXIMUM_STAKE)
        if not np.isnan(places.available).all():
            stakes = cut(
                places.within(stakes, places.offer, places.available), Reason.MONEY_ON_OFFER
            )
        if (cap := self.match.given(cash)) < inf:
            stakes = cut(places.within(stakes, places.match, cap), Reason.MATCH_CAP)
        if (asked := stakes.sum()) > (cap := self.slate.given(cash)) * (1 + ROUNDING):
            stakes = cut(stakes * (cap / asked), Reason.SLATE_CAP)
        if self.min_stake or self.step:
            stepped = np.floor(stakes / self.step + ROUNDING) * self.step if self.step else stakes
            # An exchange's minimum is on the backer's stake, even for a lay.
            small = (stepped * places.placed < self.min_stake * (1 - ROUNDING)) | (stepped == 0)
            stakes = cut(np.where(small, 0, stakes), Reason.UNDER_MINIMUM)
            stakes = cut(np.where(small, 0, stepped), Reason.STAKE_STEP)
        return stakes


NO_LIMITS = Limits()
