"""Orders: bets and their legs as priced columns, and the stakes that were placed on them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

import numpy as np

from backtester.engine.reasons import Reason
from backtester.market.arrays import Array, Bools, Floats, Ints, group_numbers
from backtester.market.money import net_odds
from backtester.market.selections import DUTCH, MARKETS, MULTIPLE
from backtester.market.settlement import after_commission, risk_odds, settle

T = TypeVar("T")
SINGLE, TRADE = "single", "trade"
KINDS = (SINGLE, TRADE, MULTIPLE, DUTCH)
STATED = -1  # the taker of a bet that brought its own price
OTHER_MARKET = len(MARKETS)  # markets that we do not understand are numbered from here
_MARKET_PER_LINE = [n for n, m in enumerate(MARKETS.values()) if m.lines and not m.lines.one_market]


@dataclass(frozen=True, eq=False)
class Legs:
    row: Ints  # of the match
    selection: Ints
    line: Floats
    lay: Bools
    odds: Floats  # the price struck, after slippage
    close: Bools  # whether it is to be traded out
    exit_odds: Floats  # the price of that; NaN if it runs to its result
    commission: Floats
    takers: Ints  # two indexes into the offers' takers, or STATED
    market: Ints  # in which the money is placed
    available: Floats  # the most that can be put at risk; NaN where that is not known
    probability: Floats  # the strategy's own, that the selection happens; NaN where it gave none
    market_probability: Floats  # the same, margin-free, from the prices on offer
    share: Floats  # of its own stake that won (positive) or lost; NaN if it is void
    # Its bet's profit on a unit, where a record says so and the match does not; otherwise NaN.
    stated_profit: Floats
    free: Bools  # whether its bet is a free one, whose stake is not at risk
    dutched: Bools  # whether its bet's stake is split over outcomes of one market

    # Legs that are taken from shared legs copy a column only when it is read.
    _shared: ClassVar[SharedLegs | None] = None
    _places: ClassVar[Ints]
    has_own_probability: ClassVar[bool] = False

    def __len__(self) -> int:
        return len(self._places if self._shared else self.row)

    def __getattr__(self, name: str) -> Array:
        if name not in _LEG_COLUMNS or self._shared is None:
            raise AttributeError(name)
        column: Array = getattr(self._shared.legs, name).take(self._places, 0)
        vars(self)[name] = column
        return column

    def _view(self, shared: SharedLegs, places: Ints, **own: Array | bool) -> Legs:
        view = object.__new__(Legs)
        vars(view).update(own, _shared=shared, _places=places)
        return view

    def take(self, which: Ints | Bools) -> Legs:
        if self._shared is None:
            return Legs(**{name: getattr(self, name)[which] for name in _LEG_COLUMNS})
        which = np.flatnonzero(which) if which.dtype == bool else cast(Ints, which)
        places = which if self._places is self._shared.every else self._places[which]
        view = self._view(self._shared, places)
        return view.with_probability(self.probability[which]) if self.has_own_probability else view

    def to_share(self) -> Legs:
        """The same legs, for many runs to take their own from."""
        shared = SharedLegs(self, np.arange(len(self)))
        return self._view(shared, shared.every)

    def with_probability(self, probability: Floats) -> Legs:
        assert self._shared
        return self._view(
            self._shared, self._places, probability=probability, has_own_probability=True
        )

    @property
    def origin(self) -> tuple[SharedLegs, Ints] | None:
        """The shared legs that these were taken from, if any, and their places there."""
        return (self._shared, self._places) if self._shared else None

    def each(self, work: Callable[[Legs], Array]) -> Array:
        """A value for each leg, from its own terms. For shared legs, it is worked out once."""
        if self._shared is None:
            return work(self)
        return self._shared.cached(work).take(self._places, -1)

    @property
    def stated(self) -> Bools:
        return ~np.isnan(self.stated_profit)

    def anywhere(self, test: Callable[[Legs], Bools]) -> bool:
        """Whether any leg passes a test, which few do."""
        if self._shared and not self._shared.cached(lambda legs: test(legs).any(), (any, test)):
            return False
        return bool(self.each(test).any())

    def winning(self, probability: Floats) -> Floats:
        """The chance that each wins, from the chance that its selection happens."""
        return np.where(self.lay, 1 - probability, probability)


_LEG_COLUMNS = tuple(column.name for column in fields(Legs))


@dataclass(frozen=True, eq=False)
class SharedLegs:
    legs: Legs
    every: Ints  # their places
    _cache: dict[object, Any] = field(default_factory=dict)

    def cached(self, work: Callable[[Legs], T], key: object = None) -> T:
        if (key := key or work) not in self._cache:
            self._cache[key] = work(self.legs)
        value: T = self._cache[key]
        return value


def is_charged(legs: Legs) -> Bools:
    return np.not_equal(legs.commission, 0)


def _is_void(legs: Legs) -> Bools:
    return np.isnan(legs.share)


def _per_unit(legs: Legs, starts: Ints | None = None, part: Floats | None = None) -> Floats:
    """Without `starts`, each leg is a single."""
    starts = np.arange(len(legs)) if starts is None else starts
    profit = settle(starts, legs.share, legs.odds, legs.lay, legs.exit_odds, part)
    if legs.stated.any():
        return np.where(legs.stated[starts], legs.stated_profit[starts], profit)
    return profit


@dataclass(frozen=True, eq=False)
class Orders:
    """Bets as priced columns. A bet has one leg, or several that follow each other in `legs`.

    The whole stake of a multiple rides on each leg. That of a dutch is split over its legs.
    """

    legs: Legs
    starts: Ints  # each bet's first leg
    weight: Floats
    strategy: Ints  # whose it is, where several share a bank

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def are_singles(self) -> bool:
        return len(self) == len(self.legs)

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.starts, append=len(self.legs))

    @property
    def owner(self) -> Ints:
        """The bet of each leg."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def over_legs(self, combine: np.ufunc, values: Array) -> Array:
        """A value for each bet, from one for each leg."""
        return values if len(values) == len(self) else combine.reduceat(values, self.starts)

    @property
    def is_dutch(self) -> Bools:
        return self.legs.dutched[self.starts]

    @property
    def is_multiple(self) -> Bools:
        return (self.sizes > 1) & ~self.is_dutch

    @cached_property
    def has_dutch(self) -> bool:
        return not self.are_singles and bool(self.legs.dutched.any())

    @cached_property
    def _charged_apart(self) -> Bools:
        """The dutches whose legs are at different firms, and so are not netted for commission."""
        takers = self.legs.takers[:, 0]
        elsewhere = self.over_legs(np.logical_or, takers != takers[self.starts][self.owner])
        return np.asarray(self.is_dutch & elsewhere)

    @cached_property
    def own_commission(self) -> Floats:
        """The rate that each leg pays by itself, and that its bet's price already allows for."""
        return np.asarray(self.legs.commission * self._charged_apart[self.owner])

    @cached_property
    def _implied(self) -> Floats:
        """The stake on each leg that returns 1."""
        with np.errstate(divide="ignore"):
            return 1 / net_odds(self.legs.odds, self.own_commission)

    @cached_property
    def part(self) -> Floats:
        """The part of its bet's stake that each leg has."""
        if not self.has_dutch:
            return np.ones(len(self.legs))
        whole = self.over_legs(np.add, self._implied)[self.owner]
        with np.errstate(invalid="ignore"):
            return np.where(self.legs.dutched, self._implied / whole, 1)

    @property
    def row(self) -> Ints:
        """The match of each bet's first leg."""
        return self.legs.row if self.are_singles else self.legs.row[self.starts]

    @property
    def lay(self) -> Bools:
        """Whether each bet is a lay. A multiple is a back, whatever its legs are."""
        lay: Bools = self.legs.lay[self.starts] & (self.sizes == 1)
        return lay

    @property
    def kind(self) -> Ints:
        """Places in KINDS."""
        several = np.where(self.is_dutch, KINDS.index(DUTCH), KINDS.index(MULTIPLE))
        return np.where(self.sizes > 1, several, self.legs.close[self.starts])

    @property
    def odds(self) -> Floats:
        """What a unit at risk returns if all goes well, before commission."""
        odds = self.over_legs(np.multiply, risk_odds(self.legs.odds, self.legs.lay))
        if self.has_dutch:
            return np.where(self.is_dutch, 1 / self.over_legs(np.add, self._implied), odds)
        return odds

    @property
    def commission(self) -> Floats:
        rate = self.over_legs(np.maximum, self.legs.commission)
        return np.where(self._charged_apart, 0, rate) if self.has_dutch else rate

    @cached_property
    def void(self) -> Bools:
        return self.over_legs(np.logical_and, self.legs.each(_is_void))

    def chance(self, probability: Floats) -> Floats:
        """The chance that each bet wins, from the chances of its legs' selections."""
        return self.winning(self.legs.winning(probability))

    def winning(self, of_legs: Floats) -> Floats:
        """The same from the chances that its legs win. A multiple needs all, and a dutch one."""
        every = self.over_legs(np.multiply, of_legs)
        if self.has_dutch:
            return np.where(self.is_dutch, np.minimum(self.over_legs(np.add, of_legs), 1), every)
        return every

    def per_unit(self) -> Floats:
        """Each bet's profit on a unit, before its `commission`."""
        if self.are_singles:
            return self.legs.each(_per_unit)
        profit = _per_unit(self.legs, self.starts, self.part)
        if self.has_dutch and self.own_commission.any():
            gross = np.nan_to_num(self.part * _per_unit(self.legs))
            firm = group_numbers(self.owner, self.legs.takers[:, 0])
            charged = gross - after_commission(gross, self.own_commission, firm)
            profit -= self.over_legs(np.add, charged)
        return profit

    def pools(self) -> Ints:
        """Equal for bets whose winnings are netted for commission. A multiple stands alone."""
        legs, alone = self.legs.take(self.starts), np.where(self.is_multiple, self.starts, -1)
        line = np.where(np.isin(legs.market, _MARKET_PER_LINE), legs.line, np.nan)
        return group_numbers(legs.row, legs.market, line, self.commission, alone)

    def take(self, which: Ints | Bools) -> Orders:
        if self.are_singles:
            if which.dtype == bool and which.all():
                return self
            legs = self.legs.take(which)

            def taken(values: Array) -> Array:
                is_one_value = values.strides == (0,)
                return values[: len(legs)] if is_one_value else values[which]

            return Orders(legs, self.starts[: len(legs)], *map(taken, (self.weight, self.strategy)))
        starts, sizes = self.starts[which], self.sizes[which]
        new_starts = sizes.cumsum() - sizes
        places = np.repeat(starts - new_starts, sizes) + np.arange(sizes.sum())
        return Orders(self.legs.take(places), new_starts, self.weight[which], self.strategy[which])

    @classmethod
    def joined(cls, pieces: Sequence[Orders]) -> Orders:
        """End to end. Each bet's `strategy` becomes the number of its piece."""
        columns = ([getattr(piece.legs, name) for piece in pieces] for name in _LEG_COLUMNS)
        legs = Legs(*map(np.concatenate, columns))
        sizes = np.concatenate([piece.sizes for piece in pieces])
        strategy = np.repeat(np.arange(len(pieces), dtype=np.int16), list(map(len, pieces)))
        return cls(
            legs, sizes.cumsum() - sizes, np.concatenate([p.weight for p in pieces]), strategy
        )

    def in_order(self, slate: Ints) -> Orders:
        """Fixture order, whatever order a strategy chose, decides which stakes are paid first."""
        order = self.fixture_order(slate)
        return self if (order[1:] > order[:-1]).all() else self.take(order)

    def fixture_order(self, slate: Ints) -> Ints:
        row = self.row
        selection = self.legs.selection[self.starts]
        place = (slate[row] * len(slate) + row) * (int(selection.max(initial=0)) + 1) + selection
        return np.argsort(place, kind="stable")


class OtherEvent(NamedTuple):
    """What a recorded bet is on where the matches lack it. Its row comes after theirs."""

    date: str
    home: str
    away: str


class StatedBets(NamedTuple):
    """Recorded bets whose profits are known, so that they need no price and no result."""

    bets: Orders
    other_events: Sequence[OtherEvent]


@dataclass(frozen=True, eq=False)
class Staked:
    """The orders that a bankroll placed, with their money. A void bet makes nothing."""

    bets: Orders
    stake: Floats  # the money at risk, which for a lay is its liability
    profit: Floats
    cash: Floats  # what was held when each bet was sized
    start: float
    broke_below: float  # a bank under this can pay for no more of the plan's stakes
    counts: Counter[Reason]  # the bets refused, cut or not staked, by reason
    follows_results: bool = False  # whether the plan read earlier results
    stalled: bool = False  # whether such a plan ended on a stake that the bank could never pay
