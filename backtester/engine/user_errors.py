"""Turning an exception in a user's code into a message that names the fixture and the line."""

import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from backtester.errors import BacktestError
from backtester.market.fixtures import Fixture, Result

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


@contextmanager
def blaming(name: str) -> Iterator[None]:
    try:
        yield
    except StrategyError:
        raise
    except (Exception, SystemExit) as error:
        what = error if isinstance(error, BacktestError) else f"{type(error).__name__}: {error}"
        raise StrategyError(f"{name} stopped{_place(error)}. {what}") from error
