"""Working out a rule's condition for all the matches at once."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable
from difflib import get_close_matches
from functools import partial, reduce
from typing import Any

import numpy as np

from backtester.datasets.teams.likeness import nearest
from backtester.engine.bets import Bet
from backtester.errors import BacktestError, NotKnownError
from backtester.market.arrays import Array, Bools, Floats
from backtester.market.offers import Offers
from backtester.market.selections import selection_named
from backtester.strategies.rules.mistakes import RuleError
from backtester.strategies.rules.names import WEEKDAYS, Labels, of_side
from backtester.strategies.rules.parsing import Expression, parse_expression
from backtester.strategies.rules.selections import Variant
from backtester.strategies.rules.sides import Side
from backtester.strategies.rules.typed_forms import BETWEEN

Value = Floats | Labels | str
_SIGNS: dict[type, np.ufunc] = {ast.USub: np.negative, ast.UAdd: np.positive}
_ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
_COMPARISONS: dict[type, np.ufunc] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_EXTREMES: dict[str, Callable[[Any, Any], Any]] = {"min": np.minimum, "max": np.maximum}
_MOST_NAMED = 40
_NO_BET = Variant(())
_LISTS = (ast.Tuple, ast.List, ast.Set)
_ALLOWED = (
    "A condition holds features, numbers, quoted text, + - * /, comparisons, in, and, or, not, "
    "abs, min and max."
)
PRICE_DIGITS = 12  # so that a price worked out as 1.4999999999999998 is not under 1.5


def own_odds(offers: Offers, bets: tuple[Bet, ...]) -> Floats:
    return offers.cached((own_odds, bets), partial(_own_odds, offers, bets))


def _own_odds(offers: Offers, bets: tuple[Bet, ...]) -> Floats:
    """A bet's price, or that of a stake that is split over several for an equal return."""
    prices = []
    for bet in bets:
        lines = np.full(len(offers.matches), np.nan if bet.line is None else bet.line)
        prices.append(offers.odds(selection_named(bet.selection), lines, bet.side == "lay"))
    if len(prices) == 1:
        return prices[0]
    whole: Floats = 1 / np.sum(np.reciprocal(prices), axis=0)
    return whole.round(PRICE_DIGITS)


