"""Team names, and a user's list of their other spellings."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from unicodedata import normalize

import numpy as np

from backtester.datasets.files import Input, expand
from backtester.datasets.parsing.formats.tables import TextTable, read_tables, shown, tidy
from backtester.datasets.parsing.headings import squash
from backtester.datasets.reading import Aliases
from backtester.errors import BacktestError
from backtester.market.arrays import Ints

_ALIAS_HEADS = {"alias", "aliases", "spelling", "from", "old", "oldname", "variant"}
_HEADS = {*_ALIAS_HEADS, "name", "to", "new", "newname", "canonical", "team", "club"}
_LEAGUE_HEADS = {"league", "div", "division"}
_OTHER_HEADS = {*_LEAGUE_HEADS, "country", "source", "note", "notes", "comment"}
# The surest first: a name may have a capital V or a dash in it.
_BETWEEN_TEAMS = list(map(re.compile, (r" (?:v|(?i:vs|versus))\.? ", " x ", " [-–—] ", " [VX] ")))
_AWAY_AT_HOME = re.compile(r" (?:@|at) (?=[^\W\d]|\d+\.? ?[^\W\d])")


def team_name(text: str) -> str:
    name = normalize("NFC", tidy(text))
    return name if name.isprintable() else "".join(filter(str.isprintable, name))


def split_event(text: str) -> tuple[str, str]:
    """The home and away sides of "A v B" or "B @ A". Any other event is all in the first."""
    for between in _BETWEEN_TEAMS:
        if len(sides := between.split(text, maxsplit=1)) == 2:
            return sides[0], sides[1]
    if len(sides := _AWAY_AT_HOME.split(text, maxsplit=1)) == 2:
        return sides[1], sides[0]
    return text, ""


def read_aliases(source: Aliases | None) -> dict[str, str]:
    """The name to use for each other spelling, which is in lower case."""
    if source is None:
        return {}
    pairs = list(source.items()) if isinstance(source, Mapping) else _pairs(source)
    where = os.fspath(source) if isinstance(source, str | os.PathLike) else "The aliases"
    names: dict[str, str] = {}
    for alias, name in ((team_name(str(a)), team_name(str(n))) for a, n in pairs):
        if alias and name and names.setdefault(alias.casefold(), name) != name:
            both = f'"{shown(names[alias.casefold()])}" and "{shown(name)}"'
            raise BacktestError(f'{where}: "{shown(alias)}" stands for both {both}. Keep one.')
    for alias, name in names.items():
        passed = {name}
        while (further := names.get(name.casefold(), name)) != name:
            if further in passed:
                raise BacktestError(
                    f'{where}: the aliases of "{shown(name)}" go round in a circle.'
                )
            passed.add(name := further)
        names[alias] = name
    return names


def _pairs(source: Input) -> list[tuple[str, str]]:
    def lacks(header: list[str]) -> list[str]:
        return [] if sum(map(bool, header)) > 1 else ["the name that each alias stands for"]

    pairs = []
    for table in (table for each in expand([source]) for table in read_tables(each, lacks)):
        if table.broken:
            line, why = min(table.broken.items())
            raise BacktestError(f"{table.line_place(line)}: {why}")
        alias, name = _columns(table)
        if not {squash(table.header[alias]), squash(table.header[name])} & _HEADS:
            pairs.append((table.header[alias], table.header[name]))  # it may have no header
        pairs += [(table.text(row, alias), table.text(row, name)) for row in range(len(table))]
    return pairs


def _columns(table: TextTable) -> tuple[int, int]:
    """The column of the aliases and that of the names. Others, like a league, are unused."""
    heads = {column: squash(head) for column, head in enumerate(table.header) if head}
    headed = [column for column, head in heads.items() if head in _HEADS]
    others = [column for column, head in heads.items() if head not in _OTHER_HEADS]
    usable = [column for column, head in heads.items() if head not in _LEAGUE_HEADS]
    columns = next((each for each in (headed, others, usable) if len(each) == 2), None)
    if columns is None:
        raise BacktestError(
            f'{table.name} leaves its aliases in doubt. Head two columns "alias" and "name".'
        )
    first, second = columns
    return (second, first) if heads[second] in _ALIAS_HEADS else (first, second)


def teams(
    table: TextTable, columns: list[int], aliases: Mapping[str, str]
) -> tuple[list[str], Ints]:
    """The sorted names in some columns, and each cell's index into them, or -1 if it is empty."""
    texts, index = table.distinct(columns)
    spelt = [aliases.get(name.casefold(), name) for name in map(team_name, texts)]
    number = {name: n for n, name in enumerate(sorted(set(spelt) - {""}))}
    return list(number), np.array([number.get(name, -1) for name in spelt], np.int32)[index]
