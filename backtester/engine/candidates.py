"""A few bets on every match, priced and settled once, for any number of rules to choose among."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from backtester.engine.bets import Bet
from backtester.engine.decision_columns import BetColumns
from backtester.engine.execution import priced
from backtester.engine.orders import Orders
from backtester.engine.reasons import Reason
from backtester.market.arrays import Bools, Floats, Ints
from backtester.market.offers import Offers


@dataclass(frozen=True, eq=False)
class Candidates:
    """Its tables have a row for each of the bets, and a column for each match."""

    orders: Orders  # those that can be struck, in fixture order
    cells: Ints  # the place of each order in a flattened table
    can_be_struck: Bools
    counted: dict[Reason, Bools]
    bets: tuple[Bet, ...]

    @classmethod
    def of(cls, offers: Offers, bets: tuple[Bet, ...]) -> Candidates:
        return offers.cached((Candidates, bets), partial(cls._priced, offers, bets))

    @classmethod
    def _priced(cls, offers: Offers, bets: tuple[Bet, ...]) -> Candidates:
        which, row = np.indices(shape := (len(bets), len(offers.matches))).reshape(2, -1)
        legs = BetColumns(BetColumns.of(bets).fields[:, which])
        every, struck, counted = priced(offers, row, legs, np.arange(len(row)))
        cells = every.fixture_order(offers.clock.slate)
        orders = every.take(cells := cells[struck[cells]])
        counted = {
            reason: marked.reshape(shape) for reason, marked in counted.items() if marked.any()
        }
        weight, strategy = (np.broadcast_to(each, len(orders)) for each in (1.0, np.int16(0)))
        orders = Orders(orders.legs.to_share(), orders.starts, weight, strategy)
        return cls(orders, cells, struck.reshape(shape), counted, bets)


@dataclass(frozen=True, eq=False)
class Chosen:
    """The singles that a rule asks for."""

    among: Candidates
    marked: Bools
    probability: Floats | None = None

    def on(self, matches: Bools) -> Chosen:
        return replace(self, marked=self.marked & matches)

    def singles(self) -> tuple[Ints, BetColumns]:
        """Each one's match, and its terms."""
        which, row = np.nonzero(self.marked)
        return row, BetColumns(BetColumns.of(self.among.bets).fields[:, which])

    def strike(self) -> tuple[Orders, Counter[Reason]]:
        """The bets that can be struck, in fixture order, and a count of the rest by reason."""
        cells, counted = self.among.cells, self.among.counted
        places = np.flatnonzero(self.marked.take(cells))
        orders = self.among.orders.take(places)
        if self.probability is not None:
            legs = orders.legs.with_probability(self.probability.take(cells[places]))
            orders = replace(orders, legs=legs)
        counts = {reason: np.count_nonzero(each & self.marked) for reason, each in counted.items()}
        return orders, +Counter({reason: int(count) for reason, count in counts.items()})
