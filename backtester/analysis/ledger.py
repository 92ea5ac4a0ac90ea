"""The ledger: a run's settled bets with their stakes and profits, and their legs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from backtester.market.arrays import Array, Bools, Floats, Ints, firsts
from backtester.market.rows import Rows
from backtester.market.table import Table


def _go_by_scores(bets: Table) -> bool:
    return bool(np.isnan(bets["exit_odds"]).all() and not bets["stated"].any())


def _is_plain(bets: Table) -> bool:
    return bool(_go_by_scores(bets) and np.bincount(bets["match"]).max(initial=0) <= 1)


@dataclass(frozen=True, eq=False)
class Ledger(Table):
    """A row for each bet. A single's row is its leg too, so legs are kept only if some have more.

    A multiple's row has the match of its last leg, and is a back at the product of their prices.
    A dutch's row is a back in its legs' market, at the price that each of them returns.
    """

    leg_table: Table | None = None  # every bet's legs, with the number of its row as `bet`

    @property
    def legs(self) -> Table:
        return self.leg_table or self.adding({"bet": np.arange(len(self))})

    @property
    def leg_terms(self) -> Table:
        """The legs, perhaps without `bet`."""
        return self.leg_table or self

    @property
    def starts(self) -> Ints:
        """Each bet's first leg."""
        return firsts(self.legs["bet"])

    @property
    def part(self) -> Floats:
        """The part of its bet's stake that each leg has, which is under 1 only in a dutch."""
        legs = self.leg_table
        return legs["part"] if legs and "part" in legs else np.ones(len(self.leg_terms))

    @property
    def are_singles_on_scores(self) -> bool:
        """Whether its bets are singles, each settled by its match's score."""
        return not self.leg_table and _go_by_scores(self)

    @property
    def is_plain(self) -> bool:
        """Whether its bets are such singles, and on different matches."""
        shared = self.columns.shared if isinstance(self.columns, Rows) else None
        if shared and shared.cached(_is_plain):
            return True
        return not self.leg_table and _is_plain(self)

    def adding(self, columns: Mapping[str, Array]) -> Ledger:
        """The same bets, with some columns added or replaced."""
        own = self.columns
        return replace(self, columns=own | columns if isinstance(own, Rows) else {**own, **columns})

    def take(self, which: Bools | Ints) -> Ledger:
        """Some of the bets, which stay in order."""
        kept = np.flatnonzero(which) if which.dtype == bool else np.unique(which.astype(int))
        if legs := self.leg_table:
            starts, ends = (legs["bet"].searchsorted(kept, side) for side in ("left", "right"))
            bet = np.repeat(np.arange(len(kept)), sizes := ends - starts)
            rows = (starts - (sizes.cumsum() - sizes))[bet] + np.arange(len(bet))
            legs = Table({**legs.take(rows).columns, "bet": bet}, legs.names)
        if isinstance(self.columns, Rows):
            return Ledger(self.columns.take(kept), self.names)
        return Ledger(super().take(kept).columns, self.names, legs or None)
