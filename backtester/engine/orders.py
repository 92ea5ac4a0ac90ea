"""Orders: bets and their legs as priced columns, and the stakes that were placed on them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from backtester.engine.reasons import Reason
from backtester.market.arrays import Array, Bools, Floats, Ints, group_numbers
from backtester.market.selections import MARKETS, MULTIPLE
from backtester.market.settlement import risk_odds, settle

SINGLE, TRADE = "single", "trade"
KINDS = (SINGLE, TRADE, MULTIPLE)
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

    def __len__(self) -> int:
        return len(self.row)

    def take(self, which: Ints | Bools) -> Legs:
        return Legs(**{name: column[which] for name, column in vars(self).items()})

    @property
    def stated(self) -> Bools:
        return ~np.isnan(self.stated_profit)

    def winning(self, probability: Floats) -> Floats:
        """The chance that each wins, from the chance that its selection happens."""
        return np.where(self.lay, 1 - probability, probability)


@dataclass(frozen=True, eq=False)
class Orders:
    """Bets as priced columns. A bet has one leg, or several that follow each other in `legs`."""

    legs: Legs
    starts: Ints  # each bet's first leg
    weight: Floats
    strategy: Ints  # whose it is, where several share a bank

    def __len__(self) -> int:
        return len(self.starts)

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
    def row(self) -> Ints:
        """The match of each bet's first leg."""
        return self.legs.row[self.starts]

    @property
    def lay(self) -> Bools:
        """Whether each bet is a lay. A multiple is a back, whatever its legs are."""
        lay: Bools = self.legs.lay[self.starts] & (self.sizes == 1)
        return lay

    @property
    def kind(self) -> Ints:
        """Places in KINDS."""
        return np.where(self.sizes > 1, KINDS.index(MULTIPLE), self.legs.close[self.starts])

    @property
    def odds(self) -> Floats:
        """What a unit at risk returns if all goes well, before commission."""
        return self.over_legs(np.multiply, risk_odds(self.legs.odds, self.legs.lay))

    @property
    def commission(self) -> Floats:
        return self.over_legs(np.maximum, self.legs.commission)

    @cached_property
    def void(self) -> Bools:
        return self.over_legs(np.logical_and, np.isnan(self.legs.share))

    def chance(self, probability: Floats) -> Floats:
        """The chance that each bet wins, from the chances of its legs' selections."""
        return self.over_legs(np.multiply, self.legs.winning(probability))

    def per_unit(self) -> Floats:
        legs = self.legs
        profit = settle(self.starts, legs.share, legs.odds, legs.lay, legs.exit_odds)
        if legs.stated.any():
            return np.where(legs.stated[self.starts], legs.stated_profit[self.starts], profit)
        return profit

    def pools(self) -> Ints:
        """Equal for bets whose winnings are netted for commission. A multiple stands alone."""
        legs, alone = self.legs.take(self.starts), np.where(self.sizes > 1, self.starts, -1)
        line = np.where(np.isin(legs.market, _MARKET_PER_LINE), legs.line, np.nan)
        return group_numbers(legs.row, legs.market, line, legs.commission, alone)

    def take(self, which: Ints | Bools) -> Orders:
        starts, sizes = self.starts[which], self.sizes[which]
        new_starts = sizes.cumsum() - sizes
        legs = np.repeat(starts - new_starts, sizes) + np.arange(sizes.sum())
        if len(legs) == len(self.legs) and (legs[1:] > legs[:-1]).all():
            return self
        return Orders(self.legs.take(legs), new_starts, self.weight[which], self.strategy[which])

    @classmethod
    def joined(cls, pieces: Sequence[Orders]) -> Orders:
        """End to end. Each bet's `strategy` becomes the number of its piece."""
        columns = [vars(piece.legs) for piece in pieces]
        legs = Legs(**{name: np.concatenate([c[name] for c in columns]) for name in columns[0]})
        sizes = np.concatenate([piece.sizes for piece in pieces])
        strategy = np.repeat(np.arange(len(pieces), dtype=np.int16), list(map(len, pieces)))
        return cls(
            legs, sizes.cumsum() - sizes, np.concatenate([p.weight for p in pieces]), strategy
        )

    def in_order(self, slate: Ints) -> Orders:
        """Fixture order, whatever order a strategy chose, decides which stakes are paid first."""
        row = self.row
        selection = self.legs.selection[self.starts]
        place = (slate[row] * len(slate) + row) * (int(selection.max(initial=0)) + 1) + selection
        return self.take(np.argsort(place, kind="stable"))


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
