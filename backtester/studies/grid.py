"""The settings of a sweep: from lists and ranges of values, one by one, or by dropping features."""

from collections.abc import Iterable, Mapping
from decimal import Decimal, InvalidOperation
from itertools import islice, product
from math import prod
from typing import Any

import numpy as np

from backtester.engine.parameters import OwnParameters, literal, with_parameters
from backtester.engine.strategy import Strategy
from backtester.errors import BacktestError
from backtester.strategies.loading.preset import preset_of
from backtester.strategies.loading.specs import show_value, typed_pairs
from backtester.strategies.loading.typed_values import parse_value

MOST_SETTINGS = 20_000
Setting = dict[str, Any]
# Values for each parameter, to be combined in every way, or else the settings themselves.
Grid = Mapping[str, str | Iterable[Any]] | Iterable[Mapping[str, Any] | str]


class Without(tuple[Any, ...]):
    """A strategy's features but for one, which it is known by."""

    dropped = ""  # where it is all of them


def shown(setting: Mapping[str, Any]) -> Setting:
    """A setting as reports give it: with the feature that was dropped, not all the rest."""
    if not isinstance(features := setting.get("features"), Without):
        return dict(setting)
    without = features.dropped or "nothing"
    return {k: v for k, v in setting.items() if k != "features"} | {"without": without}


def describe(setting: Mapping[str, Any]) -> str:
    pairs = shown(setting).items()
    return ", ".join(f"{name}={show_value(value)}" for name, value in pairs) or "the defaults"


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


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _values(strategy: Strategy, name: str, given: str | Iterable[Any]) -> list[Any]:
    if isinstance(given, str):
        texts = (text for item in given.split(",") if item.strip() for text in _expand(item))
        given = [_value(strategy, name, text) for text in texts]
    if not isinstance(given, Iterable):
        given = [given]
    values = {repr(v): v for v in map(_plain, given)}
    if not values:
        raise BacktestError(f"{name} has no values to sweep. Write them like {name}=1.5,2,2.5.")
    return list(values.values())


def _combinations(strategy: Strategy, grid: Mapping[str, Any]) -> list[Setting]:
    names = [name.replace("-", "_") for name in grid]
    values = [
        _values(strategy, name, given) for name, given in zip(names, grid.values(), strict=True)
    ]
    _limit(prod(map(len, values)))
    return [dict(zip(names, chosen, strict=True)) for chosen in product(*values)]


def _setting(strategy: Strategy, given: Mapping[str, Any] | str) -> Setting:
    if not isinstance(given, Mapping | str):
        raise BacktestError(f'{given!r} is not a setting. Write one like {{"max_odds": 2}}.')
    pairs = typed_pairs(given) if isinstance(given, str) else given
    named = {name.replace("-", "_"): _plain(value) for name, value in pairs.items()}
    return {k: _value(strategy, k, v) if isinstance(v, str) else v for k, v in named.items()}


def _each_dropped(strategy: Strategy, setting: Setting) -> list[Setting]:
    """The setting with all its features, and then without each in turn."""
    features = with_parameters(strategy, setting).features
    if isinstance(strategy, OwnParameters) or isinstance(features, str) or len(features) < 2:
        raise BacktestError("Dropping each feature needs a strategy that lists two or more.")
    versions = [Without(features)]
    for place, feature in enumerate(features):
        versions.append(Without(each for n, each in enumerate(features) if n != place))
        versions[-1].dropped = feature if isinstance(feature, str) else "+".join(feature.names)
    return [setting | {"features": version} for version in versions]


def settings_of(strategy: Strategy, grid: Grid | None, drop_each: bool = False) -> list[Setting]:
    """The settings to try. A parameter's values may be typed, like `1.5,2` or `1.5:3:0.25`."""
    if isinstance(grid, Mapping):
        settings = _combinations(strategy, grid)
    else:
        listed = [grid] if isinstance(grid, str) else () if grid is None else grid
        settings = [_setting(strategy, each) for each in islice(listed, MOST_SETTINGS + 1)]
    if drop_each:
        settings = [each for given in settings or [{}] for each in _each_dropped(strategy, given)]
    if not any(settings):
        raise BacktestError(
            "A sweep needs a parameter to vary, like --param max_odds=1.5,2,2.5. "
            'In a rule it stands in braces: "back home if odds < {max_odds}".'
        )
    _limit(len(settings))
    return settings
