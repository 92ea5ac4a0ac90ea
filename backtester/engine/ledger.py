"""Bets and their legs as columns, and the ledger of those that were placed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from backtester.market.arrays import Array, Bools, Floats, Ints, group_numbers
from backtester.market.settlement import exit_that_makes, risk_odds, settle

SINGLE, TRADE, MULTIPLE = KINDS = ("single", "trade", "multiple")
STATED = -1  # the taker of a bet that brought its own price
NO_MARKET = -1  # that of a bet on record whose kind we do not understand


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

    def __len__(self) -> int:
        return len(self.row)

    def take(self, which: Ints | Bools) -> Legs:
        return Legs(**{name: column[which] for name, column in vars(self).items()})

    @property
    def stated_profit(self) -> Bools:
        """Which ended at a profit that their record states, such as a cash-out's."""
        return np.asarray(~self.close & ~np.isnan(self.exit_odds))

    def state_profits(self, profit: Floats) -> None:
        """Settle at a profit on each unit at risk, where that is not NaN, whatever the result."""
        these = ~np.isnan(profit)
        self.exit_odds[these] = exit_that_makes(profit[these], self.odds[these], self.lay[these])
        self.share[these], self.close[these] = np.sign(profit[these]), False
        self.commission[these], self.market_probability[these] = 0, np.nan

    def winning(self, probability: Floats) -> Floats:
        """The chance that each wins, from the chance that its selection happens."""
        return np.where(self.lay, 1 - probability, probability)


@dataclass(frozen=True, eq=False)
class Bets:
    """Bets at their terms. Each has one leg, or several that follow each other in `legs`."""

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
        return settle(self.starts, legs.share, legs.odds, legs.lay, legs.exit_odds)

    def pools(self) -> Ints:
        """Equal for bets whose winnings are netted for commission. A multiple stands alone."""
        legs, alone = self.legs.take(self.starts), np.where(self.sizes > 1, self.starts, -1)
        # An exchange lists each line as a market of its own.
        return group_numbers(legs.row, legs.market, legs.line, legs.commission, alone)

    def take(self, which: Ints | Bools) -> Bets:
        starts, sizes = self.starts[which], self.sizes[which]
        new_starts = sizes.cumsum() - sizes
        legs = np.repeat(starts - new_starts, sizes) + np.arange(sizes.sum())
        if len(legs) == len(self.legs) and (legs[1:] > legs[:-1]).all():
            return self
        return Bets(self.legs.take(legs), new_starts, self.weight[which], self.strategy[which])

    @classmethod
    def joined(cls, pieces: Sequence[Bets]) -> Bets:
        """End to end. Each bet's `strategy` becomes the number of its piece."""
        columns = [vars(piece.legs) for piece in pieces]
        legs = Legs(**{name: np.concatenate([c[name] for c in columns]) for name in columns[0]})
        sizes = np.concatenate([piece.sizes for piece in pieces])
        strategy = np.repeat(np.arange(len(pieces), dtype=np.int16), list(map(len, pieces)))
        return cls(
            legs, sizes.cumsum() - sizes, np.concatenate([p.weight for p in pieces]), strategy
        )

    def in_order(self, slate: Ints) -> Bets:
        """Fixture order, whatever order a strategy chose, decides which stakes are paid first."""
        row = self.row
        selection = self.legs.selection[self.starts]
        place = (slate[row] * len(slate) + row) * (int(selection.max(initial=0)) + 1) + selection
        return self.take(np.argsort(place, kind="stable"))


@dataclass(frozen=True, eq=False)
class Ledger:
    """The bets that were placed. A void one makes nothing."""

    bets: Bets
    stake: Floats  # the money at risk, which for a lay is its liability
    profit: Floats
    cash: Floats  # what was held when each bet was sized
    start: float
    broke_below: float  # a bank under this can pay for no more of the plan's stakes
    counts: Counter[str]  # the bets refused, cut or not staked, by reason
