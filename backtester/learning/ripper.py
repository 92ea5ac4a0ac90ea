"""RIPPER, the rule learner of Cohen (1995), for numeric features."""

import math
from collections.abc import Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from sklearn.utils import check_random_state

from backtester.learning.arrays import Array, Floats, Ints
from backtester.learning.classifier import Classifier, class_counts
from backtester.learning.gaussians import by_column
from backtester.learning.kernels import compiled

# A rule holds where all its conditions do. (column, sign, bound) is sign × value ≤ sign × bound.
Rule: TypeAlias = tuple[tuple[int, int, float], ...]

_SURPLUS_BITS = 64  # how far past the shortest description the search for rules goes on
_LEAST_COVERED = 2


class Ripper(Classifier):
    """An ordered list of rules for each class but the commonest, from the rarest up.

    A rule is grown on two thirds of the rows and pruned on the rest, and the list is then revised
    `optimisations` times. A row's probabilities are the classes' shares under its first rule.

    Args:
        optimisations: How many times the list of rules is revised.
        random_state: The seed of the split into rows to grow on and rows to prune on.
    """

    def __init__(self, optimisations: int = 2, random_state: Any = 0) -> None:
        self.optimisations = optimisations
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, labels = self._training(X, y)
        random = check_random_state(self.random_state)
        self.rules_: list[Rule] = []
        for label in np.argsort(np.bincount(labels), kind="stable")[:-1]:
            left = self._first_rule(X) == len(self.rules_)
            if (labels[left] == label).any():
                search = _Search(by_column(X[left]), labels[left] == label, random)
                self.rules_ += search.rules(self.optimisations)
        counts = class_counts(self._first_rule(X), labels, len(self.rules_) + 1, len(self.classes_))
        counts[~counts.any(axis=1)] = np.bincount(labels)
        self.shares_: Floats = counts / counts.sum(axis=1, keepdims=True)
        return self

    def predict_proba(self, X: Any) -> Floats:
        first = self._first_rule(self._unseen(X))
        return self.shares_[first]

    def _first_rule(self, X: Floats) -> Ints:
        return np.asarray(np.argmax([_holds(rule, X.T) for rule in [*self.rules_, ()]], axis=0))


def _holds(rule: Rule, columns: Floats) -> Array:
    holds = np.ones(columns.shape[1], dtype=bool)
    for column, sign, bound in rule:
        holds &= columns[column] <= bound if sign > 0 else columns[column] >= bound
    return holds


