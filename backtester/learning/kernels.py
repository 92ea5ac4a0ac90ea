"""The compiled arithmetic of Naive Bayes and of expected costs.

The estimators and the genetic algorithm both call these functions. They stay in one file because
Numba's cache misses an edit to a callee in another. Every array has the rows of the data on its
last axis, so that the loops vectorise.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numba import njit

from backtester.learning.arrays import Floats, Ints

_Function = TypeVar("_Function", bound=Callable[..., object])

# Of a column's own variance. A floor taken from the widest column, as scikit-learn's is, would
# let one huge evolved feature silence all the others.
_VARIANCE_FLOOR = 1e-9
_EMPTY_CLASS = -1e300  # the logarithm of a prior of zero
_NEGLIGIBLE = 40.0  # in log-odds
_ROUGHLY = 0.022  # the most by which the parabola in `_rough_votes` is off
_LN_2 = math.log(2)


def compiled(function: _Function, exact: bool = False) -> _Function:
    """Compile on first use, and keep the result on disk if possible.

    Sums are reordered so that they vectorise, unless they must be `exact`ly Python's.
    """
    liberties = False if exact else {"reassoc", "contract", "nsz"}
    # A callee that is not inlined is one copy when just compiled and another when loaded from
    # disk, and the copies order their sums differently: a first run would differ from later runs.
    compiler = partial(njit, error_model="numpy", fastmath=liberties, forceinline=True)
    try:
        return cast(_Function, compiler(cache=True)(function))
    except RuntimeError:  # Numba found no folder that it may write in
        return cast(_Function, compiler(cache=False)(function))


@compiled
def _moments(values: Floats, weights: Floats, found: Floats) -> None:
    """Fill in the mean, the sum of squared deviations, and the total weight.

    Sums are taken from a value of the sample's own, which keeps one pass accurate.
    """
    first, rows = 0, len(weights)
    while first < rows and weights[first] == 0:
        first += 1
    if first == rows:
        found[0] = found[1] = found[2] = 0.0
        return
    origin, size, summed, squares = values[first], 0.0, 0.0, 0.0
    for row in range(rows):
        gap = values[row] - origin
        size += weights[row]
        summed += weights[row] * gap
        squares += weights[row] * gap * gap
    found[0], found[1], found[2] = origin + summed / size, abs(squares - summed**2 / size), size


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
        for label in range(classes):
            _moments(columns[column], weights[label], model[column, label])
    _to_densities(model, prior)
    return model


@compiled
def _to_densities(model: Floats, prior: float) -> None:
    """Turn the moments of each column in each class into what `fit_gaussians` gives."""
    classes = model.shape[1]
    for column in range(len(model)):
        fitted = model[column]
        total = grand_sum = squares = 0.0
        for label in range(classes):
            total += fitted[label, 2]
            grand_sum += fitted[label, 2] * fitted[label, 0]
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
def _parabola(no: Floats, yes: Floats) -> tuple[float, float, float, float]:
    """The second class's log-density less the first's, about the mean of the narrower."""
    centre = no[0] if no[1] < yes[1] else yes[0]
    to_no, to_yes = centre - no[0], centre - yes[0]
    constant = yes[2] - no[2] + yes[1] * to_yes**2 - no[1] * to_no**2
    return centre, constant, 2 * (yes[1] * to_yes - no[1] * to_no), yes[1] - no[1]


@compiled
def _lead(model: tuple[float, float, float, float], value: float) -> float:
    """One value's evidence for the second class over the first, in log-odds."""
    centre, constant, slope, curvature = model
    gap = value - centre
    return constant + gap * (slope + gap * curvature)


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
        pair = _parabola(no, yes)
        for row in range(rows):
            lead = known[1, row] - known[0, row] + _lead(pair, values[row])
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


class Bags(NamedTuple):
    """MetaCost's bootstrap samples of the training rows, which are sorted by class."""

    order: Ints  # where each row is in the table, with the later rows as they were
    ends: Ints  # of each class, after a first 0
    counts: Floats  # [bag, row]: how often it was drawn
    known: Floats  # [row, bag, class]: the evidence from the table's own columns
    costs: Floats  # [row, true class, predicted class]
    leads: Floats  # [bag, row]: by how much that evidence favours the second class over the first
    even: Floats  # the chance of the second above which it is the cheaper; NaN if none is


