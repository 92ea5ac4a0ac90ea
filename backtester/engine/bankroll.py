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

from backtester.engine.level_stakes import LevelStakes, Timetable
from backtester.engine.limits import NO_LIMITS, ROUNDING, Cap, Limits, Places
from backtester.engine.orders import KINDS, Legs, Orders, Staked, is_charged
from backtester.engine.reasons import UNPAID, UNSIZED, Reason
from backtester.engine.settled import BankPosition, Settled, SettledSoFar
from backtester.engine.shared_selections import OpenStakes, SharedSelections
from backtester.engine.slates import Sizing, Slate
from backtester.engine.staking import Fixed, StakingPlan
from backtester.engine.user_code import blaming, fresh
from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Floats, Ints, group_numbers
from backtester.market.clock import Clock
from backtester.market.settlement import after_commission

USUAL_BANK, _GREATEST_BANK = 1000.0, 1e15
_NEXT_TO_NOTHING = 1e-3  # of the starting bank: 1% of that much of the usual one is a penny


class _OutOfCashError(Exception):
    """The bank could not pay a stake, in a pass that may not refuse stakes."""


def _is_limited(legs: Legs) -> Bools:
    return ~np.isnan(legs.available)


def _is_free(legs: Legs) -> Bools:
    return legs.free


def _sizable(bets: Orders, plan: StakingPlan, counts: Counter[Reason]) -> Orders:
    for place, kind in enumerate(KINDS):
        if kind not in plan.sizes:
            counts[UNSIZED[kind]] = int((unsized := bets.kind == place).sum())
            bets = bets.take(~unsized)
    if plan.needs_probability:
        unsized = np.isnan(bets.chance(bets.legs.probability))
        counts[Reason.NO_PROBABILITY] = int(unsized.sum())
        bets = bets.take(~unsized)
    return bets


def _per_unit(bets: Orders) -> tuple[Floats, Ints | None]:
    """Each bet's profit on a unit, and the pools in which commission is still to be charged."""
    per_unit = bets.per_unit()
    if not bets.legs.anywhere(is_charged):
        return per_unit, None
    if np.bincount(pools := bets.pools()).max() > 1:
        return per_unit, pools
    # No two bets are netted, so the commission does not depend on the stakes.
    return after_commission(per_unit, bets.commission, pools), None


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
        """Stake and settle the bets.

        The default bank grows until it pays every stake, but not for stakes that follow results.
        """
        start = USUAL_BANK if self.bank is None else self.bank
        with blaming(f"The staking plan {self.plan}"):
            level = self._level(bets, clock)
            flow = level and level.cash_flow(clock)
            while True:
                can_grow = self._can_grow and start < _GREATEST_BANK
                if level and flow:
                    returned, paid, sizes = flow
                    least = (left := start + returned - paid[1:]).min()
                    if least >= 0:
                        cash = np.repeat(left + np.diff(paid), sizes)
                        return _placed(*level, cash, start)
                    if can_grow and least < -start * ROUNDING:
                        start *= 10
                        continue
                try:
                    with fresh(self.plan) as plan:
                        return _Account(
                            replace(self, plan=plan), bets, clock, start, can_grow
                        ).play()
                except _OutOfCashError:
                    start *= 10

    def play_without_cash(self, bets: Orders, clock: Clock) -> Staked | None:
        """The same with NaN for the bank and the cash, if no stake depends on them."""
        level = self._level(bets, clock) if self._can_grow else None
        return level and _placed(*level, np.broadcast_to(np.nan, len(level.bets)), np.nan)

    def play_level(self, bets: Orders, clock: Clock) -> Staked:
        """A unit on every bet that the plan can size, whatever the plan and the limits say."""
        staked = Bankroll(Fixed()).play(_sizable(bets, self.plan, Counter()), clock)
        return replace(staked, cash=np.ones(len(staked.cash)))  # so that no return compounds

    @property
    def _can_grow(self) -> bool:
        return self.bank is None and not self.plan.compounds

    def _level(self, bets: Orders, clock: Clock) -> LevelStakes | None:
        """All the stakes at once, if nothing but a lack of cash could change one."""
        ignores_bank = vars(type(self.plan)).get("_ignores_bank")  # a subclass may not
        if not ignores_bank or self.limits != NO_LIMITS or bets.legs.anywhere(_is_limited):
            return None
        if not len(bets := _sizable(bets, self.plan, counts := Counter[Reason]())):
            return None
        slate = Slate(Sizing(bets, self.shrink), 0, len(bets), clock.offered[:0], _none_settled)
        stake = np.asarray(self.plan.stakes(slate, inf)) * bets.weight
        if shared := SharedSelections.of(bets, self.plan, self.open_stakes):
            stake = np.array(shared.staked_once(stake, slice(None), counts))
        per_unit, pools = _per_unit(bets)
        profit = stake * per_unit
        if pools is not None:
            profit = after_commission(profit, bets.commission, pools)
        return LevelStakes(bets, stake, profit, counts)


