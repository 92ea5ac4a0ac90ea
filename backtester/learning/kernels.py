"""The compiled arithmetic of formulas, of Naive Bayes and of expected costs.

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
_LN_2 = 0.6931471805599453
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
# Taylor series, from the highest power down.
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(13, -1, -1))
_SIN_SERIES = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(10, -1, -1))
_ATANH_SERIES = tuple(1 / (2 * n + 1) for n in range(9, -1, -1))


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


# NumPy's exp, log and sin round differently on different processors. These round alike on all.
_exactly = partial(compiled, exact=True)


@_exactly
def _series(coefficients: tuple[float, ...], x: float) -> float:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@_exactly
def _exp(x: float, lowest: float) -> float:
    """e^x, or zero for x below `lowest`. The size of x, unless it is below, is at most 708."""
    doublings = np.rint(x * (1 / _LN_2))
    power_of_two = np.int64((np.int64(doublings) + 1023) << 52).view(np.float64)
    power: float = _series(_EXP_SERIES, x - doublings * _LN_2) * power_of_two
    return power if x > lowest else 0.0


@_exactly
def exponentials(values: Floats, highest: float, found: Floats) -> None:
    """Fill in e^x, with x capped at `highest`."""
    for row in range(len(values)):
        x = values[row]
        found[row] = x if math.isnan(x) else _exp(highest if x > highest else x, -708.0)


@_exactly
def logarithms(values: Floats, found: Floats) -> None:
    """Fill in ln |x|, and zero for zero."""
    for row in range(len(values)):
        x = abs(values[row])
        bits = np.float64(x).view(np.int64)
        doublings = (bits - _ROOT_HALF_BITS) >> 52
        near_one = np.int64(bits - (doublings << 52)).view(np.float64)
        ratio = (near_one - 1) / (near_one + 1)
        logarithm = doublings * _LN_2 + 2 * ratio * _series(_ATANH_SERIES, ratio * ratio)
        found[row] = logarithm if 0 < x < math.inf else x


@_exactly
def sines(values: Floats, shift: float, found: Floats) -> None:
    """Fill in sin(x + π·shift)."""
    for row in range(len(values)):
        half_turns = values[row] * (1 / math.pi) + shift
        whole = np.rint(half_turns)
        angle = (half_turns - whole) * math.pi
        sine = angle * _series(_SIN_SERIES, angle * angle)
        found[row] = sine if whole == 2 * np.rint(whole / 2) else -sine


@_exactly
def quotients(dividends: Floats, divisors: Floats, found: Floats) -> None:
    """Fill in x / y, and one where y is zero."""
    for row in range(len(found)):
        quotient = dividends[row] / divisors[row]
        found[row] = quotient if divisors[row] != 0 else 1.0


@compiled
def _moments(columns: Floats, weights: Floats, start: int, stop: int, found: Floats) -> None:
    """Fill `found[column, sample]` with the mean, the sum of squared deviations and the total
    weight of rows `start` to `stop`, for each of `weights[sample, row]`.

    Sums are taken from a value of the sample's own, which keeps one pass accurate.
    """
    for sample in range(len(weights)):
        first = start
        while first < stop - 1 and weights[sample, first] == 0:
            first += 1
        for column in range(len(columns)):
            origin, size, summed, squares = columns[column, first], 0.0, 0.0, 0.0
            for row in range(np.uint64(start), np.uint64(stop)):  # unsigned, so that it vectorises
                weight, gap = weights[sample, row], columns[column, row] - origin
                size += weight
                summed += weight * gap
                squares += weight * gap * gap
            found[column, sample, 0] = origin + summed / size if size else 0.0
            found[column, sample, 1] = abs(squares - summed**2 / size) if size else 0.0
            found[column, sample, 2] = size


@compiled
def fit_gaussians(columns: Floats, weights: Floats, prior: float) -> Floats:
    """The log-density of each column in each class, as (mean, curvature, constant).

    `weights[class, row]` covers the first rows of `columns[column, row]`. A column that does not
    vary says nothing. `prior` is how often to count the classes' log prior: 1.0, or 0.0 where
    other columns have brought it already.
    """
    model = np.empty((len(columns), len(weights), 3))
    _moments(columns, weights, 0, weights.shape[1], model)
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
            odds = _exp(-abs(lead), -_NEGLIGIBLE)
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
            shares[row] = _exp(values[row] - best[row], -_NEGLIGIBLE)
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
    for label in range(classes):
        found = models[:, :, label].transpose(1, 0, 2)
        _moments(columns, bags.counts, bags.ends[label], bags.ends[label + 1], found)
    for bag in range(len(models)):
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
        disputed[count] = row  # kept only if the count moves on, which saves a branch
        count += not abs(rough[row] - even[row]) > _ROUGHLY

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
