"""Rows of text from workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable
from typing import Any

from backtester.datasets.parsing.formats.records import MOST_CELLS, cell_text
from backtester.errors import BacktestError

Sheet = list[tuple[int, list[str]]]  # each row's number and cells

_MOST_UNPACKED_BYTES = 2**30
_SMALL_GRID = 1_000_000  # cells
_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')


def is_workbook(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def workbook_sheets(content: bytes, name: str) -> dict[str, Sheet] | None:
    """The rows of each sheet that has any; None if this is no workbook, or a damaged one."""
    try:
        sparse = content.startswith(b"PK") and _may_be_sparse(content, name)
        sheets = _row_by_row(content, name) if sparse else _as_grids(content, name)
    except BacktestError:
        raise
    except Exception:  # a damaged archive fails in a dozen ways, all of which mean the same
        return None
    return {title: rows for title, rows in sheets.items() if rows}


def _may_be_sparse(content: bytes, name: str) -> bool:
    """Whether a sheet may span far more cells than it fills, as one stray cell can make it."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > _MOST_UNPACKED_BYTES:
            raise _too_large(name)
        for part in archive.infolist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                with archive.open(part) as stream:
                    if not (last := _LAST_CELL.search(stream.read(4096))):
                        return True
                width = sum((c - 64) * 26**n for n, c in enumerate(reversed(last[1])))
                if width * int(last[2]) > max(_SMALL_GRID, part.file_size):
                    return True
    return False


def _as_grids(content: bytes, name: str) -> dict[str, Sheet]:
    """Calamine is quick and reads every format, but holds a sheet's empty cells too."""
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = (book.get_sheet_by_name(title, load_merged_cells=False) for title in book.sheet_names)
    return {sheet.name: _texts(sheet.to_python(skip_empty_area=False), name) for sheet in sheets}


def _row_by_row(content: bytes, name: str) -> dict[str, Sheet]:
    """openpyxl holds no empty cells, but is slower and refuses some valid workbooks."""
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # of styles and the like, which it drops
        book: Any = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()
        return {sheet.title: _texts(sheet.values, name) for sheet in book.worksheets}


def _texts(rows: Iterable[Any], name: str) -> Sheet:
    sheet, cells = [], 0
    for number, row in enumerate(rows, 1):
        if row:
            sheet.append((number, list(map(cell_text, row))))
            if (cells := cells + len(row)) > MOST_CELLS:
                raise _too_large(name)
    return sheet


def _too_large(name: str) -> BacktestError:
    return BacktestError(f"{name} is too large a workbook. Save the matches' sheet as CSV.")
