"""The settled bets of a run, with their legs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from backtester.analysis.table import Table
from backtester.market.arrays import Bools, Ints, firsts


@dataclass(frozen=True, eq=False)
class BetTable(Table):
    """A row for each bet. A single's row is its leg too, so legs are kept only beside multiples.

    A multiple's row has the match of its last leg, and is a back at the product of their prices.
    """

    leg_table: Table | None = None  # every bet's legs, with the number of its row as `bet`

    @property
    def legs(self) -> Table:
        return self.leg_table or Table({**self.columns, "bet": np.arange(len(self))}, self.names)

    @property
    def starts(self) -> Ints:
        """Each bet's first leg."""
        return firsts(self.legs["bet"])

    def take(self, which: Bools | Ints) -> BetTable:
        """Some of the bets, which stay in order."""
        kept = np.zeros(len(self), bool)
        kept[which] = True
        legs = self.leg_table and self.leg_table.take(kept[self.leg_table["bet"]])
        if legs:
            legs = Table({**legs.columns, "bet": (kept.cumsum() - 1)[legs["bet"]]}, legs.names)
        return BetTable(super().take(kept).columns, self.names, legs or None)
