"""Which bets a rule makes on some matches, and why."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from backtester.engine.bets import Bet
from backtester.engine.candidates import Candidates, Chosen
from backtester.engine.decision_columns import BetColumns
from backtester.engine.strategy import Selected
from backtester.market.arrays import Bools, Floats, Ints
from backtester.market.offers import Offers
from backtester.strategies.rules import ranking
from backtester.strategies.rules.conditions import Evaluation, own_odds
from backtester.strategies.rules.mistakes import RuleError
from backtester.strategies.rules.names import Labels
from backtester.strategies.rules.parsing import Parsed

_NO_MOVES = (
    "Prices have not moved yet when they open, so {name} is 0. Add --closing to bet after the "
    "move, or --at with a history of prices."
)
_BY_KICKOFF = (
    "At these prices each kick-off time is a round of its own, and a later one is not known yet. "
    "So top compares only matches that begin together."
)


@dataclass(frozen=True, eq=False)
class Choice:
    """Its tables have a row for each of the rule's variants, and a column for each match."""

    rule: Parsed
    offers: Offers
    evaluations: list[Evaluation]
    holds: Bools
    merit: Floats | None
    probability: Floats | None

    @classmethod
    def of(cls, rule: Parsed, offers: Offers, on_offer: Bools) -> Choice:
        evaluations = [Evaluation(offers, variant) for variant in rule.variants]
        holds = np.tile(on_offer, (len(evaluations), 1))
        for its, evaluation in zip(holds, evaluations, strict=True):
            if rule.condition:
                its &= evaluation.holds(rule.condition)
        merit, probability = (
            np.array([evaluation.numbers(each) for evaluation in evaluations]) if each else None
            for each in (rule.top and rule.top.by, rule.probability)
        )
        for its, evaluation in zip(holds, evaluations, strict=True):
            its &= evaluation.whole
            if side := evaluation.variant.side:
                its &= side.holds(offers)
        return cls(rule, offers, evaluations, holds, merit, probability)

    def selected(self) -> Selected:
        top, marked, variants = self.rule.top, self.holds, self.rule.variants
        bets = tuple(bet for variant in variants for bet in variant.bets)
        candidates, parts = Candidates.of(self.offers, bets), len(variants[0].bets)
        if top and self.merit is not None:
            priced = candidates.can_be_struck.reshape(len(variants), parts, -1).all(axis=1)
            if parts > 1:
                priced &= np.array([own_odds(self.offers, each.bets) for each in variants]) > 1
            if not (marked & priced).any():
                priced = marked  # nothing can be bet, so the best picks get a strike rate
            variant, row = ranking.best(self.offers, top, marked & priced, self.merit)
            marked = np.zeros_like(marked)
            marked[variant, row] = True
        self._check_probabilities(marked)
        if top and top.as_multiple:
            return self._with_legs(variant, row, self._of(variant, row), top.size)
        if parts == 1:
            return Selected(
                np.empty(0, int), [], chosen=Chosen(candidates, marked, self.probability)
            )
        # A dutch's probability is shared out as its stake is.
        row, variant = np.nonzero(marked.T)
        bet, rows = (variant[:, None] * parts + np.arange(parts)).ravel(), row.repeat(parts)
        implied = 1 / np.array([own_odds(self.offers, (each,)) for each in bets])[bet, rows]
        shares = (implied := implied.reshape(-1, parts)) / implied.sum(axis=1, keepdims=True)
        return self._with_legs(bet, rows, (shares * self._of(variant, row)[:, None]).ravel(), parts)

    def _of(self, variant: Ints, row: Ints) -> Floats:
        stated = self.probability
        return np.full(len(row), np.nan) if stated is None else stated[variant, row]

    def _with_legs(self, bet: Ints, row: Ints, probability: Floats, size: int) -> Selected:
        """Bets of `size` legs each. `bet` has each leg's place among all the variants' bets."""
        every = BetColumns.of([each for variant in self.rule.variants for each in variant.bets])
        fields = every.fields[:, bet]
        fields[Bet._fields.index("probability")] = probability
        return Selected(row, BetColumns(fields), starts=np.arange(0, len(row), size))

    def _check_probabilities(self, marked: Bools) -> None:
        if self.probability is None or not (clause := self.rule.probability):
            return
        for variant, row in np.argwhere(marked & ((self.probability < 0) | (self.probability > 1))):
            found = f"{self.probability[variant, row]:.4g} for {self.offers.matches.describe(row)}"
            message = f"A probability is from 0 to 1, and this is {found}. Bound it by min and max."
            raise RuleError(clause.about(clause.tree, message))

    def notes(self, on_offer: Bools) -> list[str]:
        said = [note for evaluation in self.evaluations for note in evaluation.notes]
        if self.rule.top and self.offers.at not in ("usual", "open"):
            said.append(_BY_KICKOFF)
        return self._why_never(on_offer) + said if on_offer.any() and not self.holds.any() else said

    def _why_never(self, on_offer: Bools) -> list[str]:
        read = {
            name: np.concatenate(
                [np.asarray(each.read[name])[on_offer] for each in self.evaluations]
            )
            for name, values in self.evaluations[0].read.items()
            if not isinstance(values, Labels)
        }
        if missing := [name for name, values in read.items() if np.isnan(values).all()]:
            return [
                f"It cannot bet, as {n} is missing for every one of these matches." for n in missing
            ]
        spans = "; ".join(
            f"{name} runs from {np.nanmin(values):.4g} to {np.nanmax(values):.4g}"
            for name, values in read.items()
        )
        never = "Its condition held in none of these matches."
        unmoved = (
            n for n, v in read.items() if n.startswith("move_") and not np.nan_to_num(v).any()
        )
        hints = [] if self.offers.closing else [_NO_MOVES.format(name=name) for name in unmoved]
        return [f"{never} In them, {spans}." if spans else never, *hints[:1]]

    def values(self, row: int, selections: set[str]) -> dict[str, float | str]:
        """What the rule's names stood for in a match where it bet on some selections."""
        on_it = (
            evaluation
            for its, evaluation in zip(self.holds, self.evaluations, strict=True)
            if its[row] and selections == {bet.selection for bet in evaluation.variant.bets}
        )
        read = next(on_it, self.evaluations[0]).read
        return {
            name: each.labels[each.places[row]] if isinstance(each, Labels) else float(each[row])
            for name, each in read.items()
        }