class Calculation(ABC):
    """Numbers are columns of floats, in which true is 1. Wherever any of them is missing, or a
    sum has no answer, the row is left out of `whole`, whatever the rest of the condition says.
    """

    def __init__(self, rows: int) -> None:
        self.whole = np.ones(rows, bool)
        self.read: dict[str, Floats | Labels] = {}  # the names, as they were written
        self.notes: list[str] = []

    @abstractmethod
    def _column(self, written: str) -> Floats | Labels:
        """What a name stands for in each row."""

    def holds(self, condition: Expression) -> Bools:
        """Without regard to `whole`."""
        self._expression = condition
        with np.errstate(all="ignore"):
            return self._truth(condition.tree)

    def numbers(self, sum_of: Expression) -> Floats:
        """Without regard to `whole`."""
        self._expression = sum_of
        with np.errstate(all="ignore"):
            return np.broadcast_to(self._number(sum_of.tree), len(self.whole))

    def values(self, expression: Expression) -> Floats | Labels:
        self._expression = expression
        with np.errstate(all="ignore"):
            value = self._value(expression.tree)
        if isinstance(value, Labels):
            return value
        return np.where(self.whole, self._as_number(value, expression.tree), np.nan)

    def _mistake(self, node: ast.expr, message: str) -> RuleError:
        return RuleError(self._expression.about(node, message))

    def _truth(self, node: ast.expr) -> Bools:
        if isinstance(node, ast.Constant) and not isinstance(node.value, bool):
            raise self._mistake(node, "This is no condition by itself. Compare something with it.")
        value = self._number_or_truth(node)
        return np.asarray(value if value.dtype == bool else value != 0)

    def _number(self, node: ast.expr) -> Floats:
        return np.asarray(self._number_or_truth(node), float)

    def _number_or_truth(self, node: ast.expr) -> Array:
        if isinstance(value := self._value(node), Labels | str):
            raise self._mistake(node, "This is text, which can be compared with ==, != or in.")
        return value

    def _value(self, node: ast.expr) -> Value:
        if isinstance(value := self._worked_out(node), Labels | str):
            return value
        if (value := np.asarray(value)).dtype == bool:
            return value
        value = np.asarray(value, float)
        if value.ndim or not np.isfinite(value):
            self.whole &= np.isfinite(value)
        return value

    def _worked_out(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=str(text)):
                return text
            case ast.Constant(value=int(number) | float(number)) if abs(number) < 1e300:
                return number
            case ast.BoolOp(op=op, values=parts):
                joined = np.logical_and if isinstance(op, ast.And) else np.logical_or
                return reduce(joined, map(self._truth, parts))
            case ast.UnaryOp(op=ast.Not(), operand=part):
                return ~self._truth(part)
            case ast.UnaryOp(op=sign, operand=part) if type(sign) in _SIGNS:
                return _SIGNS[type(sign)](self._number(part))
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _ARITHMETIC:
                return _ARITHMETIC[type(operator)](self._number(left), self._number(right))
            case ast.Compare():
                return self._compared(node)
            case ast.Call(func=ast.Name(id="abs"), args=[part], keywords=[]):
                return np.abs(self._number(part))
            case ast.Call(func=ast.Name(id="min" | "max" as name), args=[_, _, *_], keywords=[]):
                return reduce(_EXTREMES[name], map(self._number, node.args))
            case ast.Call(func=ast.Name(id="abs" | "min" | "max")):
                raise self._mistake(node, "abs takes one number, and min and max two or more.")
            case ast.Call(func=ast.Name(id="extra"), args=[ast.Constant(value=str(name))]):
                return self._named(node, name)
            case ast.Name() | ast.Call(func=ast.Name()):
                return self._named(node, ast.unparse(node))
            case ast.Tuple():
                raise self._mistake(node, 'Write decimals like 2.5, and join conditions by "and".')
        raise self._mistake(node, f"A rule cannot hold this. {_ALLOWED}")

    def _named(self, node: ast.expr, written: str) -> Floats | Labels:
        try:
            values = self._column(written)
        except NotKnownError as error:
            raise NotKnownError(self._expression.about(node, str(error))) from None
        except BacktestError as error:
            raise self._mistake(node, str(error)) from None
        self.read[written] = values
        if isinstance(values, Labels):
            self.whole &= values.places >= 0
        return values

    def _compared(self, node: ast.Compare) -> Bools:
        tests = []
        for left, operator, right in zip(
            [node.left, *node.comparators], node.ops, node.comparators, strict=False
        ):
            self._refuse_fractional_price(left, right)
            self._refuse_fractional_price(right, left)
            if type(operator) in _COMPARISONS:
                tests.append(_COMPARISONS[type(operator)](self._number(left), self._number(right)))
                continue
            if isinstance(right, ast.Call) and ast.unparse(right.func) == BETWEEN:
                inside = self._between(left, right)
                tests.append(~inside if isinstance(operator, ast.NotIn) else inside)
                continue
            listed = isinstance(operator, ast.In | ast.NotIn) and isinstance(right, _LISTS)
            choices = right.elts if listed and isinstance(right, _LISTS) else [right]
            one, found = self._value(left), np.zeros(len(self.whole), bool)
            for choice in choices:
                found |= self._equal(one, left, self._value(choice), choice)
            tests.append(~found if isinstance(operator, ast.NotEq | ast.NotIn) else found)
        return np.asarray(reduce(np.logical_and, tests))

    def _between(self, middle: ast.expr, ends: ast.Call) -> Bools:
        if len(ends.args) != 2:
            raise self._mistake(ends, "Write a range like: odds between 2 and 3")
        value, first, second = map(self._number, (middle, *ends.args))
        if ast.unparse(middle) == "month" and np.all(first > second):  # from 11 to 2 is the winter
            return np.asarray((first <= value) | (value <= second))
        low, high = np.minimum(first, second), np.maximum(first, second)
        return np.asarray((low <= value) & (value <= high))

    def _refuse_fractional_price(self, price: ast.expr, bound: ast.expr) -> None:
        """5/2 is 2.5 as a sum, and 3.5 as a price."""
        match price, bound:
            case ast.Name(id=name), ast.BinOp(
                ast.Constant(int(won)), ast.Div(), ast.Constant(int(staked))
            ) if staked and name.partition("_")[0] == "odds":
                decimal = f"{1 + won / staked:.6g}"
                raise self._mistake(bound, f"Prices are decimal here. Write this one as {decimal}.")

    def _equal(self, one: Value, left: ast.expr, other: Value, right: ast.expr) -> Bools:
        if isinstance(other, Labels) and not isinstance(one, Labels):
            return self._equal(other, right, one, left)
        if isinstance(other, str) and ast.unparse(left) == "month":
            raise self._mistake(right, "A month is a number, like 8 for August.")
        if not isinstance(one, Labels):
            return np.asarray(self._as_number(one, left) == self._as_number(other, right))
        if not isinstance(other, str):
            like = f', like "{one.labels[0]}"' if one.labels else ""
            raise self._mistake(right, f"A {one.kind} is text in quotes{like}.")
        if (place := one.place(other)) is not None:
            return np.asarray(one.places == place)
        if one.kind == "team":
            near = nearest(other, one.labels)
        else:
            near = next(iter(get_close_matches(other, one.labels, 1)), None)
        guess = f' Did you mean "{near}"?' if near else ""
        if one.labels is WEEKDAYS:
            raise self._mistake(right, f'There is no weekday "{other}".{guess}')
        if one.kind == "league" and not guess:
            guess = f" They have: {', '.join(one.labels[:_MOST_NAMED])}."
        # It may be right for other data, as when only one of a rule's leagues is loaded.
        self.notes.append(f'These matches have no {one.kind} "{other}".{guess}')
        return np.zeros(len(self.whole), bool)

    def _as_number(self, value: Value, node: ast.expr) -> Floats:
        if isinstance(value, Labels | str):
            raise self._mistake(node, "This is text, where a number is due.")
        return value


class Evaluation(Calculation):
    """For one variant of a rule, with a row for each match."""

    def __init__(self, offers: Offers, variant: Variant = _NO_BET) -> None:
        super().__init__(len(offers.matches))
        self.offers, self.variant = offers, variant

    def _column(self, written: str) -> Floats | Labels:
        if written == "odds" and self.variant.bets and written not in self.offers.matches.extras:
            return own_odds(self.offers, self.variant.bets)
        return of_side(self.offers, written, self.variant.side)


def measure(offers: Offers, text: str, side: Side | None = None) -> tuple[str, Floats | Labels]:
    """A feature or a sum of several, as it would stand in a comparison, and its values."""
    expression = parse_expression(text)
    bare = isinstance(expression.tree, ast.Name | ast.Call | ast.BinOp)
    return text if bare else f"({text})", Evaluation(offers, Variant((), side)).values(expression)
