"""Fitting a table to the terminal's width, without cutting a number.

Text wraps first, and then the headings. A table that is still too wide comes in parts, each with
the text columns. Where those leave no room for a figure, each row becomes a few lines.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from rich import box
from rich.cells import cell_len
from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from backtester.reports.console import DASH, plain
from backtester.reports.report import Section

_LONGEST_WORD = 20  # a longer word of a text column, such as a path, may be broken
_NUMBER = r"[+-]?\d(?:[\d,.:/-]*\d)?%?"  # or a date, a time or a season


class _Column(NamedTuple):
    header: Text
    cells: Sequence[Text]
    is_text: bool
    wraps: bool
    least: int  # the narrowest that it can be
    full: int  # its width with nothing wrapped


def _widest(texts: Sequence[Text], separator: str | None) -> int:
    return max((cell_len(p) for text in texts for p in text.plain.split(separator)), default=0)


def _broken(text: Text, width: int) -> Text:
    """The text with a line break in each word that is over the width, but never in a number."""

    def break_word(word: re.Match[str]) -> str:
        lines = [""]
        for piece in re.findall(f"{_NUMBER}|.", word[0]):
            if lines[-1] and cell_len(lines[-1] + piece) > width:
                lines.append("")
            lines[-1] += piece
        return "\n".join(lines)

    if _widest([text], None) <= width:
        return text
    return Text(re.sub(r"\S+", break_word, text.plain), text.style)


def _columns(section: Section) -> Iterator[_Column]:
    for place, heading in enumerate(section.headers):
        given = (row[place] if place < len(row) else "" for row in section.rows)
        header, cells = plain(heading), [c if isinstance(c, Text) else plain(c) for c in given]
        wraps = section.unwrapped_columns <= place < section.text_columns
        least = _widest(cells, "\n")
        if wraps:
            least = _widest([_broken(cell, _LONGEST_WORD) for cell in cells], None)
        least = max(least, _widest([header], None), 1)
        full = max(least, _widest([header, *cells], "\n"))
        yield _Column(header, cells, section.is_text(place), wraps, least, full)


def _fits(columns: Sequence[_Column], width: int) -> bool:
    return sum(column.least + 1 for column in columns) - 1 <= width


def _table(columns: Sequence[_Column], width: int) -> Table:
    widths = [column.full for column in columns]
    for _ in range(sum(widths) + len(widths) - 1 - width):
        loose = (n for n, column in enumerate(columns) if widths[n] > column.least)
        widths[max(loose, key=lambda n: (columns[n].wraps, widths[n]))] -= 1
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0, pad_edge=False)
    for column, its_width in zip(columns, widths, strict=True):
        table.add_column(
            column.header,
            justify="left" if column.is_text else "right",
            overflow="fold",
            width=its_width,
        )
    for row in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*map(_broken, row, widths))
    return table


def _parts(
    names: Sequence[_Column], figures: Sequence[_Column], width: int
) -> Iterator[list[_Column]]:
    part = list(names)
    for column in figures:
        if not _fits([*part, column], width):
            yield part
            part = list(names)
        part.append(column)
    yield part


def _with_figures(part: Sequence[_Column], naming: int) -> list[_Column]:
    """A part without the rows that have nothing in it, like a grid's leagues in early seasons."""
    rows = zip(*(column.cells for column in part[naming:]), strict=True)
    kept = [any(cell.plain != DASH for cell in row) for row in rows]
    return [c._replace(cells=list(compress(c.cells, kept))) for c in part] if any(kept) else [*part]


def _on_one_line(text: Text) -> Text:
    return Text(" ".join(text.plain.split()), text.style)


def _as_lines(
    names: Sequence[_Column], figures: Sequence[_Column], width: int
) -> Iterator[RenderableType]:
    for row in range(len((names or figures)[0].cells)):
        name = Text("  ").join(_on_one_line(each.cells[row]) for each in names if each.cells[row])
        yield _broken(name, width)
        pairs = [
            Text(" ").join(map(_on_one_line, (each.header, each.cells[row])))
            for each in figures
            if each.cells[row]
        ]
        if pairs:
            yield Padding(_broken(Text(", ").join(pairs), width - 2), (0, 0, 0, 2), expand=False)


def fitted(section: Section, width: int) -> Iterator[RenderableType]:
    """What to print, one under the other, for a section's headings and rows."""
    columns = list(_columns(section))
    # In a table that is all text, the first column names the row.
    naming = section.text_columns if section.text_columns < len(columns) else 1
    names, figures = columns[:naming], columns[naming:]
    if _fits(columns, width):
        yield _table(columns, width)
    elif figures and all(_fits([*names, column], width) for column in figures):
        whole = [c._replace(least=c.full) if c.full <= width // 2 else c for c in names]
        if all(_fits([*whole, column], width) for column in figures):  # short names need not wrap
            names = whole
        for place, part in enumerate(_parts(names, figures, width)):
            if place:
                yield Text()
            yield _table(_with_figures(part, naming), width)
    else:
        yield from _as_lines(names, figures, width)
