"""The questions that a model can answer, and which of them its parameters ask for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from backtester.errors import BacktestError, unknown
from backtester.market.arrays import Array, Floats, Ints
from backtester.market.market import Market
from backtester.market.offers import Offers
from backtester.market.selections import CODES, MARKETS, selection_named, shares_by_result

MAIN_LINE, EVERY_LINE = "main", "all"
EVERY_MARKET = "all"
GOALS = "goals"  # the target that is two expected goals, from which any question is answered


@dataclass(frozen=True)
class Question:
    """A question, whose answers are selections.

    A classifier learns the index of the right answer in `among`. A regressor learns `quantity`.
    """

    among: tuple[str, ...]
    backed: tuple[str, ...]  # the answers that are bet on
    label: Callable[[Floats], Array] | None = None  # the answer that a goal difference points to
    exclusive: bool = True  # whether one answer comes true, so that their chances add up to one
    line: float | str = MAIN_LINE  # a number, MAIN_LINE or EVERY_LINE

    @classmethod
    def of(cls, market: Market) -> Question:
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

    def at(self, line: float | str) -> Question:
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


def _result_index(lead: Floats) -> Ints:
    """0 for a home win, 1 for a draw and 2 for an away win, to the nearest goal."""
    return np.where(lead <= -0.5, 2, np.where(lead < 0.5, 1, 0))


_THREE = ("home", "draw", "away")
_SIDES = ("draw-or-away", "home-or-draw")
# The questions that the goal difference decides. Of two answers, the one that is backed is class 1.
TARGETS = {
    "result": Question(_THREE, _THREE, _result_index),
    "home": Question(("draw-or-away", "home"), ("home",), lambda lead: lead >= 0.5),
    "draw": Question(("home-or-away", "draw"), ("draw",), lambda lead: np.abs(lead) < 0.5),
    "away": Question(("home-or-draw", "away"), ("away",), lambda lead: lead <= -0.5),
    "double-chance": Question(_SIDES, _SIDES, lambda lead: lead >= 0, exclusive=False),
}


def question_named(name: str) -> Question:
    """One of TARGETS, a market, or a selection, which alone is then backed."""
    if name in TARGETS:
        return TARGETS[name]
    if name in MARKETS:
        return Question.of(MARKETS[name])
    if name not in CODES:
        raise unknown("target", name, dict.fromkeys([*TARGETS, GOALS, *MARKETS, *CODES]))
    for single in TARGETS.values():
        if single.exclusive and single.among[0] == name:  # a double chance, against its opposite
            return Question(single.among[::-1], (name,))
    whole = Question.of(selection_named(name).market)
    among = whole.among[::-1] if whole.among[:-1] == (name,) else whole.among
    return replace(whole, among=among, backed=(name,))


def one_question(target: str, markets: Sequence[str], line: float | str | None) -> Question:
    """A model that learns one question learns it at one line: by default the market's usual one,
    and in a market that has none, each match's main line.
    """
    if markets or line == EVERY_LINE:
        raise BacktestError(
            f"A model of {target} answers one question, at one line. To price several, learn two "
            f"expected goals: target={GOALS}."
        )
    question = question_named(target)
    if line is None and question.market.lines:
        line = question.market.lines.usual
    return question if line is None else question.at(line)


def goal_questions(
    target: str, markets: Sequence[str], line: float | str | None, offers: Offers | None = None
) -> tuple[Question, list[Question]]:
    """The question that expected goals forecast, and those that they bet on.

    `all` is every line of every market that goals decide, and that the offers quote.
    """
    names = [markets] if isinstance(markets, str) else list(dict.fromkeys(markets))
    for name in names:
        if name not in (*MARKETS, EVERY_MARKET):
            raise unknown("market", name, (*MARKETS, EVERY_MARKET))
    if every := EVERY_MARKET in names:
        line = EVERY_LINE if line is None else line
        priced = (m for m in MARKETS.values() if offers is None or len(offers.book(m)))
        names = [market.name for market in priced if market.tally.follows_goals]
    bet_on = [Question.of(MARKETS[name]) for name in names]
    if target != GOALS:
        main = question_named(target)
    else:
        scored = (each for each in bet_on if len(each.among) <= 3 and not every)
        main = next(scored, TARGETS["result"])
    bet_on = [main if each.market is main.market else each for each in bet_on] or [main]
    for market in (each.market for each in (main, *bet_on)):
        if not market.tally.follows_goals:
            raise BacktestError(f"Expected goals say nothing about {market.name}.")
    if line is not None and not any(each.market.lines for each in (main, *bet_on)):
        main.at(line)  # which refuses a number
    main, *bet_on = (
        each.at(MAIN_LINE if line is None else line) if each.market.lines else each
        for each in (main, *bet_on)
    )
    return main, bet_on
