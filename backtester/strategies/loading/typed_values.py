"""A parameter's value, from the text that a user typed."""

import inspect
import re
from typing import Any

from backtester.engine.parameters import REQUIRED, check_names, defaults, is_nested, literal
from backtester.errors import BacktestError
from backtester.strategies.loading.preset import Preset

_NEXT_ITEM = re.compile(r"[+,](?![^()]*\))")  # but not within a feature's settings
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def parse_value(kind: type, name: str, text: str, preset: Preset | None = None) -> Any:
    """A typed parameter, read as the kind of thing that its default is."""
    if is_nested(kind, name):
        return literal(text.strip())
    check_names(kind, [name])
    default, value = defaults(kind)[name], literal(text := text.strip())
    annotation = next(
        (str(a[name]) for a in map(inspect.get_annotations, kind.__mro__) if name in a), ""
    )
    if value is None and (default is None or "None" in annotation):
        return None
    annotation = annotation.removesuffix(" | None")
    if "|" in annotation and not isinstance(default, list | tuple):
        return value
    if default is None or default is REQUIRED:  # an example of the annotated kind
        default = {"int": 1, "float": 1.5, str(int): 1, str(float): 1.5}.get(annotation)
    if isinstance(default, bool):
        value, wanted = _TRUTH.get(text.lower()), "true or false"
    elif isinstance(default, int | float):
        whole = annotation in ("int", str(int))
        fits = type(value) is int or (type(value) is float and not whole)
        value, wanted = value if fits else None, "a whole number" if whole else "a number"
    elif isinstance(default, list | tuple) and not isinstance(value, list | tuple):
        added = tuple(literal(item.strip()) for item in _NEXT_ITEM.split(text) if item.strip())
        default = preset.parameters.get(name, default) if preset else default
        return (*default, *added) if text.startswith("+") else added
    else:
        return text if isinstance(default, str) or annotation in ("str", str(str)) else value
    if value is None:
        raise BacktestError(f'{kind.__name__}: {name} is {wanted}, like {default}, not "{text}".')
    return value
