"""A bad file among others costs only that file."""

from collections.abc import Iterator
from contextlib import contextmanager

from backtester.datasets.archives import PastLimit
from backtester.datasets.faults import Fault, Kind
from backtester.datasets.parsing.formats.tables import NothingToRead
from backtester.errors import BacktestError


@contextmanager
def costing_the_file(
    name: str, faults: list[Fault], may_be_bad: bool, may_hold_nothing: bool
) -> Iterator[None]:
    """Turn an error into a fault, unless the user asked for this very file."""
    try:
        yield
    except NothingToRead as error:
        if not may_hold_nothing:
            raise
        faults.append(Fault(Kind.FILE, name, str(error)))
    except BacktestError as error:
        if not may_be_bad or isinstance(error, PastLimit):
            raise
        faults.append(Fault(Kind.BAD_FILE, name, str(error)))
