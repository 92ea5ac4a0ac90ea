"""Rows of text from Excel workbooks and DataFrames."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from backtester.errors import BacktestError

if TYPE_CHECKING:
    import pandas as pd

MOST_CELLS = 100_000_000
_MOST_UNPACKED_BYTES = 2**30
_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def is_workbook(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def workbook_sheets(content: bytes, name: str) -> dict[str, list[list[str]]] | None:
    """The rows of each sheet that has any; None if this is no workbook, or a damaged one."""
    from python_calamine import CalamineWorkbook

    try:
        too_large = content.startswith(b"PK") and _too_large(content)
        if not too_large:
            book = CalamineWorkbook.from_filelike(io.BytesIO(content))
            cells = {
                sheet: book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for sheet in book.sheet_names
            }
    except Exception:  # a damaged archive fails in a dozen ways, all of which mean the same
        return None
    if too_large:
        raise BacktestError(f"{name} is too large a workbook. Save the matches' sheet as CSV.")
    return {sheet: [list(map(_text, row)) for row in rows] for sheet, rows in cells.items() if rows}


def _too_large(content: bytes) -> bool:
    """A sheet is unpacked as a full grid, so a small file can ask for all of the memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED_BYTES:
            return True
        for member in archive.infolist():
            with archive.open(member) as stream:
                if last := _LAST_CELL.search(stream.read(4096)):
                    width = sum((c - 64) * 26**n for n, c in enumerate(reversed(last[1])))
                    if width * int(last[2]) > MOST_CELLS:
                        return True
    return False


def frame_rows(frame: pd.DataFrame) -> Iterator[list[str]]:
    """The header and then the rows. An index that has a name, or holds dates, is a column."""
    import numpy as np

    columns: list[tuple[Any, Any]] = list(frame.items())
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        name = name or ("date" if values.dtype.kind == "M" else None)
        if name and name not in frame.columns:
            columns.append((name, values))
    yield [" ".join(map(str, n)) if isinstance(n, tuple) else _text(n) for n, _ in columns]
    texts = []
    for _, column in columns:
        try:
            codes, distinct = column.factorize()
        except TypeError:  # lists and the like
            codes, distinct = column.map(str).factorize()
        values = distinct.to_numpy() if column.dtype.kind == "f" else distinct
        texts.append(np.array([*map(_text, values), ""], dtype=object)[codes])
    yield from map(list, zip(*texts, strict=True))


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, timedelta):  # how a time of day often comes out of Excel
        return f"{value.seconds // 3600}:{value.seconds // 60 % 60:02}"
    return str(value).removesuffix(".0")
