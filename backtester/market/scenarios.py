"""The ways in which a set of bets can turn out, when bets on one match share its outcome."""

from dataclasses import dataclass

import numpy as np

from backtester.market.arrays import Bools, Floats, Ints
from backtester.market.selections import CODES, MARKET_OF, MARKETS

_FROM_THE_TOP = [CODES[name] for name in ("away", "draw-or-away", "under", "handicap-away")]


@dataclass(frozen=True, eq=False)
class Scenarios:
    """Each match draws a number from 0 (a home rout) to 1 (an away rout), and another for its
    total of goals. A bet wins on a stretch of that draw as long as its probability.
    """

    draw: Ints  # for each bet, which of the independent draws decides it
    low: Floats
    high: Floats
    outside: Bools  # home-or-away wins outside the stretch that the drawn match takes

    @classmethod
    def of(cls, match: Ints, selection: Ints, probability: Floats) -> "Scenarios":
        on_total = MARKET_OF[selection] == MARKETS.index("totals")
        draws, draw = np.unique(2 * match.astype(np.int64) + on_total, return_inverse=True)
        outside = selection == CODES["home-or-away"]
        width = np.clip(np.where(outside, 1 - probability, probability), 0, 1)
        low = np.where(np.isin(selection, _FROM_THE_TOP), 1 - width, 0)
        middle = outside | (selection == CODES["draw"])
        if middle.any():
            # A drawn match begins where the home win ends, or ends where the away win begins.
            begins, ends = np.full((2, len(draws)), np.nan)
            for edge, name, value in (
                (begins, "draw-or-away", low),
                (begins, "home", width),
                (ends, "home-or-draw", width),
                (ends, "away", low),
            ):
                edge[draw[selection == CODES[name]]] = value[selection == CODES[name]]
            start = np.where(np.isnan(begins[draw]), ends[draw] - width, begins[draw])
            start = np.where(np.isnan(start), (1 - width) / 2, start)
            low = np.where(middle, np.clip(start, 0, 1 - width), low)
        return cls(draw, low, np.minimum(low + width, 1), outside)

    def wins(self, drawn: Floats) -> Bools:
        """Which bets win, given the number drawn for each bet (along the last axis)."""
        low, high = self.low.astype(drawn.dtype), self.high.astype(drawn.dtype)
        return ((drawn >= low) & (drawn < high)) ^ self.outside

    def edges(self) -> Floats:
        """Where some bet's outcome changes, with draw d laid out from d to d + 1."""
        whole = np.arange(self.draw.max() + 2)
        return np.unique(np.concatenate([whole, self.draw + self.low, self.draw + self.high]))

    def payouts(self, amounts: Floats) -> tuple[Ints, Floats, Floats]:
        """For each stretch between edges: its draw, its chance, and the amounts that win on it."""
        edges = self.edges()
        draw = edges[:-1].astype(np.int64)
        signed = np.where(self.outside, -amounts, amounts)
        change = np.bincount(edges.searchsorted(self.draw + self.low), signed, len(edges))
        change -= np.bincount(edges.searchsorted(self.draw + self.high), signed, len(edges))
        always = np.bincount(self.draw, amounts * self.outside)
        return draw, np.diff(edges), change.cumsum()[:-1] + always[draw]
