"""What is counted in a match, and what may happen in one, for each entry of a history."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from backtester.market.arrays import Array, Floats
from backtester.market.offers import Offers

_STATISTICS = (
    "shots",
    "shots_on_target",
    "corners",
    "cards",
    "yellow_cards",
    "red_cards",
    "fouls",
    "xg",
)


@dataclass(frozen=True, eq=False)
class Entries:
    offers: Offers
    line: float = np.nan  # of total goals

    def tally(self, name: str, against: bool = False) -> Floats:
        """Each side's own count, or its opponent's."""
        sides = self.offers.matches.tally(name)[:: -1 if against else 1]
        return np.column_stack(sides)[self.offers.clock.result_order].ravel()

    @property
    def scored(self) -> Floats:
        return self.tally("goals")

    @property
    def conceded(self) -> Floats:
        return self.tally("goals", against=True)

    @property
    def lead(self) -> Floats:
        return self.scored - self.conceded


Counted = Callable[[Entries], Array]

COUNTS: dict[str, Counted] = {
    "points": lambda each: np.where(each.lead > 0, 3.0, each.lead == 0),
    "scored": lambda each: each.scored,
    "conceded": lambda each: each.conceded,
    "total_goals": lambda each: each.scored + each.conceded,
    "goal_difference": lambda each: each.lead,
    **{
        name + suffix: partial(Entries.tally, name=name, against=against)
        for name in _STATISTICS
        for suffix, against in (("", False), ("_against", True))
    },
}
EVENTS: dict[str, Counted] = {
    "winning": lambda each: each.lead > 0,
    "drawing": lambda each: each.lead == 0,
    "losing": lambda each: each.lead < 0,
    "unbeaten": lambda each: each.lead >= 0,
    "winless": lambda each: each.lead <= 0,
    "scoring": lambda each: each.scored > 0,
    "scoreless": lambda each: each.scored == 0,
    "clean_sheet": lambda each: each.conceded == 0,
    "btts": lambda each: (each.scored > 0) & (each.conceded > 0),
}
LINE_EVENTS: dict[str, Counted] = {
    "over": lambda each: each.scored + each.conceded > each.line,
    "under": lambda each: each.scored + each.conceded < each.line,
}


def _of_both_sides(entries: Entries, name: str) -> Floats:
    return entries.tally(name) + entries.tally(name, against=True)


# What is counted in a whole match, and what may happen in one, as read from its host's entry.
TOTALS = ("goals", *_STATISTICS)
MATCH_COUNTS: dict[str, Counted] = {
    **{name: partial(_of_both_sides, name=name) for name in TOTALS},
    **{f"home_{name}": partial(Entries.tally, name=name) for name in TOTALS},
    **{f"away_{name}": partial(Entries.tally, name=name, against=True) for name in TOTALS},
}
MATCH_EVENTS: dict[str, Counted] = {
    "home_win": EVENTS["winning"],
    "draw": EVENTS["drawing"],
    "away_win": EVENTS["losing"],
    "btts": EVENTS["btts"],
}
