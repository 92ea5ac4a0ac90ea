"""What is known of a kind of file."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from backtester.datasets.parsing.formats.tables import TextTable


@dataclass(frozen=True, eq=False)
class KnownLayout:
    name: str
    recognises: Callable[[set[str]], bool]  # from the squashed headings
    # Our own name for each pattern of headings, or "" for a column that must not be read. Case does
    # not count, `_` stands for any punctuation or none, and the first pattern that fits is used.
    names: Mapping[str, str] = field(default_factory=dict)
    # For each pattern of fields or squashed headings, our own word for each pattern of cells.
    words: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # How it names any bookmaker, known or not: a pattern with the groups `bookmaker` and `price`.
    bookmakers: str = ""
    closing: bool = False  # whether it has closing prices for past matches, without saying so
    zone: str = ""  # the IANA name for its times that state no offset, or empty for UK time
    second_hand: bool = False  # whether its prices are from a site that compares bookmakers'
    # Given the column of each field, it makes a row one match and a cell one value.
    reshape: Callable[[TextTable, Mapping[str, int]], TextTable] | None = None
    caution: str = ""  # what a user must know of such a file, to follow its name in a report
    site: bool = False  # whether it is football-data.co.uk's
    extra_league: bool = False  # and that of its extra leagues
    place: int = 0  # of several that recognise a header, the lowest counts

    @cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], str]]:
        return [
            (re.compile(pattern.replace("_", r"[\W_]*"), re.IGNORECASE), name)
            for pattern, name in self.names.items()
        ]

    def our_name(self, heading: str) -> str:
        for pattern, name in self._patterns:
            if found := pattern.fullmatch(heading):
                return found.expand(name)
        return heading


OWN_LAYOUT = KnownLayout("your own", lambda _: True, place=100)
