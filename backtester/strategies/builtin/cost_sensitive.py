"""The cost-sensitive model of Talattinis et al."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from backtester.features.paper import SEVEN_FEATURES
from backtester.learning.expressions import parse_all
from backtester.market.arrays import Array, Floats
from backtester.strategies.models.history import Past
from backtester.strategies.models.model import ModelStrategy
from backtester.strategies.models.questions import Question
from backtester.strategies.models.restrictions import without_parameters

if TYPE_CHECKING:
    from backtester.strategies.models.cost_design import CostedModel, Design


@without_parameters("line", "markets")
class CostSensitive(ModelStrategy):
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

    def on_start(self) -> None:
        self._question = self.design().question

    @property
    def question(self) -> Question:
        return self._question

    def fit(self, past: Past) -> Any:
        from backtester.strategies.models.cost_design import CostedModel

        formulas = parse_all(self.formula, past.names)
        return CostedModel(self.design(), formulas, past.features, past.odds, past.lead)

    def predict(self, model: CostedModel, features: Floats, odds: Floats) -> tuple[Array, Floats]:
        return model.picks_and_probabilities(features, odds)
