"""What was wrong with the data, and was left out or settled."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    FILE = "Files passed over"
    ROW = "Rows that are not matches"
    NO_SCORE = "Matches left without a score"
    QUOTE = "Unusable quotes dropped"
    LATE_QUOTE = "Prices dated after kick-off dropped"
    STATISTIC = "Impossible statistics dropped"
    RESULT = "Results overruled by the score"
    CONFLICT = "Conflicts between rows of one match"
    DOUBLE = "Matches that may be counted twice"
    UNMATCHED = "Extra rows that match nothing"


class Fault(NamedTuple):
    kind: Kind
    place: str  # file and line
    detail: str


# These are routine in football-data's files, so only `backtest data` lists them.
_QUIET = (Kind.QUOTE, Kind.STATISTIC, Kind.NO_SCORE)
_FILES_NAMED = 5


def by_kind(faults: Iterable[Fault]) -> dict[Kind, list[Fault]]:
    groups: dict[Kind, list[Fault]] = {}
    for fault in faults:
        groups.setdefault(fault.kind, []).append(fault)
    return groups


def summary(alike: list[Fault]) -> str:
    """How many there are of one kind, and the first of them."""
    kind, place, detail = alike[0]
    return f"{kind}: {len(alike):,}, {'such as' if alike[1:] else 'at'} {place}: {detail}"


def notices(faults: Iterable[Fault]) -> list[str]:
    groups = by_kind(faults)
    passed_over = groups.pop(Kind.FILE, [])
    said = [f"Passed over: {fault.detail}" for fault in passed_over[:_FILES_NAMED]]
    if more := passed_over[_FILES_NAMED:]:
        said.append(f'{len(more):,} more passed over; "backtest data --dropped" lists them.')
    return said + [summary(alike) for kind, alike in groups.items() if kind not in _QUIET]
