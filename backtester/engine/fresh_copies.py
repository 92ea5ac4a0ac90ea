"""Fresh state for every run, wherever a class keeps it.

A dict on the class, or one that was passed in, would otherwise carry one run's results into the
next, which is look-ahead.
"""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from backtester.engine.parameters import own_data
from backtester.errors import BacktestError

T = TypeVar("T")
_ABSENT = object()
# For each user's class, the attributes that its last run changed: as it left them, and as found.
_changed: WeakKeyDictionary[type, dict[str, tuple[Any, Any]]] = WeakKeyDictionary()


def _copy(value: T) -> T:
    try:
        return deepcopy(value)
    except TypeError as error:
        raise BacktestError(
            f"Each run works on a copy, and this cannot be copied ({error}). "
            "Open files and connections in on_start."
        ) from error


def _state(value: Any) -> object:
    """Something that is equal before and after a run only if the value has not changed."""
    try:
        return pickle.dumps(value)
    except (pickle.PicklingError, AttributeError, TypeError):
        return object()


def _undo_last_run(kind: type) -> None:
    for name, (left, found) in _changed.pop(kind, {}).items():
        if vars(kind).get(name, _ABSENT) is not left:  # the user has set it since
            continue
        if found is _ABSENT:
            delattr(kind, name)
        else:
            setattr(kind, name, found)


@contextmanager
def fresh(template: T) -> Iterator[T]:
    """A copy for one run, whose class is as it was before any run."""
    copy, kinds = _copy(template), type(template).__mro__[:-1]
    before: dict[type, dict[str, tuple[Any, Any, object]]] = {}
    for kind in kinds:
        if kind.__module__.startswith("backtester."):
            # Our own classes reach their state through `self` alone.
            for name, value in own_data(kind).items():
                if getattr(copy, name) is value and (own := _copy(value)) is not value:
                    vars(copy)[name] = own
        else:
            _undo_last_run(kind)
            before[kind] = {n: (v, _copy(v), _state(v)) for n, v in own_data(kind).items()}
    try:
        yield copy
    finally:
        for kind, attributes in before.items():
            for name, left in own_data(kind).items():
                value, found, state = attributes.get(name, (_ABSENT, _ABSENT, None))
                if left is not value or (found is not value and _state(left) != state):
                    _changed.setdefault(kind, {})[name] = left, found
                    vars(copy).setdefault(name, left)
