"""Any CSV file, workbook or DataFrame as a table of text under its header."""

from __future__ import annotations

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count, islice
from operator import itemgetter
from struct import Struct
from typing import TypeVar

import numpy as np

from backtester.datasets.archives import members
from backtester.datasets.files import File, Frame
from backtester.datasets.parsing.formats import records
from backtester.datasets.parsing.formats.nesting import Path
from backtester.datasets.parsing.formats.records import Row, unnested
from backtester.datasets.parsing.formats.sheets import is_workbook, workbook_sheets
from backtester.errors import BacktestError
from backtester.market.arrays import Array, Bools, Ints

MOST_COLUMNS = 2_000
LONGEST_CELL = 10_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DATE = re.compile(r"\d[./-]\w{1,3}[./-]\d")
_NESTED = ("[", "{", "<")  # how JSON and XML values begin, which may be of any length
_SEPARATORS = ",;\t|"
_MISSING = {
    "",
    "-",
    "--",
    "–",
    "—",
    "?",
    ".",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "nan",
    "null",
    "none",
    "nat",
    "<na>",
    "\\n",
}

T = TypeVar("T")
_Miss = tuple[tuple[int, int, int], str]  # how far a row is from a header, and what to say
# What a row lacks to be the header, in words; nothing if it is the header.
HeaderTest = Callable[[list[str]], list[str]]


class NothingToRead(BacktestError):
    """The file is of some other kind, so in a folder it can be passed over."""


class BadRows(BacktestError):
    """Some rows cannot be read, though the others may be. The message is of the first."""

    def __init__(self, message: str, details: Mapping[int, str] | None = None) -> None:
        super().__init__(message)
        self.details = details or {}  # what is wrong with each line


@dataclass(frozen=True, eq=False)
class TextTable:
    """Each distinct text is held, and so parsed, once: `cells` index `texts`, and 0 is empty."""

    name: str
    header: list[str]
    texts: list[str]
    cells: Ints
    lines: Ints
    separator: str = ""  # none for a workbook or DataFrame, whose numbers are not typed text
    # By line: the number of cells where it is not the header's, and any values past the header.
    widths: Mapping[int, int] = field(default_factory=dict)
    spills: Mapping[int, list[str]] = field(default_factory=dict)
    broken: Mapping[int, str] = field(default_factory=dict)  # why a line gave no row
    sheet: str = ""  # its title, in a workbook of several
    _found: dict[int, tuple[list[str], Ints]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, keep: Array | slice) -> TextTable:
        return replace(self, cells=self.cells[keep], lines=self.lines[keep])

    def text(self, row: int, column: int) -> str:
        return str(self.texts[self.cells[row, column]])

    def place(self, row: int) -> str:
        return self.line_place(self.lines[row])

    def line_place(self, line: int) -> str:
        return f"{self.name}, {'line' if self.separator else 'row'} {line}"

    def quoted(self, row: int, column: int | None = None) -> str:
        """A cell, or the start of a row, for a message."""
        cells = self.cells[row, :12] if column is None else [self.cells[row, column]]
        texts = (self.texts[n] for n in cells)
        return f'"{shown(", ".join(text for text in texts if text.strip()))}"'

    def refuse(self, rows: Bools, column: int | None, fault: str) -> None:
        """Raise `BadRows` if a mask marks any. Each is named by a cell, or else by its start."""
        if marked := rows.nonzero()[0].tolist():
            details = {int(self.lines[n]): f"{self.quoted(n, column)} {fault}" for n in marked}
            raise BadRows(f"{self.place(marked[0])}: {next(iter(details.values()))}", details)

    def error(self, row: int, column: int, fault: str) -> BacktestError:
        return BacktestError(f"{self.place(row)}: {self.quoted(row, column)} {fault}")

    def distinct(self, columns: int | list[int]) -> tuple[list[str], Ints]:
        """The texts in some columns, and each cell's index into them."""
        if isinstance(columns, list):
            return self._distinct(columns)
        if columns not in self._found:  # many checks ask for the dates
            self._found[columns] = self._distinct(columns)
        return self._found[columns]

    def _distinct(self, columns: int | list[int]) -> tuple[list[str], Ints]:
        cells = self.cells[:, columns].astype(np.intp)
        seen = np.zeros(len(self.texts), bool)
        seen[cells] = True
        used = seen.nonzero()[0]
        number = np.empty(len(seen), int)
        number[used] = np.arange(len(used))
        texts = self.texts
        return [texts[n] for n in used.tolist()], number.take(cells.T).T

    def parse(self, column: int, parser: Callable[[str], T], fault: str) -> tuple[list[T], Ints]:
        """A column's distinct values and its index into them. A ValueError makes a row bad."""
        texts, index = self.distinct(column)
        values, refused = [], []
        for n, text in enumerate(texts):
            try:
                values.append(parser(text))
            except (ValueError, OverflowError):
                refused.append(n)
        if refused:
            self.refuse(np.isin(index, refused), column, fault)
        return values, index


