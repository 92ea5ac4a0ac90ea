"""Formulas over the columns of a table: their values, and their text."""

import ast
import keyword
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from backtester.errors import BacktestError, unknown
from backtester.learning.arrays import Floats

# A column's index, or (an index into OPERATORS, operand) or (the same, left, right). Plain tuples
# of integers are quick to build and compare, and hash alike in every process.
Expression: TypeAlias = int | tuple[Any, ...]

MAX_NESTING = 5  # unary operators inside one another, the paper's limit
MAX_DEPTH = 40
LARGEST = 1e30  # scikit-learn's trees hold their input in single precision
_LARGEST_EXPONENT = 40.0
_KEPT = 200  # operands that an Evaluator keeps: a population or two of them
_MOST_KEPT_VALUES = 20_000_000


class Operator(NamedTuple):
    name: str
    apply: Callable[..., Floats]


def _ln(x: Floats) -> Floats:
    return np.asarray(np.log(np.abs(x) + (x == 0)))


def _divide(x: Floats, y: Floats) -> Floats:
    quotient = x / y
    quotient[y == 0] = 1
    return quotient


OPERATORS = (
    Operator("sin", np.sin),
    Operator("cos", np.cos),
    Operator("ln", _ln),
    Operator("exp", lambda x: np.exp(np.minimum(x, _LARGEST_EXPONENT))),
    Operator("sqrt", lambda x: np.sqrt(np.abs(x))),
    Operator("+", np.add),
    Operator("*", np.multiply),
    Operator("-", np.subtract),
    Operator("/", _divide),
)
UNARY, BINARY, _COMMUTATIVE = range(5), range(5, 9), range(5, 7)
_FUNCTIONS = {OPERATORS[operator].name: operator for operator in UNARY}
_SIGNS = dict(zip((ast.Add, ast.Mult, ast.Sub, ast.Div), BINARY, strict=True))


def join(operator: int, left: Expression, right: Expression) -> Expression:
    """A binary expression. Two columns are put in order, so that a + b and b + a are one."""
    if type(left) is int and type(right) is int and left > right and operator in _COMMUTATIVE:
        return (operator, right, left)
    return (operator, left, right)


def depth(expression: Expression) -> int:
    return 0 if isinstance(expression, int) else 1 + max(map(depth, expression[1:]))


def nesting(expression: Expression) -> int:
    """The most unary operators that enclose any one column."""
    if isinstance(expression, int):
        return 0
    return (len(expression) == 2) + max(map(nesting, expression[1:]))


class Evaluator:
    """Evaluates expressions on a table, and keeps the operands that their relatives will share."""

    def __init__(self, table: Floats) -> None:
        self._columns = np.ascontiguousarray(np.transpose(table), dtype=float)
        self._kept: dict[Expression, Floats] = {}

    def values(self, expressions: Sequence[Expression]) -> Floats:
        """A row of values for each expression. They can overflow: see `usable` and `bounded`."""
        values = np.empty((len(expressions), self._columns.shape[1]))
        with np.errstate(all="ignore"):
            for row, expression in enumerate(expressions):
                # Offspring take a unary expression whole, and a binary one apart.
                whole = type(expression) is tuple and len(expression) == 2
                values[row] = self._operand(expression) if whole else self._compute(expression)
        return values

    def _compute(self, expression: Expression) -> Floats:
        if isinstance(expression, int):
            return self._columns[expression]  # type: ignore[no-any-return]
        return OPERATORS[expression[0]].apply(*map(self._operand, expression[1:]))

    def _operand(self, expression: Expression) -> Floats:
        values = self._kept.get(expression)
        if values is None:
            values = self._compute(expression)
            if len(self._kept) > min(_KEPT, _MOST_KEPT_VALUES / (len(values) + 1)):
                self._kept.clear()
            self._kept[expression] = values
        return values


def usable(values: Floats) -> np.typing.NDArray[np.bool_]:
    """Whether each row of values is finite, and small enough to learn from."""
    with np.errstate(all="ignore"):
        return np.asarray(np.vecdot(values, values) <= LARGEST**2)


def bounded(values: Floats) -> Floats:
    """Values that any learner accepts, for a formula that overflows only on later rows."""
    return np.clip(np.nan_to_num(values), -LARGEST, LARGEST)


def with_expressions(table: Floats, expressions: Sequence[Expression]) -> Floats:
    """The table, and one more column for each expression."""
    return np.column_stack([table, bounded(Evaluator(table).values(expressions)).T])


def to_text(expression: Expression, names: Sequence[str]) -> str:
    """The formula as `parse` reads it. A name that is not one plain word goes in quotes."""
    if isinstance(expression, int):
        name = names[expression]
        plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
        return name if plain else repr(name).replace(";", r"\x3b")
    operator, *operands = expression
    if operator in UNARY:
        return f"{OPERATORS[operator].name}({to_text(operands[0], names)})"
    texts = [
        f"({to_text(x, names)})" if isinstance(x, tuple) and len(x) == 3 else to_text(x, names)
        for x in operands
    ]
    return f" {OPERATORS[operator].name} ".join(texts)


def to_texts(expressions: Sequence[Expression], names: Sequence[str]) -> str:
    """Several formulas, as `parse_all` reads them."""
    return "; ".join(to_text(expression, names) for expression in expressions)


def parse_all(text: str, names: Sequence[str]) -> tuple[Expression, ...]:
    """Read formulas with semicolons between them."""
    return tuple(parse(part, names) for part in text.split(";") if part.strip())


def parse(text: str, names: Sequence[str]) -> Expression:
    """Read a formula over the named columns. Nothing in the text is ever executed."""
    problem = BacktestError(
        f'"{text[:80]}" is not a formula. Use features, + - * /, brackets and '
        f"{', '.join(_FUNCTIONS)}, at most {MAX_DEPTH} deep."
    )

    def read(node: ast.expr, level: int) -> Expression:
        match node:
            case _ if level > MAX_DEPTH:
                raise problem
            case ast.Name(id=name) | ast.Constant(value=str(name)):
                if name not in names:
                    raise unknown("feature", name, names)
                return names.index(name)
            case ast.Call(func=ast.Name(id=name), args=[operand], keywords=[]):
                if name not in _FUNCTIONS:
                    raise unknown("function", name, _FUNCTIONS)
                return (_FUNCTIONS[name], read(operand, level + 1))
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _SIGNS:
                return join(_SIGNS[type(sign)], read(left, level + 1), read(right, level + 1))
        raise problem

    try:
        tree = ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise problem from None
    return read(tree.body, 0)
