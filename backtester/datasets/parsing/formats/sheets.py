"""Rows of text from workbooks. openpyxl reads .xlsx, and calamine reads .xls and .ods."""

import io
import warnings
import zipfile
from collections.abc import Iterable
from typing import Any

from backtester.datasets.parsing.formats.records import MOST_CELLS, cell_text
from backtester.errors import BacktestError

Sheet = list[tuple[int, list[str]]]  # each row's number and cells

_MOST_UNPACKED_BYTES = 2**30


def is_workbook(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def workbook_sheets(content: bytes, name: str) -> dict[str, Sheet] | None:
    """The rows of each sheet that has any; None if this is no workbook, or a damaged one."""
    try:
        read = _xlsx_sheets if "xl/workbook.xml" in _parts(content, name) else _other_sheets
        sheets = read(content, name)
    except BacktestError:
        raise
    except Exception:  # a damaged archive fails in a dozen ways, all of which mean the same
        return None
    return {title: rows for title, rows in sheets.items() if rows}


def _parts(content: bytes, name: str) -> list[str]:
    """The names of the files inside a zipped workbook."""
    if not content.startswith(b"PK"):
        return []
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > _MOST_UNPACKED_BYTES:
            raise _too_large(name)
        return archive.namelist()


def _xlsx_sheets(content: bytes, name: str) -> dict[str, Sheet]:
    # Calamine is quicker, but holds every empty cell: one stray value far down costs gigabytes.
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # about the styles that openpyxl drops
        book: Any = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()
        return {sheet.title: _texts(sheet.values, name) for sheet in book.worksheets}


def _other_sheets(content: bytes, name: str) -> dict[str, Sheet]:
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = (book.get_sheet_by_name(title, load_merged_cells=False) for title in book.sheet_names)
    return {sheet.name: _texts(sheet.to_python(skip_empty_area=False), name) for sheet in sheets}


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