def _none_settled() -> Settled:
    times, money = np.empty(0, "datetime64[s]"), np.empty(0)
    return Settled(times, money, money, money, times)


def _placed(
    bets: Orders,
    stake: Floats,
    profit: Floats,
    counts: Counter[Reason],
    cash: Floats,
    start: float,
    least_unpaid: float = inf,
) -> Staked:
    """The bets that got a stake."""
    placed, broke_below = stake > 0, start * _NEXT_TO_NOTHING
    if passed_over := len(stake) - int(np.count_nonzero(placed)):
        bets, stake, profit, cash = bets.take(placed), stake[placed], profit[placed], cash[placed]
    counts[Reason.SIZED_AT_ZERO] = passed_over - sum(counts[reason] for reason in UNPAID)
    if least_unpaid < inf:
        broke_below = max(broke_below, float(stake.min(initial=least_unpaid)))
    if bets.legs.anywhere(_is_free):
        stake = np.where(bets.legs.free[bets.starts], 0, stake)
    return Staked(bets, stake, profit, cash, start, broke_below, +counts)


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
        self.bets = bets = _sizable(bets, self.plan, self.counts)
        self.start, self.cash, self.can_grow = start, start, can_grow
        self.offered, self.known, self.bounds, self.by_result, self.due_by_slate = Timetable.of(
            bets, clock
        )
        self.sizing = Sizing(bets, bankroll.shrink)
        self.weights: list[float] = bets.weight.tolist() if (bets.weight != 1).any() else []
        self.limited = self.limits != NO_LIMITS or bets.legs.anywhere(_is_limited)
        self.shared = SharedSelections.of(bets, self.plan, bankroll.open_stakes)
        self.least_unpaid = inf
        self.follows_results = False
        self.unpaid_since_paid = inf  # the least stake refused since the last slate with a bet
        self.stakes, self.profits = array("d"), array("d")
        (per_unit, self.pools), self.rates = _per_unit(bets), bets.commission
        self.per_unit = per_unit.data
        self.due = 0  # how many of `by_result` have been settled

    def settled(self) -> Settled:
        if self.standing:
            return self.standing.settled
        return self._settled.first(self.due, self.stakes, self.profits)

    def _settled_for_plan(self) -> Settled:
        if len(settled := self.settled()):
            self.follows_results, self.can_grow = True, False
        return settled

    def _stopped(self) -> bool:
        settled, start = self.settled(), self.start
        if self.standing:  # the bank as it was before those bets
            start += self.standing.open_stakes - float(settled.profit.sum())
        return self.limits.stopped(self.offered[len(self.stakes)], settled, start)

    @cached_property
    def _settled(self) -> SettledSoFar:
        return SettledSoFar(
            self.by_result, self.known, self.offered, self.sizing.odds, self.bets.void
        )

    def play(self) -> Staked:
        cash = np.repeat(self._place_slates(self.bounds, self.due_by_slate), np.diff(self.bounds))
        money = np.asarray(self.stakes), np.asarray(self.profits)
        staked = _placed(self.bets, *money, self.counts, cash, self.start, self.least_unpaid)
        if not self.follows_results:
            return staked
        stalled = self.start + sum(self.profits) < self.unpaid_since_paid < inf
        return replace(staked, follows_results=True, stalled=stalled)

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

    def _profits(self, stakes: list[float], first: int, end: int) -> list[float]:
        """The profit of each bet of a slate, after commission."""
        made = list(map(mul, stakes, self.per_unit[first:end]))
        if self.pools is not None:
            pool = np.unique(self.pools[first:end], return_inverse=True)[1]
            made = after_commission(np.array(made), self.rates[first:end], pool).tolist()
        return made

    def _size(self, first: int, end: int) -> list[float]:
        slate = Slate(self.sizing, first, end, self.offered, self._settled_for_plan)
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
        part = self.bets.part
        placed = np.where(self.bets.lay, self.bets.odds - 1, self.bets.over_legs(np.minimum, part))
        return Places(self.bets.owner, part, legs.row, offer, legs.available, placed), bounds

    def _places(self, first: int, end: int) -> Places:
        (bet, *of_legs, placed), bounds = self._every_place
        legs = slice(bounds[first], bounds[end])
        return Places._make([bet[legs] - first, *(c[legs] for c in of_legs), placed[first:end]])

    def _pay(self, stakes: list[float]) -> list[float]:
        """Take the stakes out of the cash, refusing in fixture order those that it cannot cover."""
        if self.cash < self.start * _NEXT_TO_NOTHING and self.plan.compounds:
            # A share of the bank can always be paid, so such a plan would go on betting dust.
            self.counts[Reason.NO_CASH] += sum(stake > 0 for stake in stakes)
            return [0.0] * len(stakes)
        if (total := sum(stakes)) <= self.cash:
            self.cash -= total
            if total:
                self.unpaid_since_paid = inf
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
                self.unpaid_since_paid = min(self.unpaid_since_paid, stake)
        if left < self.cash:
            self.unpaid_since_paid = inf
        self.cash = left
        return stakes