def marked_cells(grid: Bools) -> list[tuple[int, int]]:
    """As `np.argwhere`, which is many times slower in two dimensions."""
    return [divmod(n, grid.shape[1]) for n in np.flatnonzero(grid).tolist()]


def shown(text: str) -> str:
    """A user's text, short and harmless enough for a message."""
    short = text[:60] + "…" * (len(text) > 60)
    return short if short.isprintable() else "".join(c if c.isprintable() else "?" for c in short)


@lru_cache(2**12)
def tidy(text: str) -> str:
    """Text without stray spaces, and empty if it is a way of saying that there is no value."""
    text = " ".join(text.split()).strip("\ufeff\u200b")
    return "" if text.lower() in _MISSING else text


def read_tables(source: File | Frame, lacks: HeaderTest, opened: bool = False) -> list[TextTable]:
    """Each table that has the header: of a DataFrame, a file, its sheets or its packed files."""
    if not isinstance(source, File):
        return [
            _table("the DataFrame", {"": unnested(enumerate(records.frame_rows(source)))}, lacks)
        ]
    tables, faults = [], []
    for member in members(source):
        try:
            tables += parse_tables(member.read(), member.name, lacks, opened)
        except NothingToRead as fault:
            faults.append(fault)
    if not tables:
        raise faults[0] if faults else NothingToRead(f"{source.name} holds no data files.")
    return tables


def parse_tables(
    content: bytes, name: str, lacks: HeaderTest, opened: bool = False
) -> list[TextTable]:
    """With `opened`, short lists of records in JSON get columns even if the header needs none."""
    if is_workbook(content):
        return _workbook_tables(content, name, lacks)
    if records.is_parquet(content):
        return [_table(name, {"": unnested(enumerate(records.parquet_rows(content, name)))}, lacks)]
    text = decode(content, name)
    if records.is_json(text):
        return _json_tables(text, name, lacks, opened)
    readings = {mark: _csv_rows(text, mark, name) for mark in _SEPARATORS}
    if "{" in text:
        readings = {mark: unnested(rows) for mark, rows in readings.items()}
    return [_table(name, readings, lacks)]


def _json_tables(text: str, name: str, lacks: HeaderTest, opened: bool) -> list[TextTable]:
    """Each list of records that has the header, unless it lies in or around another that has."""
    lists, broken = records.json_lists(text, name)
    tables: dict[Path, TextTable] = {}
    misses: list[_Miss] = []
    for open_lists in (opened, not opened):
        for path in lists.paths():
            if any(path[: len(other)] == other[: len(path)] for other in tables):
                continue
            numbers = (n for n in count() if n not in broken)
            rows = zip(numbers, records.record_rows(lists.records(path, open_lists)), strict=False)
            if header := _header(name, islice(rows, 1), lacks, misses):
                label = f"{name}, list {shown(path[-1])}" if tables else name
                table = filled(label, header, rows, "")
                tables[path] = table if tables else replace(table, broken=broken)
        if tables:
            return list(tables.values())
    # What lies around the matches may well be too wide for a table.
    raise _nearest_miss(name, [miss for miss in misses if any(miss[0])] or misses)


def _workbook_tables(content: bytes, name: str, lacks: HeaderTest) -> list[TextTable]:
    sheets = workbook_sheets(content, name)
    if sheets is None:
        raise NothingToRead(f"{name} is a damaged or locked workbook. Save it again.")
    tables, faults = [], []
    for sheet, rows in sheets.items():
        label = f"{name}, sheet {shown(sheet)}" if len(sheets) > 1 else name
        try:
            table = _table(label, {"": unnested(iter(rows))}, lacks)
            tables.append(replace(table, sheet=shown(sheet)) if len(sheets) > 1 else table)
        except NothingToRead as fault:
            faults.append(fault)
    if not tables:
        raise faults[0] if faults else NothingToRead(f"{name} is empty.")
    return tables


