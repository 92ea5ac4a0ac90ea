"""What a model learns to predict, and how its output becomes a pick and bets."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from backtester.market.arrays import Array, Floats, Ints
from backtester.market.selections import selection_named, shares_by_result


@dataclass(frozen=True)
class Target:
    """The question that a model answers, as functions of the goal difference.

    A classifier learns `label`, the index of the right answer in `among`. A regressor learns the
    goal difference itself, and `label` turns its estimate into the pick.
    """

    among: tuple[str, ...]
    label: Callable[[Floats], Array]
    backed: tuple[str, ...]  # the picks that are bet on

    @cached_property
    def covers(self) -> Floats:
        """For each selection in `among`, which of home, draw and away it wins on."""
        return np.array([shares_by_result(selection_named(name)) for name in self.among]).clip(0)

    @cached_property
    def exclusive(self) -> bool:
        """Whether exactly one answer comes true, so that their probabilities add up to one."""
        return bool((self.covers.sum(axis=0) == 1).all())

    def labels(self, lead: Floats) -> Ints:
        return self.label(lead).astype(int)


_THREE = ("home", "draw", "away")
_SIDES = ("draw-or-away", "home-or-draw")
# In a question with two answers, class 1 is the one that the target is named after.
TARGETS = {
    "result": Target(_THREE, lambda lead: (lead < 0.5) * 1 + (lead <= -0.5), _THREE),
    "home": Target(("draw-or-away", "home"), lambda lead: lead >= 0.5, ("home",)),
    "draw": Target(("home-or-away", "draw"), lambda lead: np.abs(lead) < 0.5, ("draw",)),
    "away": Target(("home-or-draw", "away"), lambda lead: lead <= -0.5, ("away",)),
    "double-chance": Target(_SIDES, lambda lead: lead >= 0, _SIDES),
}
