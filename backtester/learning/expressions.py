"""Formulas over the columns of a table: their structure, and their text."""

import ast
import keyword
from collections.abc import Sequence
from typing import Any, TypeAlias

from backtester.errors import BacktestError, unknown

# A column's index, or (an index into OPERATORS, operand) or (the same, left, right). Plain tuples
# of integers are quick to build and compare, and hash alike in every process.
Expression: TypeAlias = int | tuple[Any, ...]

MAX_NESTING = 5  # unary operators inside one another, the paper's limit
MAX_DEPTH = 40

OPERATORS = ("sin", "cos", "ln", "exp", "sqrt", "+", "*", "-", "/")
UNARY, BINARY, _COMMUTATIVE = range(5), range(5, 9), range(5, 7)
_FUNCTIONS = {OPERATORS[operator]: operator for operator in UNARY}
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


def to_text(expression: Expression, names: Sequence[str]) -> str:
    """The formula as `parse` reads it. A name that is not one plain word goes in quotes."""
    if isinstance(expression, int):
        name = names[expression]
        plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
        return name if plain else repr(name).replace(";", r"\x3b")
    operator, *operands = expression
    if operator in UNARY:
        return f"{OPERATORS[operator]}({to_text(operands[0], names)})"
    texts = [
        f"({to_text(x, names)})" if isinstance(x, tuple) and len(x) == 3 else to_text(x, names)
        for x in operands
    ]
    return f" {OPERATORS[operator]} ".join(texts)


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
