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


# These are routine in real files, so only `backtest data` lists them.
_QUIET = (Kind.QUOTE, Kind.STATISTIC, Kind.NO_SCORE)
_FILES_NAMED = 5


def notices(faults: Iterable[Fault]) -> list[str]:
    """A sentence for each kind of fault, with its first example."""
    by_kind: dict[Kind, list[Fault]] = {}
    for fault in faults:
        by_kind.setdefault(fault.kind, []).append(fault)
    passed_over = by_kind.pop(Kind.FILE, [])
    said = [f"Passed over: {fault.detail}" for fault in passed_over[:_FILES_NAMED]]
    if more := passed_over[_FILES_NAMED:]:
        said.append(f'{len(more):,} more passed over; "backtest data --dropped" lists them.')
    return said + [
        f"{kind}: {len(found):,}{', such as' if found[1:] else ', at'} "
        f"{found[0].place}: {found[0].detail}"
        for kind, found in by_kind.items()
        if kind not in _QUIET
    ]