class _Search:
    """The search for one class's rules."""

    def __init__(self, columns: Floats, positive: Array, random: np.random.RandomState) -> None:
        self.columns, self.positive, self.random = columns, positive, random
        self.order = np.argsort(columns, axis=1, kind="stable")
        steps = np.diff(np.take_along_axis(columns, self.order, axis=1))
        self.conditions = 2 * (np.count_nonzero(steps) + len(columns))
        self.held: dict[Rule, Array] = {}

    def rules(self, optimisations: int) -> list[Rule]:
        rules = self._extended([])
        for _ in range(optimisations):
            for at in range(len(rules)):
                before, after = rules[:at], rules[at + 1 :]
                grow, prune = self._split(~self._covered(before))
                prune &= ~self._covered(after)
                rivals = [self._grown(start, grow) for start in ((), rules[at])]
                rivals = [rules[at], *(self._pruned(r, prune, alone=False) for r in rivals if r)]
                rules[at] = min(rivals, key=lambda rule: self._bits([*before, rule, *after]))
            rules = self._extended(rules)
        return rules

    def _extended(self, rules: list[Rule]) -> list[Rule]:
        """Add rules for the positives still uncovered, then drop those not worth their bits."""
        shortest = self._bits(rules)
        while ((left := ~self._covered(rules)) & self.positive).any():
            grow, prune = self._split(left)
            if not (rule := self._grown((), grow)):
                break
            rule = self._pruned(rule, prune, alone=True)
            bits = self._bits([*rules, rule])
            precision = self.positive[left & self._covered([rule])].mean()
            if bits > shortest + _SURPLUS_BITS or precision <= 0.5:
                break
            rules, shortest = [*rules, rule], min(shortest, bits)
        for at in reversed(range(len(rules))):
            rules = min(rules, rules[:at] + rules[at + 1 :], key=self._bits)
        return rules

    def _split(self, rows: Array) -> tuple[Array, Array]:
        """Two thirds of each class to grow on, and a third to prune on."""
        prune = np.zeros_like(rows)
        for side in (self.positive, ~self.positive):
            prune[self.random.permutation(np.flatnonzero(rows & side))[2::3]] = True
        return rows & ~prune, prune

    def _grown(self, rule: Rule, rows: Array) -> Rule:
        rows = rows & self._covered([rule])
        order = self.order[rows[self.order]].reshape(len(self.order), -1)
        added = np.empty((order.shape[1], 3))
        count = _grow(self.columns, self.positive, order, added)
        return (*rule, *((int(c), int(sign), bound) for c, sign, bound in added[:count].tolist()))

    def _pruned(self, rule: Rule, rows: Array, alone: bool) -> Rule:
        """The best beginning of a rule: the most precise alone, or the least wrong in a list."""
        column, sign, bound = map(np.array, zip(*rule, strict=True))
        values = sign[:, None] * self.columns[column][:, rows]
        holds = np.logical_and.accumulate(values <= (sign * bound)[:, None])
        right, covered = (holds & self.positive[rows]).sum(axis=1), holds.sum(axis=1)
        worth = (right + 1) / (covered + 2) if alone else 2 * right - covered
        return rule[: worth.argmax() + 1] if rows.any() else rule

    def _covered(self, rules: Sequence[Rule]) -> Array:
        covered = np.zeros_like(self.positive)
        for rule in rules:
            if rule not in self.held:
                self.held[rule] = _holds(rule, self.columns)
            covered |= self.held[rule]
        return covered

    def _bits(self, rules: Sequence[Rule]) -> float:
        """The description length of the rules and their exceptions. Rules count half."""
        covered = self._covered(rules)
        inside, right = np.count_nonzero(covered), np.count_nonzero(covered & self.positive)
        missed = np.count_nonzero(self.positive) - right
        theory = sum(math.log2(len(r) + 1) + _subset_bits(self.conditions, len(r)) for r in rules)
        exceptions = _subset_bits(inside, inside - right) + _subset_bits(
            len(covered) - inside, missed
        )
        return theory / 2 + exceptions


def _subset_bits(size: Any, chosen: Any) -> float:
    """The bits that single out `chosen` things among `size`."""
    return sum(-part * math.log2(part / size) for part in (chosen, size - chosen) if part > 0)


@compiled
def _grow(columns: Floats, positive: Array, order: Ints, added: Floats) -> int:
    """Add the condition of most FOIL gain until none gains. Returns how many are in `added`.

    `order[column]` lists the rows still covered, sorted by that column; it is used up.
    """
    rows, count = order.shape[1], 0
    while rows:
        positives = 0
        for at in range(rows):
            positives += positive[order[0, at]]
        before = (positives + 1) / (rows + 1)
        best, best_column, best_sign, best_bound = 0.0, 0, 0, 0.0
        for column in range(len(columns)):
            values, ranked, below = columns[column], order[column], 0
            for at in range(1, rows):
                below += positive[ranked[at - 1]]
                low, high = values[ranked[at - 1]], values[ranked[at]]
                if low == high:
                    continue
                for sign, right, size in ((1, below, at), (-1, positives - below, rows - at)):
                    lift = (right + 1) / (size + 1) / before
                    # ln x ≤ x − 1 rules out most candidates without a logarithm.
                    if size >= _LEAST_COVERED and right * (lift - 1) > best:
                        gain = right * math.log(lift)
                        if gain > best:
                            best, best_column, best_sign = gain, column, sign
                            best_bound = low if sign > 0 else high
        if best <= 0:
            break
        added[count, 0], added[count, 1], added[count, 2] = best_column, best_sign, best_bound
        count, kept = count + 1, 0
        for column in range(len(columns)):
            kept = 0
            for at in range(rows):
                row = order[column, at]
                order[column, kept] = row
                kept += best_sign * columns[best_column, row] <= best_sign * best_bound
        rows = kept
    return count
