"""The settings of a sweep, from lists and ranges of values."""

from collections.abc import Iterable, Mapping
from decimal import Decimal, InvalidOperation
from itertools import product
from math import prod
from typing import Any

import numpy as np

from backtester.engine.parameters import OwnParameters
from backtester.engine.strategy import Strategy
from backtester.errors import BacktestError
from backtester.strategies.loading.preset import preset_of
from backtester.strategies.loading.typed_values import literal, parse_value

MOST_SETTINGS = 20_000


def _limit(count: int | Decimal) -> None:
    if count > MOST_SETTINGS:
        raise BacktestError(f"That makes over {MOST_SETTINGS:,} settings. Sweep fewer values.")


def _expand(item: str) -> list[str]:
    """FIRST:LAST:STEP as its values, both ends included; any other text as itself."""
    try:
        first, last, *steps = map(Decimal, item.replace("..", ":").split(":"))
    except (InvalidOperation, ValueError):
        return [item]
    step = steps[0] if steps else Decimal(1)
    if len(steps) > 1 or not (first + last + step).is_finite() or step <= 0 or last < first:
        raise BacktestError(f'"{item}" is not a range. Write FIRST:LAST:STEP, like 1.5:3:0.25.')
    _limit((last - first) / step)
    return [str(first + step * count) for count in range(int((last - first) / step) + 1)]


def _value(strategy: Strategy, name: str, text: str) -> Any:
    if isinstance(strategy, OwnParameters):
        return literal(text.strip())
    return parse_value(type(strategy), name, text, preset_of(strategy))


def _values(strategy: Strategy, name: str, given: str | Iterable[Any]) -> list[Any]:
    if isinstance(given, str):
        texts = (text for item in given.split(",") if item.strip() for text in _expand(item))
        given = [_value(strategy, name, text) for text in texts]
    if not isinstance(given, Iterable):
        given = [given]
    values = {repr(v): v for v in (v.item() if isinstance(v, np.generic) else v for v in given)}
    if not values:
        raise BacktestError(f"{name} has no values to sweep. Write them like {name}=1.5,2,2.5.")
    return list(values.values())


def settings_of(
    strategy: Strategy, grid: Mapping[str, str | Iterable[Any]]
) -> list[dict[str, Any]]:
    """Every combination of the values, each of which may be typed like `1.5,2` or `1.5:3:0.25`."""
    if not grid:
        raise BacktestError("A sweep needs a parameter to vary, like --param max_odds=1.5,2,2.5.")
    names = [name.replace("-", "_") for name in grid]
    values = [
        _values(strategy, name, given) for name, given in zip(names, grid.values(), strict=True)
    ]
    _limit(prod(map(len, values)))
    return [dict(zip(names, chosen, strict=True)) for chosen in product(*values)]
