"""The two compiled loops of a search, which work on eight numbers at a time.

Every array of floats has those lanes as its last axis, and before it the columns: a count of
bets, their variance, and one or more gains. Rows this short are not vectorised by Numba itself,
so the few operations on lanes are spelt out for LLVM. They stay in this file because Numba's
cache misses an edit to a callee in another.
"""

# mypy: disable-error-code="no-untyped-call, untyped-decorator"

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from backtester.learning.kernels import compiled
from backtester.market.arrays import Floats, Ints

LANES = 8
Columns = tuple[int, ...]  # their numbers; a tuple's length is compiled in, so its loops unroll
_operation: Any = intrinsic
_COUNT, _VARIANCE, _GAINS = range(3)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    place = context.get_constant(types.intp, 0)
    index, shape = (cgutils.unpack_tuple(builder, each) for each in (arguments[1], array.shape))
    for number, size in zip(index, shape, strict=False):
        place = builder.add(builder.mul(place, size), number)
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [place])


@_operation
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _LANES(array, types.UniTuple(types.intp, len(index))), emit


@_operation
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.UniTuple(types.intp, len(index)), lanes), emit


def _on_two(instruction: str) -> Any:
    def operation(_: Any, one: Any, other: Any) -> Any:
        return _LANES(one, other), lambda _, builder, __, both: getattr(builder, instruction)(*both)

    return _operation(operation)


@_operation
def if_above(_: Any, one: Any, other: Any, then: Any, otherwise: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return _LANES(one, other, then, otherwise), emit


@_operation
def root(_: Any, lanes: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        kind, name = ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.sqrt.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return _LANES(lanes), emit


@_operation
def in_all(_: Any, number: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        lanes = _VECTOR(None)
        for lane in range(LANES):
            lanes = builder.insert_element(lanes, arguments[0], ir.IntType(32)(lane))
        return lanes

    return _LANES(types.float32), emit


add, subtract, multiply, divide = map(_on_two, ("fadd", "fsub", "fmul", "fdiv"))


@compiled
def add_rows(
    histogram: Floats,
    table: Floats,
    rows: Ints,
    cell: Ints,
    bins: Ints,
    first: int,
    columns: Columns,
) -> None:
    """Add each row to its cell, in the bin that it has for each feature from `first` on."""
    for row in rows:
        here = cell[row]
        for third in range(histogram.shape[1]):
            its_bin = bins[row, np.uint64(first + third)]
            for column in range(len(columns)):
                at = here, third, its_bin, column
                store(histogram, at, add(load(histogram, at), load(table, (row, column))))


@compiled
def keep_best(
    histogram: Floats,
    feature: int,
    firsts: Ints,
    seconds: Ints,
    thirds: Ints,
    sizes: tuple[int, int, int],
    fewest: int,
    best: Floats,
    winner: Floats,
    columns: Columns,
) -> None:
    """For each gain and lane, find the rule with the greatest gain over its standard deviation.

    A rule takes a range of bins on each of three axes, so its sums are those of a box.
    """
    width = len(columns)
    below = np.zeros((sizes[0] + 1, sizes[1] + 1, sizes[2] + 1, width, LANES), np.float32)
    for a in range(sizes[0]):
        for b in range(sizes[1]):
            for column in range(width):
                line = in_all(0)
                for c in range(sizes[2]):
                    line = add(line, load(histogram, (a * sizes[1] + b, feature, c, column)))
                    beside = load(below, (a + 1, b, c + 1, column))
                    beside = subtract(beside, load(below, (a, b, c + 1, column)))
                    total = add(add(line, beside), load(below, (a, b + 1, c + 1, column)))
                    store(below, (a + 1, b + 1, c + 1, column), total)

    sums, number = np.empty((sizes[2] + 1, width, LANES), np.float32), 0
    for first in range(len(firsts)):
        for second in range(len(seconds)):
            a0, a1, b0, b1 = (
                firsts[first, 0],
                firsts[first, 1],
                seconds[second, 0],
                seconds[second, 1],
            )
            for c in range(sizes[2] + 1):
                for n in range(width):
                    upper = subtract(load(below, (a1, b1, c, n)), load(below, (a1, b0, c, n)))
                    lower = subtract(load(below, (a0, b1, c, n)), load(below, (a0, b0, c, n)))
                    store(sums, (c, n), subtract(upper, lower))
            for third in range(len(thirds)):
                c0, c1 = thirds[third, 0], thirds[third, 1]
                bets = subtract(load(sums, (c1, _COUNT)), load(sums, (c0, _COUNT)))
                variance = subtract(load(sums, (c1, _VARIANCE)), load(sums, (c0, _VARIANCE)))
                scale = divide(in_all(1), root(variance))
                scale = if_above(in_all(fewest), bets, in_all(np.nan), scale)
                for n in range(width - _GAINS):
                    gain = subtract(load(sums, (c1, _GAINS + n)), load(sums, (c0, _GAINS + n)))
                    score, old = multiply(gain, scale), load(best, (n,))
                    store(winner, (n,), if_above(score, old, in_all(number), load(winner, (n,))))
                    store(best, (n,), if_above(score, old, score, old))
                number += 1
