"""Running a user's code: on a fresh copy, seeded, and with errors that name the line."""

import pickle
import random
import sysconfig
import traceback
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from backtester.engine.parameters import own_data
from backtester.errors import BacktestError
from backtester.market.fixtures import Fixture, Result, not_on_a_fixture

T = TypeVar("T")
# For each user's class, the attributes that a run changed through the class, as it left them.
_left_behind: WeakKeyDictionary[type, dict[str, object]] = WeakKeyDictionary()


def is_users(kind: type) -> bool:
    return not kind.__module__.startswith("backtester.")


def _copy(value: T) -> T:
    try:
        return deepcopy(value)
    except TypeError as error:
        raise BacktestError(
            f"Each run works on a copy, and this cannot be copied ({error}). "
            "Open files and connections in on_start."
        ) from error


def _states(kind: type) -> dict[str, object]:
    """For each of a class's own attributes, something that stays equal while it is unchanged."""
    states: dict[str, object] = {}
    for name, value in own_data(kind).items():
        try:
            states[name] = pickle.dumps(value)
        except (pickle.PicklingError, AttributeError, TypeError):
            states[name] = id(value), len(value) if isinstance(value, Sized) else None
    return states


def _refuse_leftovers(kind: type, states: dict[str, object]) -> None:
    for name, left in _left_behind.get(kind, {}).items():
        if states.get(name) == left:  # and so the user has not set it since
            raise BacktestError(
                f"An earlier run changed {kind.__name__}.{name} on the class itself, so this one "
                f"would begin with what that one learnt. Reach it as self.{name}, which every run "
                "has a fresh copy of, and set it in on_start."
            )


@contextmanager
def fresh(template: T) -> Iterator[T]:
    """A copy for one run, with its own copies of its class's attributes."""
    copy, kinds = _copy(template), type(template).__mro__[:-1]
    # Our own classes reach their state through `self` alone.
    users = [kind for kind in kinds if is_users(kind)]
    before = {kind: _states(kind) for kind in users}
    for kind, states in before.items():
        _refuse_leftovers(kind, states)
    for kind in kinds:
        for name, value in own_data(kind).items():
            if getattr(copy, name) is value and (own := _copy(value)) is not value:
                vars(copy)[name] = own
    try:
        yield copy
    finally:
        for kind, states in before.items():
            _left_behind[kind] = {n: s for n, s in _states(kind).items() if s != states.get(n)}


def changed_on_class(instance: object) -> list[str]:
    """What the last run changed through the class itself, where its own copy could not see it."""
    kinds = type(instance).__mro__
    return [
        f"{k.__name__}.{n}" for k in kinds for n in _left_behind.get(k, {}) if n in vars(instance)
    ]


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed `random` and NumPy's global generator, and put both back afterwards.

    Left seeded, they would give a caller who draws settings between runs the same ones for ever.
    """
    python, numpy = random.getstate(), np.random.get_state()
    random.seed(int(seed))
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


_NOT_THE_USERS = (
    str(Path(__file__).parent.parent / "_")[:-1],
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    "<frozen",
    "<string",
)


class StrategyError(BacktestError):
    """A user's code failed. The original exception is its `__cause__`."""


def _place(error: BaseException) -> str:
    match, line = "", ""
    for frame, number in traceback.walk_tb(error.__traceback__):
        code = frame.f_code
        met = [value for value in frame.f_locals.values() if isinstance(value, Fixture | Result)]
        if met and not line:  # deeper frames may be looking at other matches
            match = f" at {met[0]}"
        if not code.co_filename.startswith(_NOT_THE_USERS):
            line = f" ({Path(code.co_filename).name}, line {number}, in {code.co_name})"
    return match + line


def _cause(error: BaseException) -> str:
    if isinstance(error, BacktestError):
        return str(error)
    if isinstance(error, AttributeError) and isinstance(error.obj, Fixture):
        return not_on_a_fixture(error.name)
    return f"{type(error).__name__}: {error}"


@contextmanager
def blaming(name: str) -> Iterator[None]:
    try:
        yield
    except StrategyError:
        raise
    except (Exception, SystemExit) as error:
        raise StrategyError(f"{name} stopped{_place(error)}. {_cause(error)}") from error
