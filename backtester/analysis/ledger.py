"""The ledger: a run's settled bets with their stakes and profits, and their legs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from backtester.market.arrays import Bools, Ints, firsts
from backtester.market.table import Table


@dataclass(frozen=True, eq=False)
class Ledger(Table):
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

    def take(self, which: Bools | Ints) -> Ledger:
        """Some of the bets, which stay in order."""
        kept = np.flatnonzero(which) if which.dtype == bool else np.unique(which.astype(int))
        if legs := self.leg_table:
            starts, ends = (legs["bet"].searchsorted(kept, side) for side in ("left", "right"))
            bet = np.repeat(np.arange(len(kept)), sizes := ends - starts)
            rows = (starts - (sizes.cumsum() - sizes))[bet] + np.arange(len(bet))
            legs = Table({**legs.take(rows).columns, "bet": bet}, legs.names)
        return Ledger(super().take(kept).columns, self.names, legs or None)
