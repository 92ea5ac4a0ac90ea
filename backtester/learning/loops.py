"""Loops that are written once, and compiled only when their input repays Numba's start-up."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

Function = Callable[..., Any]


@dataclass(frozen=True)
class Loop:
    """A function that reads and writes its arrays one number at a time.

    It gives the same digits compiled as interpreted. The `helpers` that it calls must be in its
    own file, because Numba's cache misses an edit to a callee in another.
    """

    function: Function
    compiled_from: int  # the size of job that takes as long in Python as Numba takes to start
    helpers: tuple[Function, ...]

    def for_size(self, size: int) -> Function:
        return self._compiled if size >= self.compiled_from else self._interpreted

    @cached_property
    def _compiled(self) -> Function:
        from numba.extending import register_jitable

        from backtester.learning.kernels import compiled

        for helper in self.helpers:
            register_jitable(helper)
        return compiled(self.function, exact=True)

    def _interpreted(self, *arguments: Any) -> Any:
        # A memoryview hands out Python's numbers, which are several times quicker than NumPy's.
        return self.function(*(a.data if isinstance(a, np.ndarray) else a for a in arguments))


def loop(compiled_from: int, *helpers: Function) -> Callable[[Function], Loop]:
    return partial(Loop, compiled_from=compiled_from, helpers=helpers)
