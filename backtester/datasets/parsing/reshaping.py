"""What layouts need to make a row one match and a cell one value."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from backtester.datasets.parsing.formats import nesting
from backtester.datasets.parsing.formats.records import MOST_CELLS, too_many_cells
from backtester.datasets.parsing.formats.tables import TextTable, tidy
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.price_names import source_code

# For a layout whose `reshape` heads a bookmaker's prices with `of_bookmaker`.
IN_BRACKETS = r"(?P<price>.+) \[(?P<bookmaker>.+)\]"
_SEASON = re.compile(r"^(19|20)\d\d\b|\b(19|20)\d\d([ /-](19|20)?\d\d)?$")


def of_bookmaker(heading: str, bookmaker: str) -> str:
    name = squash(tidy(bookmaker))
    return f"{heading} [{source_code(name)}]" if name else heading


def column_named(table: TextTable, *names: str) -> int | None:
    """The column of the first of some squashed headings that the table has."""
    headings = list(map(squash, table.header))
    return next((headings.index(name) for name in names if name in headings), None)


def texts(table: TextTable, column: int, change: Callable[[str], str] = tidy) -> list[str]:
    """A column's cells, each distinct one changed once."""
    distinct, index = table.distinct(column)
    changed = list(map(change, distinct))
    return [changed[n] for n in index.tolist()]


def with_columns(
    table: TextTable,
    columns: Mapping[str, list[str] | dict[int, str]],
    without: Iterable[int] = (),
) -> TextTable:
    """Columns replace those with their headings, or are added. Each is a list, or text by row."""
    gone = set(without)
    kept = [n for n in range(len(table.header)) if n not in gone]
    header = [table.header[n] for n in kept]
    header += [heading for heading in columns if heading not in header]
    if len(header) * len(table) > MOST_CELLS:
        raise too_many_cells(table.name)
    cells = np.zeros((len(table), len(header)), np.int32)
    cells[:, : len(kept)] = table.cells[:, kept]
    numbers = {text: n for n, text in enumerate(table.texts)}
    for heading, values in columns.items():
        by_row = values if isinstance(values, dict) else dict(enumerate(values))
        found = [numbers.setdefault(text, len(numbers)) for text in by_row.values()]
        cells[list(by_row), header.index(heading)] = found
    return replace(table, header=header, texts=list(numbers), cells=cells)


def with_changed(table: TextTable, changes: Mapping[int, Callable[[str], str]]) -> TextTable:
    return with_columns(table, {table.header[n]: texts(table, n, f) for n, f in changes.items()})


def in_our_words(
    table: TextTable, fields: Mapping[str, int], words: Mapping[str, Mapping[str, str]]
) -> TextTable:
    """Replace the cells that a layout's `words` name."""
    changes = {
        column: partial(_our_word, meanings)
        for pattern, meanings in words.items()
        for name, column in (
            {squash(h): n for n, h in enumerate(table.header)} | {**fields}
        ).items()
        if re.fullmatch(pattern, name)
    }
    return with_changed(table, changes) if changes else table


def _our_word(meanings: Mapping[str, str], text: str) -> str:
    for pattern, word in meanings.items():
        if found := re.fullmatch(pattern, tidy(text), re.IGNORECASE):
            return found.expand(word)
    return text


def nested(text: str) -> Any:
    """A cell's list or dict; None if it is empty."""
    return nesting.nested(text) if tidy(text[:20]) else None


def season_apart(table: TextTable, fields: Mapping[str, int]) -> TextTable:
    """`Serie A 2023/2024` is the league Serie A, in that season."""
    if (league := fields.get("league")) is None:
        return table
    names = texts(table, league, lambda text: _SEASON.sub("", tidy(text)).strip(" -") or text)
    columns = {table.header[league]: names}
    if "season" not in fields:
        columns["season"] = texts(table, league, _season_in)
    return with_columns(table, columns)


def _season_in(name: str) -> str:
    return found[0] if (found := _SEASON.search(tidy(name))) else ""
