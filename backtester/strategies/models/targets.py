"""The questions that a model can answer: one for each market, and one for each selection."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from backtester.errors import BacktestError, unknown
from backtester.market.arrays import Array, Floats, Ints
from backtester.market.market import Market
from backtester.market.selections import CODES, MARKETS, selection_named, shares_by_result

MAIN_LINE, EVERY_LINE = "main", "all"
GOALS = "goals"  # the target that is two expected goals, from which any question is answered


@dataclass(frozen=True)
class Target:
    """A question, whose answers are selections.

    A classifier learns the index of the right answer in `among`. A regressor learns `quantity`.
    """

    among: tuple[str, ...]
    backed: tuple[str, ...]  # the answers that are bet on
    label: Callable[[Floats], Array] | None = None  # the answer that a goal difference points to
    exclusive: bool = True  # whether one answer comes true, so that their chances add up to one
    line: float | str = MAIN_LINE  # a number, MAIN_LINE or EVERY_LINE

    @classmethod
    def of(cls, market: Market) -> Target:
        outcomes = market.outcomes
        if outcomes == _THREE:
            return TARGETS["result"]
        return cls(outcomes, outcomes, exclusive=market.winners == 1)

    @property
    def market(self) -> Market:
        return selection_named(self.backed[0]).market

    @cached_property
    def codes(self) -> Ints:
        return np.array([CODES[name] for name in self.among], np.int16)

    @cached_property
    def bet_on(self) -> Array:
        return np.isin(self.among, self.backed)

    @cached_property
    def covers(self) -> Floats:
        """For each selection in `among`, which of home, draw and away it wins on."""
        return np.array([shares_by_result(selection_named(name)) for name in self.among]).clip(0)

    def at(self, line: float | str) -> Target:
        if line not in (MAIN_LINE, EVERY_LINE):
            selection_named(self.backed[0], line)  # type: ignore[arg-type]
        return replace(self, line=line)

    def labels(self, lead: Floats) -> Ints:
        assert self.label
        return self.label(lead).astype(int)

    def quantity(self, home: Floats, away: Floats) -> Floats:
        """From the two sides' counts: the goal difference, or else by how much the first answer
        wins at a line of 0, as the total does for `over`, or else ±1 for whether it wins.
        """
        if self.label:
            return home - away
        if len(self.among) > 2:
            raise BacktestError(
                f"One number cannot choose among the {len(self.among)} outcomes of "
                f"{self.market.name}. Use a classifier, or target={GOALS}."
            )
        margin = self.market.margins[self.market.outcomes[0]](home, away, 0.0)
        return np.where(margin, 1.0, -1.0) if margin.dtype == bool else np.asarray(margin)

    def decide(self, estimate: Floats, lines: Floats | float) -> tuple[Ints, Floats]:
        """The picks that estimates of `quantity` point to, and their scores."""
        if self.label:
            return self.labels(estimate), estimate
        first = self.market.outcomes[0]
        score = estimate + (self.market.margins[first](0, 0, lines) if self.market.lines else 0)
        return ((score > 0) == (self.among[1] == first)).astype(int), score


_THREE = ("home", "draw", "away")
_SIDES = ("draw-or-away", "home-or-draw")
# The questions that the goal difference decides. Of two answers, the one that is backed is class 1.
TARGETS = {
    "result": Target(_THREE, _THREE, lambda lead: (lead < 0.5) * 1 + (lead <= -0.5)),
    "home": Target(("draw-or-away", "home"), ("home",), lambda lead: lead >= 0.5),
    "draw": Target(("home-or-away", "draw"), ("draw",), lambda lead: np.abs(lead) < 0.5),
    "away": Target(("home-or-draw", "away"), ("away",), lambda lead: lead <= -0.5),
    "double-chance": Target(_SIDES, _SIDES, lambda lead: lead >= 0, exclusive=False),
}


def target_named(name: str) -> Target:
    """One of TARGETS, a market, or a selection, which alone is then backed."""
    if name in TARGETS:
        return TARGETS[name]
    if name in MARKETS:
        return Target.of(MARKETS[name])
    if name not in CODES:
        raise unknown("target", name, dict.fromkeys([*TARGETS, GOALS, *MARKETS, *CODES]))
    for single in TARGETS.values():
        if single.exclusive and single.among[0] == name:  # a double chance, against its opposite
            return Target(single.among[::-1], (name,))
    whole = Target.of(selection_named(name).market)
    among = whole.among[::-1] if whole.among[:-1] == (name,) else whole.among
    return replace(whole, among=among, backed=(name,))
