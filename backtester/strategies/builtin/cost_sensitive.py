"""The cost-sensitive model of Talattinis et al."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from backtester.features.paper import SEVEN_FEATURES
from backtester.learning.expressions import parse_all
from backtester.market.arrays import Array, Floats
from backtester.strategies.models.history import Past
from backtester.strategies.models.result_model import ResultModel
from backtester.strategies.models.targets import TARGETS, Target

if TYPE_CHECKING:
    from backtester.learning.genetic import Individual
    from backtester.strategies.models.cost_design import CostedModel, Design


# Three classifiers' probabilities need not add up to one.
_PORTFOLIO = replace(TARGETS["result"], exclusive=False)


class CostSensitive(ResultModel):
    """Backs the home side when MetaCost over Naive Bayes picks it (Talattinis et al.)."""

    features = SEVEN_FEATURES
    target: str = "home"  # home, draw, away, result, or portfolio for the first three together
    method: str = "metacost"  # metacost, reweight, min-cost or none
    learner: str = "nb"  # nb, j48, jrip, table, smo, rf or ibk, unless there is an estimator
    costs: str | Sequence[Sequence[float]] = "balanced"  # balanced, odds, or C[true][predicted]
    bags: int = 10
    formula: str = ""  # more features, made of the others: ln(odds_home) * odds_draw; ...

    def design(self) -> Design:
        from backtester.learning.candidates import Recipe
        from backtester.strategies.models.cost_design import Design

        learner = self.learner if self.estimator is None else self.estimator
        return Design(self.target, self.costs, Recipe(self.method, learner, self.bags))

    def formulas(self, past: Past) -> Individual:
        """The formulas that join the features in the next model."""
        return parse_all(self.formula, past.names)

    def on_start(self) -> None:
        questions = self.design().questions
        self._question = questions[0] if len(questions) == 1 else _PORTFOLIO

    @property
    def question(self) -> Target:
        return self._question

    def fit(self, past: Past) -> Any:
        from backtester.strategies.models.cost_design import CostedModel

        return CostedModel(self.design(), self.formulas(past), past.features, past.odds, past.lead)

    def predict(self, model: CostedModel, features: Floats, odds: Floats) -> tuple[Array, Floats]:
        answers = model.predict(features, odds)
        if self.question is not _PORTFOLIO:
            return answers[0].picks, answers[0].probabilities.T
        picked = np.column_stack([answer.picks == 1 for answer in answers])
        return picked, np.column_stack([answer.probabilities[1] for answer in answers])
