"""What this package's scikit-learn classifiers have in common."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from backtester.learning.arrays import Array, Floats, Ints


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Checks input, numbers the classes, and predicts the likeliest."""

    classes_: Array

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]  # type: ignore[no-any-return]

    def _training(self, X: Any, y: Any) -> tuple[Floats, Ints]:
        X, y = validate_data(self, X, y, dtype=np.float64)
        if y.dtype.kind not in "iub":
            check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        return X, labels

    def _unseen(self, X: Any) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)  # type: ignore[no-any-return]


def class_counts(groups: Ints, labels: Ints, size: int, classes: int) -> Ints:
    """How many rows of each class are in each of `size` groups."""
    return np.bincount(groups * classes + labels, minlength=size * classes).reshape(size, classes)


def weight_keyword(learner: Any) -> str | None:
    """The keyword by which a learner's `fit` takes weights, if it does."""
    if hasattr(learner, "steps"):
        name, last = learner.steps[-1]
        keyword = weight_keyword(last)
        return keyword and f"{name}__{keyword}"
    return "sample_weight" if has_fit_parameter(learner, "sample_weight") else None
