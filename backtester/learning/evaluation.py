"""The values of formulas, which are the same to the last bit on every processor.

A formula like sin(exp(x)) turns a difference in the last bit into another feature, and a search
then takes another course. So formulas use only arithmetic that IEEE 754 defines exactly.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from backtester.learning.arrays import Floats
from backtester.learning.expressions import OPERATORS, Expression
from backtester.learning.gaussians import by_column
from backtester.learning.kernels import exponentials, logarithms, quotients, sines

LARGEST = 1e30  # scikit-learn's trees hold their input in single precision
_LARGEST_EXPONENT = 40.0
_DECIMALS = 6  # of a column: the last bits of a rating depend on the processor
_BATCH = 120_000  # values worked on at once: about what the processor's cache holds
_KEPT = 100  # operands that an Evaluator keeps: more would not fit in the processor's cache
_MOST_KEPT_VALUES = 20_000_000

# Each takes its operands, and then the array to fill.
_BY_NAME: dict[str, Callable[..., object]] = {
    "sin": lambda x, found: sines(x, 0.0, found),
    "cos": lambda x, found: sines(x, 0.5, found),
    "ln": logarithms,
    "exp": lambda x, found: exponentials(x, _LARGEST_EXPONENT, found),
    "sqrt": lambda x, found: np.sqrt(np.abs(x), found),
    "+": np.add,
    "*": np.multiply,
    "-": np.subtract,
    "/": quotients,
}
_OPERATIONS = [_BY_NAME[name] for name in OPERATORS]


class Evaluator:
    """Evaluates expressions on a table, and keeps the operands that their relatives will share."""

    def __init__(self, table: Floats) -> None:
        self._rows = len(table)
        self._columns: list[Floats] = list(by_column(table).round(_DECIMALS))
        self._kept: dict[Expression, Floats] = {}
        self._batch: Floats = np.empty((0, self._rows))

    def values(self, expressions: Sequence[Expression]) -> Floats:
        """A row of values for each expression. They can overflow: see `usable` and `bounded`."""
        return self._fill(expressions, np.empty((len(expressions), self._rows)))

    def batches(self, individuals: Sequence[Sequence[Expression]]) -> Iterator[Floats]:
        """The values as `[individual, expression, row]`, for a few individuals at a time.

        Each batch overwrites the one before: fresh memory takes as long to get as to fill.
        """
        size = len(individuals[0])
        step = _BATCH // (self._rows * size) + 1
        if len(self._batch) != step * size:
            self._batch = np.empty((step * size, self._rows))
        for start in range(0, len(individuals), step):
            expressions = [each for one in individuals[start : start + step] for each in one]
            values = self._fill(expressions, self._batch[: len(expressions)])
            yield values.reshape(-1, size, self._rows)

    def _fill(self, expressions: Sequence[Expression], values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            for expression, row in zip(expressions, values, strict=True):
                # Offspring take a binary expression apart, so only its operands are worth keeping.
                if type(expression) is tuple and len(expression) == 3:
                    self._compute(expression, row)
                else:
                    row[:] = self._operand(expression)
        return values

    def _compute(self, expression: tuple[Any, ...], found: Floats) -> None:
        _OPERATIONS[expression[0]](*map(self._operand, expression[1:]), found)

    def _operand(self, expression: Expression) -> Floats:
        if isinstance(expression, int):
            return self._columns[expression]
        values = self._kept.get(expression)
        if values is None:
            self._compute(expression, values := np.empty(self._rows))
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
