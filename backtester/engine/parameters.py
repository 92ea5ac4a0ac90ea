"""Parameters as class attributes, and fresh state for every run."""

import inspect
from copy import deepcopy
from types import ModuleType
from typing import Any, TypeVar

from backtester.errors import BacktestError, unknown

T = TypeVar("T")
REQUIRED: Any = type("Required", (), {"__repr__": lambda _: "(required)"})()


def _class_data(kind: type) -> dict[str, Any]:
    """The attributes that a class and its bases hold, other than methods and properties."""
    members = {k: v for base in reversed(kind.__mro__[:-1]) for k, v in vars(base).items()}
    return {
        name: value
        for name, value in members.items()
        if not name.startswith(("__", "_abc_"))
        and not hasattr(type(value), "__get__")
        and not isinstance(value, ModuleType)
    }


def defaults(kind: type) -> dict[str, Any]:
    """A class's parameters: its public attributes, except for those annotated as ClassVar."""
    notes = [item for base in kind.__mro__ for item in inspect.get_annotations(base).items()]
    fixed = {name for name, annotation in notes if "ClassVar" in str(annotation)}
    found = {name: REQUIRED for name, _ in notes if not hasattr(kind, name)} | _class_data(kind)
    return {n: v for n, v in found.items() if not n.startswith("_") and n not in fixed}


class Configurable:
    """Takes its class attributes as keyword arguments."""

    def __init__(self, **parameters: Any) -> None:
        known = defaults(type(self))
        for name, value in parameters.items():
            if name not in known:
                raise unknown(f"parameter of {type(self).__name__} called", name, known)
            setattr(self, name, value)


def fresh_copy(template: T) -> T:
    """A copy that shares no state, not even a list or dict that was written on the class.

    Such a dict would otherwise carry the results of one run into the next.
    """
    try:
        fresh = deepcopy(template)
        for name, value in _class_data(type(template)).items():
            if name not in vars(fresh) and (copy := deepcopy(value)) is not value:
                vars(fresh)[name] = copy
    except TypeError as error:
        raise BacktestError(
            f"Each run works on a copy, and this cannot be copied ({error}). "
            "Open files and connections in on_start."
        ) from error
    return fresh