@compiled
def _bag_models(bags: Bags, columns: Floats) -> Floats:
    classes = len(bags.ends) - 1
    models = np.empty((len(bags.counts), len(columns), classes, 3))
    for bag in range(len(models)):
        for column in range(len(columns)):
            for label in range(classes):
                start, stop = bags.ends[label], bags.ends[label + 1]
                values, counts = columns[column][start:stop], bags.counts[bag][start:stop]
                _moments(values, counts, models[bag, column, label])
        _to_densities(models[bag], 0.0)
    return models


@compiled
def _rough_votes(leads: Floats, models: Floats, columns: Floats) -> Floats:
    """The bags' mean probability of the second of two classes, to within `_ROUGHLY`.

    A parabola stands in for the logistic curve. That is enough to relabel all but a few rows.
    """
    (bags, rows), last = leads.shape, len(columns) - 1
    votes, earlier = np.full(rows, 0.5), np.empty(rows)
    for bag in range(bags):
        lead = leads[bag]
        for column in range(len(columns)):
            values, no, yes = columns[column], models[bag, column, 0], models[bag, column, 1]
            model = _parabola(no, yes)
            if column < last:
                for row in range(rows):
                    earlier[row] = lead[row] + _lead(model, values[row])
                lead = earlier
                continue
            slope, bend = 1 / (4 * bags), 1 / (32 * bags)
            for row in range(rows):
                held = lead[row] + _lead(model, values[row])
                held = held if held < 4.0 else 4.0
                held = held if held > -4.0 else -4.0
                votes[row] += held * (slope - bend * abs(held))
    return votes


@compiled
def _relabel(bags: Bags, columns: Floats, weights: Floats) -> None:
    """Fill `weights[class, row]` with a one for each row's cheapest class by the bags' vote."""
    (classes, rows), even = weights.shape, bags.even
    models = _bag_models(bags, columns)
    rough = _rough_votes(bags.leads, models, columns) if classes == 2 else np.full(rows, np.nan)
    disputed, count = np.empty(rows, np.intp), 0
    for row in range(rows):
        weights[0, row], weights[1, row] = rough[row] < even[row], rough[row] > even[row]
    for row in range(rows):
        if not abs(rough[row] - even[row]) > _ROUGHLY:
            disputed[count] = row
            count += 1

    known, values = np.empty((len(models), classes, count)), np.empty((len(columns), count))
    costs, votes = np.empty((classes, classes, count)), np.zeros((classes, count))
    _gather(bags.known.reshape(rows, -1), disputed, known.reshape(len(models) * classes, count))
    _gather(bags.costs.reshape(rows, -1), disputed, costs.reshape(classes * classes, count))
    for column in range(len(columns)):
        for place in range(count):
            values[column, place] = columns[column, disputed[place]]
    first: Any = np.intp(0)  # a literal 0 would have add_posterior compiled twice
    for bag in range(len(models)):
        add_posterior(known[bag], models[bag], values, first, votes)
    picks = np.empty(count, np.intp)
    cheapest(votes, costs, picks)
    for label in range(classes):
        for place in range(count):
            weights[label, disputed[place]] = picks[place] == label


@compiled
def _gather(table: Floats, rows: Ints, columns: Floats) -> None:
    for place in range(columns.shape[1]):
        for column in range(len(columns)):
            columns[column, place] = table[rows[place], column]


@compiled
def metacost_each(
    bags: Bags, columns: Floats, candidates: Floats, costs: Floats, found: Floats, picks: Ints
) -> None:
    """For each of `candidates[candidate, added column, row]`, MetaCost's probabilities and picks
    for the rows after the training ones. `columns` are in the bags' order, and the last of them
    are room for the added ones.
    """
    classes, rows, order = found.shape[1], len(bags.even), bags.order
    weights, nothing = np.empty((classes, rows)), np.zeros(found.shape[1:])
    added = columns[len(columns) - candidates.shape[1] :]
    for each in range(len(candidates)):
        for column in range(len(added)):
            room, values = added[column], candidates[each, column]
            for row in range(len(room)):
                room[row] = values[order[row]]
        _relabel(bags, added, weights)
        # New labels change every column's model.
        add_posterior(nothing, fit_gaussians(columns, weights, 1.0), columns, rows, found[each])
        cheapest(found[each], costs, picks[each])
