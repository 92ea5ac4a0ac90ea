"""What a cost-sensitive model predicts once candidate columns join its table."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from backtester.errors import BacktestError, unknown
from backtester.learning.arrays import Floats, Ints
from backtester.learning.costs import (
    MODES,
    SEED,
    bootstrap_counts,
    checked_costs,
    metacost_labels,
    row_weights,
    unit_costs,
)
from backtester.learning.gaussians import by_class, by_column, posterior
from backtester.learning.kernels import (
    Bags,
    add_evidence,
    add_posterior,
    cheapest,
    fit_gaussians,
    metacost_each,
)
from backtester.learning.learners import LEARNERS

METHODS = ("metacost", *MODES, "none")


class Classified(NamedTuple):
    """A classifier's output."""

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
        """The fitted model. `costs` is `[row, true, predicted]`, here and below."""
        seen = np.unique(labels)
        costs = costs[:, seen][:, :, seen]
        if self.learner == "nb":
            return CostedBayes(self, table, labels, costs)
        from backtester.learning.cost_sensitive import CostSensitiveClassifier, MetaCost

        named = isinstance(self.learner, str)
        learner = LEARNERS[self.learner](table.shape[1]) if named else self.learner
        model: Any = MetaCost(learner, bags=self.bags)
        if self.method != "metacost":
            mode = "reweight" if self.method == "reweight" else "min-cost"
            model = CostSensitiveClassifier(learner, mode=mode)
        return model.fit(table, labels, costs)

    def predict(self, model: Any, table: Floats, costs: Floats) -> Classified:
        probabilities = np.zeros((costs.shape[-1], len(table)))
        probabilities[model.classes_] = model.predict_proba(table).T
        picks = np.empty(len(table), dtype=np.intp)
        cheapest(probabilities, self.deciding_costs(costs), picks)
        return Classified(probabilities, picks)

    def weights(self, labels: Ints, costs: Floats) -> Floats:
        """`[class, row]`: what each row counts for, given `costs` from `checked_costs`."""
        weights = by_class(labels, len(costs))
        return weights * row_weights(labels, costs) if self.method == "reweight" else weights

    def deciding_costs(self, costs: Floats) -> Floats:
        """The costs that turn probabilities into picks. Only min-cost uses costs at that step."""
        rows, classes, _ = costs.shape
        deciding = costs if self.method == "min-cost" else unit_costs(classes)
        return checked_costs(deciding, classes, rows)


class CostedBayes:
    """A recipe over Naive Bayes, outside scikit-learn, which takes longer to load than a run."""

    def __init__(self, recipe: Recipe, table: Floats, labels: Ints, costs: Floats) -> None:
        self.classes_, labels = np.unique(labels, return_inverse=True)
        columns, costs = by_column(table), checked_costs(costs, len(self.classes_), len(labels))
        weights = recipe.weights(labels, costs)

        def vote(counts: Ints) -> Floats:
            return posterior(fit_gaussians(columns, weights * counts, 1.0), columns)

        if recipe.method == "metacost":
            weights = by_class(metacost_labels(vote, costs, recipe.bags, SEED), len(costs))
        self._gaussians = fit_gaussians(columns, weights, 1.0)

    def predict_proba(self, table: Floats) -> Floats:
        return posterior(self._gaussians, by_column(table)).T


class Candidates:
    """Learns from the first `len(labels)` rows of a table, and predicts the rest."""

    def __init__(self, recipe: Recipe, table: Floats, labels: Ints, costs: Floats) -> None:
        self.recipe, self.table, self.labels, self.costs = recipe, table, labels, costs

    def predict(self, candidates: Floats) -> Classified:
        """Predictions for each of `candidates[candidate, added column, row]`."""
        split, classes = len(self.labels), self.costs.shape[-1]
        shape = (len(candidates), classes, len(self.table) - split)
        predictions = Classified(np.zeros(shape), np.empty(shape[::2], dtype=np.intp))
        self._fill(candidates, predictions)
        return predictions

    def _fill(self, candidates: Floats, predictions: Classified) -> None:
        from sklearn import config_context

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
        learning_costs = checked_costs(costs[:split], classes, split)
        self.deciding_costs = recipe.deciding_costs(costs[split:])
        self.weights = recipe.weights(labels, learning_costs)
        if recipe.method == "metacost":
            self.bags = self._bags(learning_costs)
            self.columns = self.columns.take(self.bags.order, axis=1)
        else:
            self.known = self._evidence(self.weights, split, len(table))

    def _evidence(self, weights: Floats, start: int, stop: int) -> Floats:
        model = fit_gaussians(self.columns, weights, 1.0)
        return add_evidence(np.zeros((len(weights), stop - start)), model, self.columns, start)

    def _bags(self, costs: Floats) -> Bags:
        split, order = len(self.labels), np.argsort(self.labels, kind="stable")
        counts = bootstrap_counts(split, self.recipe.bags, SEED)
        known = np.array([self._evidence(self.weights * bag, 0, split) for bag in counts])
        false_alarm, miss = costs[0, 1] - costs[0, 0], costs[1, 0] - costs[1, 1]
        even = np.full(split, np.nan)
        np.divide(false_alarm, false_alarm + miss, out=even, where=false_alarm + miss > 0)
        return Bags(
            order=np.append(order, np.arange(split, len(self.table))).astype(np.uint32),
            ends=np.append(0, np.bincount(self.labels).cumsum()),
            counts=counts.take(order, axis=1).astype(np.float32),
            known=np.moveaxis(known, -1, 0).take(order, axis=0),
            costs=np.moveaxis(costs, -1, 0).take(order, axis=0),
            leads=(known[:, 1] - known[:, 0]).take(order, axis=1),
            even=even[order],
        )

    def _fill(self, candidates: Floats, predictions: Classified) -> None:
        if self.recipe.method == "metacost":
            own = self.table.shape[1]
            if len(self.columns) != own + candidates.shape[1]:  # room for the added ones
                self.columns = np.concatenate([self.columns[:own], np.empty(candidates.shape[1:])])
            metacost_each(self.bags, self.columns, candidates, self.deciding_costs, *predictions)
            return
        for added, probabilities, picks in zip(candidates, *predictions, strict=True):
            gaussians = fit_gaussians(added, self.weights, 0.0)
            add_posterior(self.known, gaussians, added, len(self.labels), probabilities)
            cheapest(probabilities, self.deciding_costs, picks)


def candidates_for(recipe: Recipe, table: Floats, labels: Ints, costs: Floats) -> Candidates:
    every_class = len(np.unique(labels)) == costs.shape[-1]
    kind = BayesCandidates if recipe.learner == "nb" and every_class else Candidates
    return kind(recipe, table, labels, costs)
