"""The bankroll: it pays stakes slate by slate, and takes the returns as results become known."""

from __future__ import annotations

from array import array
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from math import inf
from operator import add, mul

import numpy as np

from backtester.engine.limits import NO_LIMITS, ROUNDING, Cap, Limits, Places
from backtester.engine.orders import KINDS, Orders, Staked
from backtester.engine.reasons import UNPAID, UNSIZED, Reason
from backtester.engine.settled import BankPosition, Settled, SettledSoFar
from backtester.engine.shared_selections import OpenStakes, SharedSelections
from backtester.engine.slates import Sizing, Slate
from backtester.engine.staking import StakingPlan
from backtester.engine.user_code import blaming, fresh
from backtester.errors import BacktestError
from backtester.market.arrays import Floats, Ints, firsts, group_numbers
from backtester.market.clock import Clock
from backtester.market.settlement import after_commission

USUAL_BANK, _GREATEST_BANK = 1000.0, 1e15
_NEXT_TO_NOTHING = 1e-3  # of the starting bank: 1% of that much of the usual one is a penny


class _OutOfCashError(Exception):
    """The bank could not pay a stake, in a pass that may not refuse stakes."""

    def __init__(self, by_rounding: bool = False) -> None:
        self.by_rounding = by_rounding


@dataclass(frozen=True)
class Bankroll:
    plan: StakingPlan
    bank: float | None = None
    limits: Limits = NO_LIMITS
    shrink: float = 0.0  # how far a strategy's probabilities are moved towards the market's
    # For picks, of which none is settled before the last is sized:
    standing: BankPosition | None = None
    open_stakes: OpenStakes = field(default_factory=dict)

    def play(self, bets: Orders, clock: Clock) -> Staked:
        """Stake and settle the bets. The default bank grows until it pays every stake."""
        start = USUAL_BANK if self.bank is None else self.bank
        in_one_batch = bool(vars(type(self.plan)).get("_ignores_bank"))  # a subclass may not
        with blaming(f"The staking plan {self.plan}"):
            while True:
                can_grow = self.bank is None and not self.plan.compounds and start < _GREATEST_BANK
                try:
                    with fresh(self.plan) as plan:
                        account = _Account(replace(self, plan=plan), bets, clock, start, can_grow)
                        return account.play(in_one_batch)
                except _OutOfCashError as short:
                    if can_grow and not short.by_rounding:
                        start *= 10
                    else:
                        in_one_batch = False


