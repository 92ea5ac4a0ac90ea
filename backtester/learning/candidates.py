"""What a cost-sensitive model predicts once candidate columns join its table."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context

from backtester.errors import BacktestError, unknown
from backtester.learning.arrays import Floats, Ints
from backtester.learning.cost_sensitive import MODES, CostSensitiveClassifier, MetaCost
from backtester.learning.costs import bootstrap_counts, checked_costs, row_weights, unit_costs
from backtester.learning.kernels import (
    add_evidence,
    add_posterior,
    cheapest,
    fit_gaussians,
    relabel,
)
from backtester.learning.learners import LEARNERS
from backtester.learning.naive_bayes import by_class, by_column

METHODS = ("metacost", *MODES, "none")


class Predictions(NamedTuple):
    probabilities: Floats  # [..., class, row]
    picks: Ints  # [..., row]


@dataclass(frozen=True)
class Recipe:
    """A way to mind costs, over a learner. The classes are numbered from zero."""

    method: str = "metacost"
    learner: Any = "nb"  # a name in LEARNERS, or a scikit-learn classifier
    bags: int = 10

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise unknown("method", self.method, METHODS)
        if isinstance(self.learner, str) and self.learner not in LEARNERS:
            raise unknown("learner", self.learner, LEARNERS)
        if not 1 <= self.bags <= 1000:
            raise BacktestError(f"bags is {self.bags}. Give a number from 1 to 1,000.")

    def fit(self, table: Floats, labels: Ints, costs: Floats) -> Any:
        """The fitted estimator. `costs` is `[row, true, predicted]`, here and below."""
        named = isinstance(self.learner, str)
        learner = LEARNERS[self.learner](table.shape[1]) if named else self.learner
        model: Any = MetaCost(learner, bags=self.bags)
        if self.method != "metacost":
            mode = "reweight" if self.method == "reweight" else "min-cost"
            model = CostSensitiveClassifier(learner, mode=mode)
        seen = np.unique(labels)
        return model.fit(table, labels, costs[:, seen][:, :, seen])

    def predict(self, model: Any, table: Floats, costs: Floats) -> Predictions:
        probabilities = np.zeros((costs.shape[-1], len(table)))
        probabilities[model.classes_] = model.predict_proba(table).T
        picks = np.empty(len(table), dtype=np.intp)
        cheapest(probabilities, self.deciding_costs(costs), picks)
        return Predictions(probabilities, picks)

    def deciding_costs(self, costs: Floats) -> Floats:
        """The costs that turn probabilities into picks. Only one method minds them that late."""
        rows, classes, _ = costs.shape
        deciding = costs if self.method == "min-cost" else unit_costs(classes)
        return checked_costs(deciding, classes, rows)


class Candidates:
    """Learns from the first `len(labels)` rows of a table, and predicts the rest."""

    def __init__(self, recipe: Recipe, table: Floats, labels: Ints, costs: Floats) -> None:
        self.recipe, self.table, self.labels, self.costs = recipe, table, labels, costs

    def predict(self, candidates: Floats) -> Predictions:
        """Predictions for each of `candidates[candidate, added column, row]`."""
        split, classes = len(self.labels), self.costs.shape[-1]
        shape = (len(candidates), classes, len(self.table) - split)
        predictions = Predictions(np.zeros(shape), np.empty(shape[::2], dtype=np.intp))
        self._fill(candidates, predictions)
        return predictions

    def _fill(self, candidates: Floats, predictions: Predictions) -> None:
        recipe, split = self.recipe, len(self.labels)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            for added, probabilities, picks in zip(candidates, *predictions, strict=True):
                table = np.column_stack([self.table, added.T])
                model = recipe.fit(table[:split], self.labels, self.costs[:split])
                probabilities[:], picks[:] = recipe.predict(
                    model, table[split:], self.costs[split:]
                )


class BayesCandidates(Candidates):
    """Naive Bayes adds up evidence column by column, so the table's own is worked out once."""

    def __init__(self, recipe: Recipe, table: Floats, labels: Ints, costs: Floats) -> None:
        super().__init__(recipe, table, labels, costs)
        split, classes = len(labels), costs.shape[-1]
        self.columns = by_column(table)
        self.learning_costs = checked_costs(costs[:split], classes, split)
        self.deciding_costs = recipe.deciding_costs(costs[split:])
        self.weights = by_class(labels, classes)
        if recipe.method == "reweight":
            self.weights *= row_weights(labels, self.learning_costs)
        if recipe.method == "metacost":
            counts = bootstrap_counts(split, recipe.bags, MetaCost().random_state)
            self.bags = self.weights * counts[:, None]
            self.known = np.array([self._evidence(bag, 0, split) for bag in self.bags])
        else:
            self.known = self._evidence(self.weights, split, len(table))

    def _evidence(self, weights: Floats, start: int, stop: int) -> Floats:
        model = fit_gaussians(self.columns, weights, 1.0)
        return add_evidence(np.zeros((len(weights), stop - start)), model, self.columns, start)

    def _fill(self, candidates: Floats, predictions: Predictions) -> None:
        for (known, gaussians, columns), probabilities, picks in zip(
            self._models(candidates), *predictions, strict=True
        ):
            add_posterior(known, gaussians, columns, len(self.labels), probabilities)
            cheapest(probabilities, self.deciding_costs, picks)

    def _models(self, candidates: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
        """For each candidate: the evidence known already, and a model of the columns left."""
        if self.recipe.method != "metacost":
            for added in candidates:
                yield self.known, fit_gaussians(added, self.weights, 0.0), added
            return
        # New labels change every column's model.
        columns = np.concatenate([self.columns, np.empty(candidates.shape[1:])])
        weights, nothing = np.empty(self.weights.shape), np.zeros(self.deciding_costs.shape[1:])
        for added in candidates:
            relabel(self.known, self.bags, added, self.learning_costs, weights)
            columns[-len(added) :] = added
            yield nothing, fit_gaussians(columns, weights, 1.0), columns


def candidates_for(recipe: Recipe, table: Floats, labels: Ints, costs: Floats) -> Candidates:
    every_class = len(np.unique(labels)) == costs.shape[-1]
    kind = BayesCandidates if recipe.learner == "nb" and every_class else Candidates
    return kind(recipe, table, labels, costs)
