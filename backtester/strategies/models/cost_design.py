"""The model of Talattinis et al.: which questions it answers, and what its mistakes cost."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from backtester.errors import unknown
from backtester.learning.candidates import Classified, Recipe
from backtester.learning.costs import balancing_costs, checked_costs, unit_costs
from backtester.learning.evaluation import with_expressions
from backtester.learning.genetic import Individual
from backtester.market.arrays import Array, Floats, Ints
from backtester.market.markets.match_result import MATCH_RESULT
from backtester.strategies.models.questions import TARGETS, Question

# Each target's classifiers. "binary" and "ternary" are the paper's words.
QUESTIONS = {
    "home": ("home",),
    "draw": ("draw",),
    "away": ("away",),
    "result": ("result",),
    "portfolio": ("home", "draw", "away"),
    "binary": ("home",),
    "ternary": ("result",),
}
COSTS = ("balanced", "odds")
# Three classifiers' probabilities need not add up to one.
_PORTFOLIO = replace(TARGETS["result"], exclusive=False)


def backed_answers(question: Question) -> list[tuple[int, int]]:
    """For each answer that is bet on, its class, and its column among the three prices."""
    return [
        (question.among.index(name), MATCH_RESULT.outcomes.index(name)) for name in question.backed
    ]


@dataclass(frozen=True)
class Design:
    target: str = "home"
    costs: Any = "balanced"  # one of COSTS, or a matrix C[true][predicted]
    recipe: Recipe = field(default_factory=Recipe)

    def __post_init__(self) -> None:
        if self.target not in QUESTIONS:
            raise unknown("target", self.target, QUESTIONS)
        if not isinstance(self.costs, str):
            checked_costs([self.costs], len(self.questions[0].among), 1)
        elif self.costs not in COSTS:
            raise unknown("kind of costs", self.costs, COSTS)

    @property
    def questions(self) -> list[Question]:
        return [TARGETS[name] for name in QUESTIONS[self.target]]

    @property
    def question(self) -> Question:
        """The question that the classifiers answer together."""
        return self.questions[0] if len(self.questions) == 1 else _PORTFOLIO

    def matrices(self, question: Question, learnt: Ints, odds: Floats) -> Floats:
        """A cost matrix for each row of `odds`, for a model that learns the labels `learnt`.

        By the odds, missing a winner costs its price less one, and a losing bet costs one. An
        unpriced match keeps the costs that balance the classes.
        """
        classes = len(question.among)
        named = isinstance(self.costs, str)
        matrix = balancing_costs(learnt, classes) if named else np.array(self.costs, dtype=float)
        if not named or self.costs == "balanced":
            return np.broadcast_to(matrix, (len(odds), classes, classes))
        costs = np.zeros((len(odds), classes, classes))
        for answer, outcome in backed_answers(question):
            costs[:, answer, :] += odds[:, [outcome]] - 1
            costs[:, :, answer] += 1
        return np.where(np.isnan(odds[:, :1, None]), matrix, costs * unit_costs(classes))


class CostedModel:
    """A design's classifiers, fitted on past matches' features and on formulas of them."""

    def __init__(
        self, design: Design, formulas: Individual, features: Floats, odds: Floats, lead: Floats
    ) -> None:
        self.design, self.formulas = design, formulas
        table = with_expressions(features, formulas)
        self._fitted = []
        for question in design.questions:
            labels = question.labels(lead)
            model = design.recipe.fit(table, labels, design.matrices(question, labels, odds))
            self._fitted.append((question, labels, model))

    def predict(self, features: Floats, odds: Floats) -> list[Classified]:
        """Each classifier's answers."""
        design, table = self.design, with_expressions(features, self.formulas)
        return [
            design.recipe.predict(model, table, design.matrices(question, labels, odds))
            for question, labels, model in self._fitted
        ]

    def picks_and_probabilities(self, features: Floats, odds: Floats) -> tuple[Array, Floats]:
        """The answers to the design's joint `question`, as `ModelStrategy.predict` gives them."""
        answers = self.predict(features, odds)
        if len(answers) == 1:
            return answers[0].picks, answers[0].probabilities.T
        picked = np.column_stack([answer.picks == 1 for answer in answers])
        return picked, np.column_stack([answer.probabilities[1] for answer in answers])