def decode(content: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    # A tiny sample and no limit on mess leave the choice to what decodes. By default, the library
    # takes UTF-8 for Windows-1252 whenever a name looks odd to it.
    best = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=99,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if best is None or "\0" in (text := str(best)):
        raise NothingToRead(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8 CSV."
        )
    if re.match(r"\s*<", text):
        raise NothingToRead(f"{name} is a web page, not a table of data.")
    return text


def _csv_rows(text: str, separator: str, name: str) -> Iterator[Row]:
    # A StringIO would first copy the whole text, at four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = width = 0
    try:
        for cells in reader:
            line += 1
            if reader.line_num > line and any(
                _holds_rows(cell, separator, width) for cell in cells
            ):
                raise BacktestError(f'{name}, line {line}: a quotation mark (") is never closed.')
            yield line, cells
            line, width = reader.line_num, len(cells)
    except csv.Error:
        raise _long_cell(f"{name}, line {line + 1}") from None


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    """Whether a cell of several lines is no note, but rows that an open quotation swallowed."""
    return any(
        line.count(separator) >= (2 if _DATE.search(line) else max(width - 1, 4))
        for line in cell.splitlines()[1:]
    )


def _long_cell(place: str) -> BacktestError:
    return BacktestError(
        f"{place}: a cell is longer than {LONGEST_CELL:,} characters. "
        'Shorten it, or close its quotation mark (").'
    )


def _table(name: str, readings: dict[str, Iterator[Row]], lacks: HeaderTest) -> TextTable:
    """The table under the first row that passes as the header, with any of the separators."""
    misses: list[_Miss] = []
    for separator, rows in readings.items():
        header = _header(name, rows, lacks, misses)
        if header is not None:
            return filled(name, header, rows, separator)
    raise _nearest_miss(name, misses)


def _nearest_miss(name: str, misses: list[_Miss]) -> NothingToRead:
    return NothingToRead(min(misses, key=itemgetter(0))[1] if misses else f"{name} is empty.")


def _header(
    name: str, rows: Iterator[Row], lacks: HeaderTest, misses: list[_Miss]
) -> list[str] | None:
    try:
        for line, cells in islice((row for row in rows if any(row[1])), records.MOST_TITLE_ROWS):
            if any(cells[MOST_COLUMNS:]):
                raise BacktestError(f"{name} has more than {MOST_COLUMNS:,} columns. Remove some.")
            if max(map(len, cells)) > LONGEST_CELL:
                if misses:  # a row of nested values, under a header that lacks something
                    continue
                raise _long_cell(f"{name}, line {line}")
            header = [tidy(cell) for cell in cells[:MOST_COLUMNS]]
            if not (lacking := lacks(header)):
                return header
            if names := [cell for cell in header if cell]:
                misses.append(_miss(name, line, names, lacking))
    except BacktestError as fault:  # it may be the wrong separator that makes it so
        misses.append(((0, 0, 0), str(fault)))
    return None


def _miss(name: str, line: int, names: list[str], lacking: list[str]) -> _Miss:
    most = 60 if any("." in each for each in names) else 12  # no editor shows flattened names
    listed = ", ".join(map(shown, names[:most])) + ", …" * (len(names) > most)
    narrow = len(names) < 3  # a title, or a row under the wrong separator
    if not narrow and any(map(_DATE.search, names)):
        said = (
            f"{name} seems to have no header: line {line} is {listed}. "
            "Add a first line that names the columns, like date,home,away."
        )
        return (2, 0, line), said
    said = f"{name} has no column for {', nor for '.join(lacking)}. Its columns are: {listed}."
    return (3 if narrow else 1, len(lacking), -len(names)), said


def filled(name: str, header: list[str], rows: Iterable[Row], separator: str) -> TextTable:
    numbers = defaultdict(count(1).__next__, {"": 0})
    width = len(header)
    pack, packed = Struct(f"{width}i").pack, bytearray()
    lines, widths, spills = [], {}, {}
    most_bytes = 4 * records.MOST_CELLS
    for line, cells in rows:
        if len(cells) != width:
            widths[line] = len(cells)
            if any(spill := cells[width:]):
                spills[line] = spill[: max(n for n, text in enumerate(spill, 1) if text)]
            cells[width:] = [""] * (width - len(cells))
        if cells[0] or any(cells):
            packed += pack(*itemgetter(*cells)(numbers))  # the hot spot; quicker than a map
            lines.append(line)
            if len(packed) > most_bytes:
                raise records.too_many_cells(name)
    grid = np.frombuffer(packed, np.int32).reshape(-1, width)
    table = TextTable(
        name, header, list(numbers), grid, np.array(lines, np.int32), separator, widths, spills
    )
    if max(map(len, numbers)) > LONGEST_CELL:
        for text, number in numbers.items():
            if len(text) > LONGEST_CELL and not text.startswith(_NESTED):
                raise _long_cell(table.place(int((grid == number).any(axis=1).argmax())))
    return table
