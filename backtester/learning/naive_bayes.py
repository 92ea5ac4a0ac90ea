"""Gaussian Naive Bayes, on the arithmetic that the genetic algorithm uses."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_array

from backtester.learning.arrays import Floats
from backtester.learning.classifier import Classifier
from backtester.learning.gaussians import by_class, by_column, posterior
from backtester.learning.kernels import fit_gaussians


class NaiveBayes(Classifier):
    """scikit-learn's GaussianNB, except that no feature's scale affects another feature."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, labels = self._training(X, y)
        weights = np.ones(len(X)) if sample_weight is None else _weights(sample_weight, len(X))
        self.gaussians_ = fit_gaussians(
            by_column(X), by_class(labels, len(self.classes_)) * weights, 1.0
        )
        return self

    def predict_proba(self, X: Any) -> Floats:
        columns = by_column(self._unseen(X))
        return posterior(self.gaussians_, columns).T


def _weights(given: Any, rows: int) -> Floats:
    weights: Floats = check_array(
        np.full(rows, given) if np.isscalar(given) else given,
        dtype=np.float64,
        ensure_2d=False,
        ensure_non_negative=True,
        input_name="sample_weight",
    )
    if weights.shape != (rows,) or not weights.any():
        raise ValueError(f"sample_weight needs a weight for each of {rows} rows, not all zero.")
    return weights
