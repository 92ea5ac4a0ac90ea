"""Which column of the files each of the matches' values came from."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class FileColumn(NamedTuple):
    layout: str
    heading: str
    meaning: str  # in the words of `--column`; empty if it was not read
    # The rest is only for prices.
    selection: str = ""
    line: float | None = None  # where the heading states it
    lay: bool = False
    closing: bool = False
    source: str = ""
    stands_in_for: str = ""  # which of avg and max are made from it, as its file lacks them
    caution: str = ""  # for other columns: what a user must know of the layout


class ColumnSpan(NamedTuple):
    """A column, and the first and last days of the matches in the files that have it."""

    column: FileColumn
    first: str
    last: str


def spans(tables: Iterable[tuple[Iterable[FileColumn], str, str]]) -> tuple[ColumnSpan, ...]:
    """Each column's span, from each table's columns and its first and last days."""
    days: defaultdict[FileColumn, list[str]] = defaultdict(list)
    for columns, *span in tables:
        for column in columns:
            days[column] += span
    return tuple(ColumnSpan(column, min(each), max(each)) for column, each in days.items())


def layout_cautions(columns: Iterable[ColumnSpan]) -> list[str]:
    """What a report must say of the files, such as that their scores hide extra time."""
    said = (f"The data from {each.layout} {each.caution}" for each, *_ in columns if each.caution)
    return list(dict.fromkeys(said))