class _Account:
    """One pass over the bets. At every moment, cash = start + settled profit − open stakes."""

    def __init__(
        self, bankroll: Bankroll, bets: Orders, clock: Clock, start: float, can_grow: bool
    ) -> None:
        self.plan, self.limits = bankroll.plan, bankroll.limits
        if self.limits.slate.share is None:
            cap = replace(self.limits.slate, share=self.plan.slate_cap)
            self.limits = replace(self.limits, slate=cap)
        self.standing = bankroll.standing
        self.counts: Counter[Reason] = Counter()
        self.bets = bets = self._sizable(bets)
        self.start, self.cash, self.can_grow = start, start, can_grow
        self.offered = clock.offered[bets.row]
        self.sizing = Sizing(bets, bankroll.shrink)
        self.weights: list[float] = bets.weight.tolist() if (bets.weight != 1).any() else []
        self.limited = self.limits != NO_LIMITS or not np.isnan(bets.legs.available).all()
        self.shared = SharedSelections.of(bets, self.plan, bankroll.open_stakes)
        self.least_unpaid = inf
        self.known = bets.over_legs(np.maximum, clock.known[bets.legs.row])
        self.by_result = np.argsort(self.known.view(np.int64), kind="stable")
        self.stakes, self.profits = array("d"), array("d")
        per_unit, self.rates = bets.per_unit(), bets.commission
        self.pools = bets.pools() if self.rates.any() else None
        if self.pools is not None and np.bincount(self.pools).max() == 1:
            # No two bets are netted, so the commission does not depend on the stakes.
            per_unit, self.pools = after_commission(per_unit, self.rates, self.pools), None
        self.per_unit = per_unit.data
        self.due = 0  # how many of `by_result` have been settled

    def _sizable(self, bets: Orders) -> Orders:
        for place, kind in enumerate(KINDS):
            if kind not in self.plan.sizes:
                self.counts[UNSIZED[kind]] = int((unsized := bets.kind == place).sum())
                bets = bets.take(~unsized)
        if self.plan.needs_probability:
            unsized = np.isnan(bets.chance(bets.legs.probability))
            self.counts[Reason.NO_PROBABILITY] = int(unsized.sum())
            bets = bets.take(~unsized)
        return bets

    def settled(self) -> Settled:
        if self.standing:
            return self.standing.settled
        return self._settled.first(self.due, self.stakes, self.profits)

    def _stopped(self) -> bool:
        settled, start = self.settled(), self.start
        if self.standing:  # the bank as it was before those bets
            start += self.standing.open_stakes - float(settled.profit.sum())
        return self.limits.stopped(self.offered[len(self.stakes)], settled, start)

    @cached_property
    def _settled(self) -> SettledSoFar:
        return SettledSoFar(self.by_result, self.known, self.sizing.odds, self.bets.void)

    def play(self, in_one_batch: bool) -> Staked:
        starts = firsts(self.offered)
        bounds = np.append(starts, len(self.bets))
        due = self.known[self.by_result].searchsorted(self.offered[starts], side="right")
        if in_one_batch and len(starts) and not self.limited:
            self.cash = inf  # all the bets are one slate, and the cash is checked afterwards
            self._place_slates(bounds[[0, -1]], due[:1])
            held = self._cash_before_slates(bounds, due)
        else:
            held = self._place_slates(bounds, due)

        stake, profit = np.asarray(self.stakes), np.asarray(self.profits)
        placed_at = np.flatnonzero(stake > 0)
        refused = sum(self.counts[reason] for reason in UNPAID)
        self.counts[Reason.SIZED_AT_ZERO] = len(stake) - len(placed_at) - refused
        broke_below = self.start * _NEXT_TO_NOTHING
        if self.least_unpaid < inf:
            broke_below = max(broke_below, float(stake[placed_at].min(initial=self.least_unpaid)))
        cash = np.repeat(held, np.diff(bounds))
        stake = np.where(self.bets.legs.free[self.bets.starts], 0, stake)
        columns = stake[placed_at], profit[placed_at], cash[placed_at]
        return Staked(self.bets.take(placed_at), *columns, self.start, broke_below, +self.counts)

    def _place_slates(self, bounds: Ints, due: Ints) -> Floats:
        """Place the bets, and give the cash that was held as each slate was offered."""
        # Views and arrays give plain floats, which are quicker than NumPy's on so few at a time.
        queue, returns, held = self.by_result.data, array("d"), array("d")
        placed: list[float] = []
        made: list[float] = []
        for (first, end), now_due in zip(pairwise(bounds.tolist()), due.tolist(), strict=True):
            returns.extend(map(add, placed, made))  # of the slate before
            self.cash += sum(map(returns.__getitem__, queue[self.due : now_due]))
            self.due = now_due
            held.append(self.cash)
            placed = self._pay(self._size(first, end))
            made = self._profits(placed, first, end)
            self.stakes.fromlist(placed)
            self.profits.fromlist(made)
        return np.asarray(held)

    def _cash_before_slates(self, bounds: Ints, due: Ints) -> Floats:
        stakes, profits = np.asarray(self.stakes), np.asarray(self.profits)
        paid = np.append(0, stakes.cumsum())[bounds]
        returned = np.append(0, (stakes + profits)[self.by_result].cumsum())[due]
        left = self.start + returned - paid[1:]
        if left.min() < 0:
            raise _OutOfCashError(by_rounding=left.min() >= -self.start * ROUNDING)
        return np.asarray(left + np.diff(paid))

    def _profits(self, stakes: list[float], first: int, end: int) -> list[float]:
        """The profit of each bet of a slate, after commission."""
        made = list(map(mul, stakes, self.per_unit[first:end]))
        if self.pools is not None:
            pool = np.unique(self.pools[first:end], return_inverse=True)[1]
            made = after_commission(np.array(made), self.rates[first:end], pool).tolist()
        return made

    def _size(self, first: int, end: int) -> list[float]:
        slate = Slate(self.sizing, first, end, self.offered, self.settled)
        asked = self.plan.stakes(slate, self.cash)
        count = end - first
        stakes = [asked] if isinstance(asked, (float, int)) else np.ravel(asked).tolist()
        if len(stakes) not in (1, count) or not (min(stakes) >= 0 and sum(stakes) < inf):
            raise BacktestError(f"It must give {count} stakes of 0 or more, and gave {asked}.")
        stakes *= count // len(stakes)
        if self.weights:
            stakes = list(map(mul, stakes, self.weights[first:end]))
        if self.shared:
            stakes = self.shared.staked_once(np.array(stakes), slice(first, end), self.counts)
        if self.limited:
            limits = self.limits
            if limits.monthly_loss != Cap() and self._stopped():
                self.counts[Reason.STOP_LOSS] += sum(stake > 0 for stake in stakes)
                return [0.0] * count
            places = self._places(first, end)
            stakes = limits.apply(np.array(stakes, float), places, self.cash, self.counts).tolist()
        return stakes

    @cached_property
    def _every_place(self) -> tuple[Places, list[int]]:
        legs = self.bets.legs
        offer = group_numbers(legs.row, legs.selection, legs.line, legs.lay)
        bounds = [*self.bets.starts.tolist(), len(legs)]
        backers = np.where(self.bets.lay, self.bets.odds - 1, 1)
        return Places(self.bets.owner, legs.row, offer, legs.available, backers), bounds

    def _places(self, first: int, end: int) -> Places:
        (bet, match, offer, available, backers), bounds = self._every_place
        legs = slice(bounds[first], bounds[end])
        return Places(
            bet[legs] - first, match[legs], offer[legs], available[legs], backers[first:end]
        )

    def _pay(self, stakes: list[float]) -> list[float]:
        """Take the stakes out of the cash, refusing in fixture order those that it cannot cover."""
        if self.cash < self.start * _NEXT_TO_NOTHING and self.plan.compounds:
            # A share of the bank can always be paid, so such a plan would go on betting dust.
            self.counts[Reason.NO_CASH] += sum(stake > 0 for stake in stakes)
            return [0.0] * len(stakes)
        if (total := sum(stakes)) <= self.cash:
            self.cash -= total
            return stakes
        slack, left = self.cash * ROUNDING, self.cash
        for index, stake in enumerate(stakes):
            if stake <= left:
                left -= stake
            elif stake <= left + slack:
                stakes[index], left = left, 0.0
            elif self.can_grow:
                raise _OutOfCashError
            else:
                stakes[index] = 0.0
                self.counts[Reason.NO_CASH] += 1
                self.least_unpaid = min(self.least_unpaid, stake)
        self.cash = left
        return stakes
