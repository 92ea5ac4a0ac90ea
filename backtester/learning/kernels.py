"""The compiled arithmetic of Naive Bayes and of expected costs.

The estimators and the genetic algorithm both call these functions. They stay in one file because
Numba's cache misses an edit to a callee in another. Every array has the rows of the data on its
last axis, so that the loops vectorise.
"""

import math
from collections.abc import Callable
from typing import TypeVar, cast

import numpy as np
from numba import njit

from backtester.learning.arrays import Floats, Ints

_Function = TypeVar("_Function", bound=Callable[..., object])

# Of a column's own variance. A floor taken from the widest column, as scikit-learn's is, would
# let one huge evolved feature silence all the others.
_VARIANCE_FLOOR = 1e-9
_EMPTY_CLASS = -1e300  # the logarithm of a prior of zero
_NEGLIGIBLE = 40.0  # in log-odds


def compiled(function: _Function) -> _Function:
    """Compile on first use, keep the result on disk, and allow sums to be vectorised."""
    compiler = njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
    return cast(_Function, compiler(function))


@compiled
def fit_gaussians(columns: Floats, weights: Floats, prior: float) -> Floats:
    """The log-density of each column in each class, as (mean, curvature, constant).

    `weights[class, row]` covers the first rows of `columns[column, row]`. A column that does not
    vary says nothing. `prior` is how often to count the classes' log prior: 1.0, or 0.0 where
    other columns have brought it already.
    """
    classes, rows = weights.shape
    model = np.empty((len(columns), classes, 3))
    for column in range(len(columns)):
        values, fitted = columns[column], model[column]
        total = grand_sum = squares = 0.0
        for label in range(classes):
            weight, size, summed, spread = weights[label], 0.0, 0.0, 0.0
            for row in range(rows):
                size += weight[row]
                summed += weight[row] * values[row]
            mean = summed / size if size > 0 else 0.0
            for row in range(rows):
                gap = values[row] - mean
                spread += weight[row] * gap * gap
            fitted[label, 0], fitted[label, 1], fitted[label, 2] = mean, spread, size
            total, grand_sum = total + size, grand_sum + summed
        centre = grand_sum / total
        for label in range(classes):
            gap = fitted[label, 0] - centre
            squares += fitted[label, 1] + fitted[label, 2] * gap * gap
        varies = squares / total > 1e-20 * centre * centre + 1e-200
        for label in range(classes):
            size, curvature, constant = fitted[label, 2], 0.0, 0.0
            if varies and size > 0:
                variance = fitted[label, 1] / size + _VARIANCE_FLOOR * squares / total
                curvature, constant = -0.5 / variance, -0.5 * math.log(variance)
            if column == 0:
                constant += prior * (math.log(size / total) if size > 0 else _EMPTY_CLASS)
            fitted[label, 1], fitted[label, 2] = curvature, constant
    return model


@compiled
def add_evidence(before: Floats, model: Floats, columns: Floats) -> Floats:
    """`before[class, row]` plus the model's log-densities of `columns[column, row]`."""
    classes, rows = before.shape
    after = np.empty((classes, rows))
    for label in range(classes):
        source, target = before[label], after[label]
        for column in range(len(model)):
            values, fitted = columns[column], model[column, label]
            mean, curvature, constant = fitted[0], fitted[1], fitted[2]
            for row in range(rows):
                gap = values[row] - mean
                target[row] = source[row] + (constant + curvature * gap * gap)
            source = target
    return after


@compiled
def _exp(x: float) -> float:
    """e^x for x ≤ 0, to ten digits. Unlike the C library's, it vectorises."""
    y = x * (1 / 512)
    y = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * (1 / 720))))))
    for _ in range(9):
        y *= y
    return y if x > -_NEGLIGIBLE else 0.0


@compiled
def add_posterior(evidence: Floats, total: Floats) -> None:
    """Add to `total[class, row]` the probabilities that the evidence gives."""
    classes, rows = evidence.shape
    if classes == 2:  # half the exponentials
        first, second, first_total, second_total = evidence[0], evidence[1], total[0], total[1]
        for row in range(rows):
            lead = second[row] - first[row]
            odds = _exp(-abs(lead))
            likelier = 1 / (1 + odds)
            first_total[row] += odds * likelier if lead > 0 else likelier
            second_total[row] += likelier if lead > 0 else odds * likelier
        return
    work = np.empty((classes + 2, rows))
    best, summed = work[classes], work[classes + 1]
    for row in range(rows):
        best[row], summed[row] = evidence[0, row], 0.0
    for label in range(1, classes):
        for row in range(rows):
            best[row] = evidence[label, row] if evidence[label, row] > best[row] else best[row]
    for label in range(classes):
        shares, values = work[label], evidence[label]
        for row in range(rows):
            shares[row] = _exp(values[row] - best[row])
            summed[row] += shares[row]
    for label in range(classes):
        shares, target = work[label], total[label]
        for row in range(rows):
            target[row] += shares[row] / summed[row]


@compiled
def add_votes(known: Floats, weights: Floats, columns: Floats, total: Floats) -> None:
    """Add up each bag's probabilities, given its evidence from other columns and its weights."""
    for bag in range(len(weights)):
        model = fit_gaussians(columns, weights[bag], 0.0)
        add_posterior(add_evidence(known[bag], model, columns), total)


@compiled
def cheapest(probabilities: Floats, costs: Floats, picks: Ints) -> None:
    """Fill `picks` with each row's class of least expected cost, the first in a tie.

    The arguments are `probabilities[class, row]` and `costs[true class, predicted class, row]`.
    """
    classes, rows = probabilities.shape
    work = np.empty((2, rows))
    least, expected = work[0], work[1]
    for predicted in range(classes):
        for true in range(classes):
            chance, cost = probabilities[true], costs[true, predicted]
            for row in range(rows):
                expected[row] = (expected[row] if true else 0.0) + chance[row] * cost[row]
        for row in range(rows):
            better = (predicted == 0) | (expected[row] < least[row])
            picks[row] = predicted if better else picks[row]
            least[row] = expected[row] if better else least[row]
