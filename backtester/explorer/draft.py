"""A rule taken apart into its bet and a condition for each feature, and put together again."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace
from typing import NamedTuple

from backtester.strategies.rules.parsing import RuleText, parse_expression
from backtester.strategies.rules.typed_forms import BETWEEN

MONTH = "month"  # a number that is chosen from a list, since winter is no range
_SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Bound(NamedTuple):
    sign: str
    value: float


@dataclass(frozen=True)
class Condition:
    """A range of a feature, a choice among its values, or else any other test as a whole."""

    feature: str
    text: str = ""  # empty while it allows every value
    low: Bound | None = None
    high: Bound | None = None
    chosen: tuple[str, ...] = ()
    excludes: bool = False  # whether the chosen values are the ones left out

    @classmethod
    def of(cls, text: str) -> Condition:
        tree = parse_expression(text).tree
        found = _as_choice(tree) or _as_range(tree) if isinstance(tree, ast.Compare) else None
        return replace(found or cls(text), text=text)

    @property
    def is_adjustable(self) -> bool:
        return self.text != self.feature

    def apart(self) -> Condition:
        """As a whole, beside another condition on its feature. Brackets tell the two apart."""
        text = self.text if self.is_adjustable else f"({self.text})"
        return Condition(text, text)

    def joined(self, other: Condition) -> Condition | None:
        """One range from its two ends."""
        lower, upper = (self, other) if self.low else (other, self)
        if not (lower.low and upper.high) or lower.high or upper.low:
            return None
        return Condition(self.feature, f"{self.text} and {other.text}", lower.low, upper.high)


def _literal(node: ast.expr) -> object:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return None


def _number(node: ast.expr) -> float | None:
    value = _literal(node)
    return float(value) if isinstance(value, int | float) and abs(value) < 1e300 else None


def _feature(node: ast.expr) -> str:
    """Empty for what needs brackets to be compared, and for a constant."""
    is_bare = isinstance(node, ast.Name | ast.Call | ast.BinOp)
    return ast.unparse(node) if is_bare else ""


def _as_choice(test: ast.Compare) -> Condition | None:
    (operator, *more), typed = test.ops, _literal(test.comparators[0])
    values = list(typed) if isinstance(typed, tuple | list | set) else [typed]
    kind = int if (feature := _feature(test.left)) == MONTH else str
    if more or type(operator) in _SIGNS or not feature or {*map(type, values)} != {kind}:
        return None
    excludes = isinstance(operator, ast.NotEq | ast.NotIn)
    return Condition(feature, chosen=tuple(map(str, values)), excludes=excludes)


def _as_range(test: ast.Compare) -> Condition | None:
    match test:
        case ast.Compare(left, [ast.In()], [ast.Call(ast.Name(name), ends)]) if name == BETWEEN:
            ends = sorted(ends, key=lambda end: _number(end) or 0)
            sides = [(left, sign, end) for sign, end in zip((">=", "<="), ends, strict=False)]
        case ast.Compare(left, [ast.Eq()], [right]):
            sides = [(left, ">=", right), (left, "<=", right)]
        case _:
            signs = (_SIGNS.get(type(operator), "") for operator in test.ops)
            sides = list(zip([test.left, *test.comparators], signs, test.comparators, strict=False))
    features, bounds = set(), {}
    for left, sign, right in sides:
        if _number(right) is None:
            left, sign, right = right, _MIRRORED.get(sign, ""), left
        if not sign or sign[0] in bounds or (value := _number(right)) is None:
            return None
        features.add(_feature(left))
        bounds[sign[0]] = Bound(sign, value)
    if len(features) != 1 or features & {"", MONTH}:
        return None
    return Condition(features.pop(), low=bounds.get(">"), high=bounds.get("<"))


@dataclass(frozen=True)
class Draft:
    bet: str
    conditions: dict[str, Condition]  # by feature
    rest: str  # the clauses after the conditions

    @classmethod
    def of(cls, rule: str) -> Draft:
        bet, parts, rest = RuleText.of(rule)
        conditions: dict[str, Condition] = {}
        for each in map(Condition.of, parts):
            if earlier := conditions.get(each.feature):
                each = earlier.joined(each) or each.apart()
            conditions[each.feature] = each
        return cls(bet, conditions, rest)

    def __str__(self) -> str:
        parts = [each.text for each in self.conditions.values() if each.text]
        return str(RuleText(self.bet, parts, self.rest))

    def with_condition(self, feature: str, text: str) -> Draft:
        """With another condition on a feature, or with none if the text is empty."""
        return replace(self, conditions=self.conditions | {feature: Condition(feature, text)})
