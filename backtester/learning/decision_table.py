"""The decision table of Kohavi (1995): a look-up on the few features that predict best."""

from typing import Any, Self

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from backtester.learning.arrays import Floats, Ints
from backtester.learning.classifier import Classifier, class_counts

_PATIENCE = 5  # schemas that the search expands without finding a better one


class DecisionTable(Classifier):
    """Cuts each feature into intervals, and looks a row's cell up among the training rows.

    A best-first search picks the features, `schema_`, by leave-one-out accuracy. A cell that no
    training row is in gives the classes' overall shares.
    """

    def fit(self, X: Any, y: Any) -> Self:
        X, labels = self._training(X, y)
        self.cuts_ = [_cuts(column, labels) for column in X.T]
        intervals = self._intervals(X)
        self.schema_ = list(_best_schema(intervals, labels))
        self.cells_, cell = np.unique(intervals[:, self.schema_], axis=0, return_inverse=True)
        counts = class_counts(cell.ravel(), labels, len(self.cells_), len(self.classes_))
        counts = np.vstack([counts, counts.sum(axis=0)]) + 1
        self.shares_: Floats = counts / counts.sum(axis=1, keepdims=True)
        return self

    def predict_proba(self, X: Any) -> Floats:
        rows = self._intervals(self._unseen(X))[:, self.schema_].tolist()
        known = {tuple(cell): at for at, cell in enumerate(self.cells_.tolist())}
        return self.shares_[[known.get(tuple(row), -1) for row in rows]]

    def _intervals(self, X: Floats) -> Ints:
        return np.column_stack(list(map(np.searchsorted, self.cuts_, X.T)))


def _cuts(column: Floats, labels: Ints) -> Floats:
    """The cuts that tell more about the class than the log₂ n bits it takes to name one."""
    least_gain = np.log2(len(labels)) / len(labels)
    splitter = DecisionTreeClassifier(criterion="entropy", min_impurity_decrease=least_gain)
    tree = splitter.fit(column[:, None], labels).tree_
    return np.sort(tree.threshold[tree.feature == 0])


def _best_schema(intervals: Ints, labels: Ints) -> tuple[int, ...]:
    useful = np.flatnonzero(intervals.any(axis=0)).tolist()
    best: tuple[int, ...] = ()
    right = {best: _left_out_right(intervals[:, []], labels)}
    waiting, stale = [best], 0
    while waiting and stale < _PATIENCE:
        waiting.sort(key=right.__getitem__)
        parent, stale = waiting.pop(), stale + 1
        for column in useful:
            if (schema := tuple(sorted({*parent, column}))) not in right:
                right[schema] = _left_out_right(intervals[:, list(schema)], labels)
                waiting.append(schema)
                if right[schema] > right[best]:
                    best, stale = schema, 0
    return best


def _left_out_right(intervals: Ints, labels: Ints) -> int:
    """How many rows the other rows of their cell predict rightly."""
    cell = np.zeros_like(labels)
    for column in intervals.T:
        cell = np.unique(cell * (column.max() + 1) + column, return_inverse=True)[1]
    overall = np.bincount(labels)
    others = class_counts(cell, labels, cell.max() + 1, len(overall))[cell]
    others[np.arange(len(labels)), labels] -= 1
    # The overall shares, all under one, break ties and speak for a row alone in its cell.
    return int(((others + overall / (len(labels) + 1)).argmax(axis=1) == labels).sum())
