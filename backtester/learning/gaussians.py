"""Gaussian Naive Bayes on checked arrays, which needs no scikit-learn."""

import numpy as np

from backtester.learning.arrays import Array, Floats, Ints
from backtester.learning.kernels import add_posterior


def by_column(table: Array) -> Floats:
    """A table with its rows on the last axis, as the kernels take it."""
    return np.array(np.moveaxis(table, 0, -1), dtype=float, order="C")


def by_class(labels: Ints, classes: int) -> Floats:
    """`[class, row]`: one where the row is of the class, else zero."""
    return (labels == np.arange(classes)[:, None]).astype(float)  # type: ignore[no-any-return]


def posterior(gaussians: Floats, columns: Floats) -> Floats:
    """`[class, row]`: the probabilities by a model from `fit_gaussians`."""
    probabilities = np.zeros((gaussians.shape[1], columns.shape[1]))
    add_posterior(probabilities.copy(), gaussians, columns, 0, probabilities)
    return probabilities
