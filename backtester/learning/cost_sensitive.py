"""MetaCost and the cost-sensitive classifier: they make any learner mind what mistakes cost."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils import check_random_state

from backtester.errors import BacktestError, unknown
from backtester.learning.arrays import Array, Floats, Ints
from backtester.learning.classifier import Classifier, weight_keyword
from backtester.learning.costs import (
    MODES,
    SEED,
    balancing_costs,
    cheapest_classes,
    checked_costs,
    metacost_labels,
    row_weights,
)
from backtester.learning.gaussians import by_class
from backtester.learning.naive_bayes import NaiveBayes


class _CostSensitive(Classifier):
    estimator: Any
    costs: Any
    random_state: Any
    estimator_: Any

    def predict_proba(self, X: Any) -> Floats:
        """The final learner's probabilities; ones and zeros if it has none."""
        X = self._unseen(X)
        return self._probabilities(self.estimator_, X).T

    def _training_costs(self, labels: Ints, costs: Any) -> Floats:
        classes = len(self.classes_)
        self.costs_ = balancing_costs(labels, classes) if self.costs is None else self.costs
        return checked_costs(self.costs_ if costs is None else costs, classes, len(labels))

    def _fitted(self, X: Floats, labels: Ints, weights: Array | None = None) -> Any:
        """A fresh learner. One that takes no weights gets the rows repeated or resampled."""
        learner = NaiveBayes() if self.estimator is None else clone(self.estimator)
        options = {}
        if weights is not None:
            if keyword := weight_keyword(learner):
                rows = np.flatnonzero(weights)
                options[keyword] = weights[rows]
            elif weights.dtype.kind == "i":
                rows = np.repeat(np.arange(len(X)), weights)
            else:
                random = check_random_state(self.random_state)
                rows = random.choice(len(X), len(X), p=weights / weights.sum())
            X, labels = X[rows], labels[rows]
        if labels.min() == labels.max():  # many learners refuse a single class
            return DummyClassifier().fit(X, labels)
        return learner.fit(X, labels, **options)

    def _probabilities(self, learner: Any, X: Floats) -> Floats:
        """`[class, row]`, with zeros for a class that the learner never saw."""
        if not hasattr(learner, "predict_proba"):
            return by_class(learner.predict(X), len(self.classes_))
        probabilities = np.zeros((len(self.classes_), len(X)))
        probabilities[learner.classes_] = learner.predict_proba(X).T
        return probabilities


class MetaCost(_CostSensitive):
    """Domingos's MetaCost: relabel each row with its cheapest class, then learn those labels.

    The cheapest class comes from the mean probabilities of `bags` learners on bootstrap samples.
    `predict_proba` describes the new labels, so it is a score and not the chance of an outcome.

    Args:
        estimator: Any classifier. By default, Naive Bayes.
        costs: A matrix `costs[true][predicted]`, in the order of `classes_`. By default, the
            costs balance the classes.
        bags: How many bootstrap samples vote on each row's label.
        random_state: The seed of the bootstrap samples.
    """

    def __init__(
        self, estimator: Any = None, costs: Any = None, bags: int = 10, random_state: Any = SEED
    ) -> None:
        self.estimator = estimator
        self.costs = costs
        self.bags = bags
        self.random_state = random_state

    def fit(self, X: Any, y: Any, costs: Any = None) -> Self:
        """`costs`, a matrix for each row, takes the place of the estimator's own."""
        if self.bags < 1:
            raise BacktestError(f"bags is {self.bags}. MetaCost needs at least one.")
        X, labels = self._training(X, y)
        matrices = self._training_costs(labels, costs)

        def vote(counts: Ints) -> Floats:
            return self._probabilities(self._fitted(X, labels, counts), X)

        random = check_random_state(self.random_state)
        self.estimator_ = self._fitted(X, metacost_labels(vote, matrices, self.bags, random))
        return self


class CostSensitiveClassifier(_CostSensitive):
    """Witten and Frank's cost-sensitive classifier over any other classifier.

    The mode "reweight" weighs each training row by the cost of mistaking it. The mode "min-cost"
    fits as usual and predicts the class of least expected cost, which need not be the likeliest.

    Args:
        estimator: Any classifier. By default, Naive Bayes.
        costs: A matrix `costs[true][predicted]`, in the order of `classes_`. By default, the
            costs balance the classes.
        mode: "reweight" or "min-cost".
        random_state: The seed for resampling the rows, if the estimator takes no weights.
    """

    def __init__(
        self,
        estimator: Any = None,
        costs: Any = None,
        mode: str = "reweight",
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.costs = costs
        self.mode = mode
        self.random_state = random_state

    def fit(self, X: Any, y: Any, costs: Any = None) -> Self:
        """`costs`, a matrix for each row, takes the place of the estimator's own."""
        if self.mode not in MODES:
            raise unknown("mode", self.mode, MODES)
        X, labels = self._training(X, y)
        matrices = self._training_costs(labels, costs)
        weights = row_weights(labels, matrices) if self.mode == "reweight" else None
        self.estimator_ = self._fitted(X, labels, weights)
        return self

    def predict(self, X: Any, costs: Any = None) -> Array:
        """`costs`, a matrix for each of these rows, matters to the mode "min-cost" alone."""
        if self.mode == "reweight":
            return super().predict(X)
        probabilities = self.predict_proba(X).T
        matrices = checked_costs(self.costs_ if costs is None else costs, *probabilities.shape)
        return self.classes_[cheapest_classes(probabilities, matrices)]
