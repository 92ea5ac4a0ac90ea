"""The compiled arithmetic of Naive Bayes and of expected costs.

The estimators and the genetic algorithm both call these functions. They stay in one file because
Numba's cache misses an edit to a callee in another. Every array has the rows of the data on its
last axis, so that the loops vectorise.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

from backtester.learning.arrays import Floats, Ints

_Function = TypeVar("_Function", bound=Callable[..., object])

# Of a column's own variance. A floor taken from the widest column, as scikit-learn's is, would
# let one huge evolved feature silence all the others.
_VARIANCE_FLOOR = 1e-9
_EMPTY_CLASS = -1e300  # the logarithm of a prior of zero
_NEGLIGIBLE = 40.0  # in log-odds
_LN_2 = math.log(2)


def compiled(function: _Function, exact: bool = False) -> _Function:
    """Compile on first use, and keep the result on disk if possible.

    Sums are reordered so that they vectorise, unless they must be `exact`ly Python's.
    """
    liberties = False if exact else {"reassoc", "contract", "nsz"}
    compiler = partial(njit, error_model="numpy", fastmath=liberties)
    try:
        return cast(_Function, compiler(cache=True)(function))
    except RuntimeError:  # Numba found no folder that it may write in
        return cast(_Function, compiler(cache=False)(function))


@compiled
def _moments(values: Floats, weights: Floats) -> tuple[float, float, float]:
    """The total weight, the mean, and the sum of squared deviations.

    Sums are taken from a value of the sample's own, which keeps one pass accurate.
    """
    first, rows = 0, len(weights)
    while first < rows and weights[first] == 0:
        first += 1
    if first == rows:
        return 0.0, 0.0, 0.0
    origin, size, summed, squares = values[first], 0.0, 0.0, 0.0
    for row in range(rows):
        gap = values[row] - origin
        size += weights[row]
        summed += weights[row] * gap
        squares += weights[row] * gap * gap
    return size, origin + summed / size, abs(squares - summed * summed / size)


@compiled
def fit_gaussians(columns: Floats, weights: Floats, prior: float) -> Floats:
    """The log-density of each column in each class, as (mean, curvature, constant).

    `weights[class, row]` covers the first rows of `columns[column, row]`. A column that does not
    vary says nothing. `prior` is how often to count the classes' log prior: 1.0, or 0.0 where
    other columns have brought it already.
    """
    classes = len(weights)
    model = np.empty((len(columns), classes, 3))
    for column in range(len(columns)):
        values, fitted = columns[column], model[column]
        total = grand_sum = squares = 0.0
        for label in range(classes):
            size, mean, spread = _moments(values, weights[label])
            fitted[label, 0], fitted[label, 1], fitted[label, 2] = mean, spread, size
            total, grand_sum = total + size, grand_sum + size * mean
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
def add_evidence(before: Floats, model: Floats, columns: Floats, start: int) -> Floats:
    """`before[class, row]` plus the model's log-densities of the columns' rows from `start`."""
    classes, rows = before.shape
    after = np.empty((classes, rows))
    for label in range(classes):
        target = after[label]
        for row in range(rows):
            target[row] = before[label, row]
        for column in range(len(model)):
            values, fitted = columns[column][start:], model[column, label]
            mean, curvature, constant = fitted[0], fitted[1], fitted[2]
            for row in range(rows):
                target[row] += constant + curvature * (values[row] - mean) ** 2
    return after


@compiled
def _exp(x: float) -> float:
    """e^x for x ≤ 0, to nine digits. Unlike the C library's, it vectorises."""
    halvings = np.rint(x * (1 / _LN_2))
    y = x - halvings * _LN_2
    square = y * y
    early = 1 + y + square * (1 / 2 + y * (1 / 6))
    late = 1 / 24 + y * (1 / 120) + square * (1 / 720 + y * (1 / 5040) + square * (1 / 40320))
    power_of_two = np.int64((np.int64(halvings) + 1023) << 52).view(np.float64)
    return (early + square * square * late) * power_of_two if x > -_NEGLIGIBLE else 0.0


@compiled
def add_posterior(
    before: Floats, model: Floats, columns: Floats, start: int, total: Floats
) -> None:
    """Add to `total[class, row]` the probabilities that follow from `add_evidence`."""
    classes, rows = before.shape
    if classes == 2:
        # One exponential a row does, and the last column joins in without a pass of its own.
        last = len(model) - 1
        known = add_evidence(before, model[:last], columns, start) if last else before
        values, no, yes = columns[last][start:], model[last, 0], model[last, 1]
        no_mean, no_curvature, yes_mean, yes_curvature = no[0], no[1], yes[0], yes[1]
        constant = yes[2] - no[2]
        for row in range(rows):
            lead = known[1, row] - known[0, row] + constant
            lead += yes_curvature * (values[row] - yes_mean) ** 2
            lead -= no_curvature * (values[row] - no_mean) ** 2
            odds = _exp(-abs(lead))
            likelier = 1 / (1 + odds)
            total[0, row] += odds * likelier if lead > 0 else likelier
            total[1, row] += likelier if lead > 0 else odds * likelier
        return
    evidence = add_evidence(before, model, columns, start)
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
def cheapest(probabilities: Floats, costs: Floats, picks: Ints) -> None:
    """Fill `picks` with each row's class of least expected cost, the first in a tie.

    The arguments are `probabilities[class, row]` and `costs[true class, predicted class, row]`.
    """
    classes, rows = probabilities.shape
    if classes == 2:
        for row in range(rows):
            no, yes = probabilities[0, row], probabilities[1, row]
            to_pass = no * costs[0, 0, row] + yes * costs[1, 0, row]
            picks[row] = no * costs[0, 1, row] + yes * costs[1, 1, row] < to_pass
        return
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


@compiled
def relabel(known: Floats, bags: Floats, columns: Floats, costs: Floats, weights: Floats) -> None:
    """Fill `weights[class, row]` with a one for each row's cheapest class by the bags' vote.

    Each bag has its own weights, and its evidence from the columns that are not in `columns`.
    """
    classes, rows = weights.shape
    picks = np.empty(rows, np.intp)
    votes = weights
    first: Any = np.intp(0)  # a literal 0 would have add_posterior compiled twice
    for label in range(classes):
        for row in range(rows):
            votes[label, row] = 0.0
    for bag in range(len(bags)):
        add_posterior(known[bag], fit_gaussians(columns, bags[bag], 0.0), columns, first, votes)
    cheapest(votes, costs, picks)
    for label in range(classes):
        for row in range(rows):
            weights[label, row] = picks[row] == label
