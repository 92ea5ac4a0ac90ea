"""What was wrong with the data, and was left out or settled."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, StrEnum, auto
from typing import NamedTuple


class Kind(StrEnum):
    FILE = "Files passed over"
    BAD_FILE = "Bad files left out"
    BAD_ROW = "Bad rows left out"
    LISTED_TWICE = "Matches listed twice, whose earlier row is left out"
    SWAPPED_DATE = "Dates whose day and month a spreadsheet swapped, put back"
    ROW = "Rows that are not matches"
    LEVEL = "Draws after normal time whose score is unknown, so that bets on goals are void"
    VOID = "Matches that are void, as awarded, called off or of unknown score after normal time"
    NO_SCORE = "Matches left without a score"
    QUOTE = "Unusable quotes dropped"
    CONTRADICTED = "Quotes that their match's other prices contradict, dropped"
    LATE_QUOTE = "Prices dated after kick-off dropped"
    STATISTIC = "Impossible statistics dropped"
    RESULT = "Results overruled by the score"
    DISPUTED = "Scores that the exchange's settlement contradicts"
    CONFLICT = "Conflicts between rows of one match"
    DOUBLE = "Matches that may be counted twice"
    UNMATCHED = "Extra rows that match nothing"


class Fault(NamedTuple):
    kind: Kind
    place: str  # file and line
    detail: str

    def __str__(self) -> str:
        is_file = self.kind in (Kind.FILE, Kind.BAD_FILE)  # whose detail names it
        return self.detail if is_file else f"{self.place}: {self.detail}"


class Lack(Enum):
    SCORES = auto()
    PRICES = auto()


class Notice(NamedTuple):
    """A sentence for the user about one file."""

    text: str
    lack: Lack | None = None  # what it says the file lacks, which another file may supply


# These are routine in football-data's files, so only `backtest data` lists them.
_QUIET = (Kind.QUOTE, Kind.STATISTIC, Kind.NO_SCORE)
_NAMED = 5  # of the files, and of the rows, that are left out
_COUNTED_AS = {
    **dict.fromkeys((Kind.BAD_ROW, Kind.LISTED_TWICE), "rows"),
    **dict.fromkeys((Kind.FILE, Kind.BAD_FILE), "files"),
    **dict.fromkeys((Kind.QUOTE, Kind.CONTRADICTED, Kind.LATE_QUOTE), "quotes"),
}


def too_many(bad: int, total: int) -> bool:
    """Whether so many rows or files are bad that the fault is more likely in how they are read."""
    return bad > total / 2 or bad > max(4, total / 10)


def left_out(faults: Iterable[Fault]) -> dict[str, int]:
    """How many rows, files and quotes were left out, where any were."""
    counts = Counter(_COUNTED_AS.get(fault.kind) for fault in faults)
    return {what: counts[what] for what in _COUNTED_AS.values() if counts[what]}


def first_few(names: Sequence[str], most: int = 12) -> str:
    """Like "a, b and 3 more"."""
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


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
    said = []
    for kind, fate in (
        (Kind.FILE, "passed over"),
        (Kind.BAD_FILE, "left out"),
        (Kind.BAD_ROW, "left out"),
    ):
        alike = groups.pop(kind, [])
        said += [f"{fate.capitalize()}: {fault}" for fault in alike[:_NAMED]]
        if more := alike[_NAMED:]:
            said.append(f'{len(more):,} more {fate}; "backtest data --dropped" lists them.')
    return said + [summary(alike) for kind, alike in groups.items() if kind not in _QUIET]
