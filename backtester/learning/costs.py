"""Cost matrices, C[true][predicted], and the row weights and bags that the methods draw on."""

from collections.abc import Callable
from typing import Any

import numpy as np

from backtester.errors import BacktestError
from backtester.learning.arrays import Floats, Ints
from backtester.learning.gaussians import by_column
from backtester.learning.kernels import cheapest

MODES = ("reweight", "min-cost")
SEED = 0  # of the bags, unless an estimator is given another
Seed = int | np.random.RandomState


def unit_costs(classes: int) -> Floats:
    """Every mistake costs one, so the cheapest class is the likeliest."""
    return 1 - np.eye(classes)


def balancing_costs(labels: Ints, classes: int) -> Floats:
    """Missing a class costs as much more as the class is rarer."""
    counts = np.maximum(np.bincount(labels, minlength=classes), 1)
    return np.asarray(unit_costs(classes) * (len(labels) / (classes * counts))[:, None])


def checked_costs(costs: Any, classes: int, rows: int) -> Floats:
    """One matrix, or one for each row, as `[true, predicted, row]`."""
    try:
        matrices = np.asarray(costs, dtype=float)
    except (TypeError, ValueError):
        matrices = np.empty(0)
    if matrices.shape not in ((classes, classes), (rows, classes, classes)):
        raise BacktestError(
            f"With {classes} classes the costs must be a {classes} by {classes} matrix of numbers, "
            "C[true][predicted], or one such matrix for each row."
        )
    if not (np.isfinite(matrices).all() and (matrices >= 0).all()):
        raise BacktestError("Costs must be finite, and none may be negative.")
    return by_column(np.broadcast_to(matrices, (rows, classes, classes)))


def cheapest_classes(probabilities: Floats, costs: Floats) -> Ints:
    """The class of least expected cost, from `probabilities[class, row]`."""
    picks = np.empty(probabilities.shape[1], dtype=np.intp)
    cheapest(np.ascontiguousarray(probabilities), costs, picks)
    return picks


def row_weights(labels: Ints, costs: Floats) -> Floats:
    """Weights with a mean of one, in proportion to the summed costs of mistaking each row."""
    at_stake: Floats = costs.sum(axis=1)[labels, np.arange(len(labels))]
    return at_stake / at_stake.mean() if at_stake.any() else np.ones(len(labels))


def bootstrap_counts(rows: int, bags: int, seed: Seed) -> Ints:
    """`[bag, row]`: how often each row is drawn into each bootstrap sample of full size."""
    random = np.random.RandomState(seed) if isinstance(seed, int) else seed
    draws = random.randint(rows, size=(bags, rows))
    return np.array([np.bincount(drawn, minlength=rows) for drawn in draws])


def metacost_labels(vote: Callable[[Ints], Floats], costs: Floats, bags: int, seed: Seed) -> Ints:
    """Each row's cheapest class, by the probabilities that `vote` gives from each bag's counts."""
    votes = np.zeros(costs.shape[1:])
    for counts in bootstrap_counts(costs.shape[-1], bags, seed):
        votes += vote(counts)
    return cheapest_classes(votes, costs)
