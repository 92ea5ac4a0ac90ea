"""What is known of a kind of file, from layouts.toml or from a module of `layouts`."""

import importlib
import pkgutil
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from importlib.resources import files
from typing import Any

from backtester.datasets.parsing import layouts
from backtester.datasets.parsing.formats.tables import TextTable
from backtester.datasets.parsing.reshaping import season_apart

# For a pattern of bookmakers: headings that come in threes like prices, but were never on offer.
_NO_ESTIMATE = r"(?!.*(?i:prob|pct|percent|chance|vote|pred|fair|model|elo|inplay|half|^ht|^my))"


@dataclass(frozen=True, eq=False)
class KnownLayout:
    name: str
    recognises: Callable[[set[str]], bool]  # from the squashed headings
    # Our own name for each pattern of headings, or "" for a column that must not be read. Case does
    # not count, `_` stands for any punctuation or none, and the first pattern that fits is used.
    names: Mapping[str, str] = field(default_factory=dict)
    # For each pattern of fields, our own word for each pattern of cells. The first to fit counts.
    words: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # How it names any bookmaker, known or not: a pattern with the groups `bookmaker` and `price`.
    bookmakers: str = ""
    closing: bool = False  # whether it has closing prices for past matches, without saying so
    zone: str = ""  # the IANA name for its times that state no offset, or empty for UK time
    second_hand: bool = False  # whether its prices are from a site that compares bookmakers'
    # Given the column of each field, it makes a row one match and a cell one value.
    reshape: Callable[[TextTable, Mapping[str, int]], TextTable] | None = None
    makes: tuple[str, ...] = ()  # the fields that have no column until then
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


def recognised_layout(headings: set[str]) -> KnownLayout:
    return next(each for each in _known_layouts() if each.recognises(headings))


@cache
def _known_layouts() -> list[KnownLayout]:
    modules = pkgutil.iter_modules(layouts.__path__, f"{layouts.__name__}.")
    members = (m for info in modules for m in vars(importlib.import_module(info.name)).values())
    found = {OWN_LAYOUT, *(member for member in members if isinstance(member, KnownLayout))}
    entries = tomllib.loads((files(layouts) / "layouts.toml").read_text("utf-8"))
    for name, entry in entries.items():
        entries[name] = entries.get(entry.pop("like", None), {}) | entry
        found.add(_from_entry(**{"name": name} | entries[name]))
    return sorted(found, key=lambda each: (each.place, each.name))


def _from_entry(
    known_by: list[str], season_in_league: bool = False, bookmakers: str = "", **others: Any
) -> KnownLayout:
    return KnownLayout(
        recognises=partial(_has_headings, known_by),
        reshape=season_apart if season_in_league else None,
        bookmakers=bookmakers and _NO_ESTIMATE + bookmakers,
        **others,
    )


def _has_headings(alternatives: list[str], headings: set[str]) -> bool:
    def holds(pattern: str) -> bool:
        if pattern.startswith("!"):
            return not holds(pattern[1:])
        if pattern.isalnum():
            return pattern in headings
        return any(map(re.compile(pattern).fullmatch, headings))

    return any(all(map(holds, patterns.split())) for patterns in alternatives)
