"""Rows of text from JSON, Parquet and DataFrames: the header, and then a row for each record."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import chain, islice, takewhile
from typing import TYPE_CHECKING, Any

import numpy as np

from backtester.datasets.files import Frame, is_polars
from backtester.datasets.parsing.formats.nesting import Record, RecordLists, flat, nested
from backtester.errors import BacktestError, require_extra

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Row = tuple[int, list[str]]  # a line number and its cells

MOST_CELLS = 100_000_000
MOST_TITLE_ROWS = 50
_RECORD = re.compile(r"""\{\s*["']|\[\d+, ?\d+\]""")
_JSON = re.compile(r'\s*((\[\s*)+[{\]]|\{\s*["}])')
_JSON_LINE = re.compile(r"^\{.*(\})\r?$", re.MULTILINE)
_NOT_SPACE = re.compile(r"\S")


def cell_text(value: object) -> str:
    """A value as a CSV file would hold it. A nested one is JSON."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    if isinstance(value, timedelta):  # how a time of day often comes out of Excel
        return f"{value.seconds // 3600}:{value.seconds // 60 % 60:02}"
    return str(value).removesuffix(".0")


def too_many_cells(name: str) -> BacktestError:
    return BacktestError(f"{name} has more than {MOST_CELLS:,} cells. Split it up.")


def is_json(text: str) -> bool:
    return bool(_JSON.match(text))


def json_lists(text: str, name: str) -> tuple[RecordLists, dict[int, str]]:
    """The lists of records, and what is wrong with each line that is not JSON."""
    try:
        values, broken = _json_values(text, name)
        return RecordLists(list(map(_by_row, values))), broken
    except BacktestError:
        raise
    except (RecursionError, ValueError):
        raise BacktestError(f"{name} has a value that is too deep or too long.") from None


def record_rows(flat_records: Iterable[Record]) -> Iterator[list[str]]:
    """A key that is null where it is not a record, as an unplayed match's score, is no column."""
    records = list(flat_records)
    keys = dict.fromkeys(chain.from_iterable(records))
    parents = {key[: dot.start()] for key in keys for dot in re.finditer(r"\.", key)}
    header = [key for key in keys if key not in parents or any(r.get(key) for r in records)]
    yield header
    yield from ([cell_text(record.get(key)) for key in header] for record in records)


def unnested(rows: Iterator[Row]) -> Iterator[Row]:
    """Rows whose cells may hold records, as those of a DataFrame that was made from a reply."""
    top = list(islice(rows, MOST_TITLE_ROWS))
    titles = list(takewhile(lambda row: not any(map(_RECORD.match, row[1])), top))
    start, header = max(titles, key=lambda row: sum(map(bool, row[1])), default=(0, []))
    if len(titles) in (0, len(top)) or len(set(header)) < len(header):
        yield from chain(top, rows)
        return
    body = {line: cells for line, cells in chain(top, rows) if line > start}
    records = (dict(zip(header, map(_cell_value, cells), strict=False)) for cells in body.values())
    yield from zip([start, *body], record_rows(map(flat, records)), strict=True)


def _cell_value(text: str) -> Any:
    with suppress(ValueError):
        if _RECORD.match(text):
            return nested(text)
    return text


def _json_values(text: str, name: str) -> tuple[list[Any], dict[int, str]]:
    """The one value of a JSON file, or each of a file of JSON lines."""
    decoder, values, broken = json.JSONDecoder(), [], {}
    most = max(1, text.strip().count("\n") / 2)
    by_line = text.lstrip().startswith("{") and len(_JSON_LINE.findall(text)) > most
    for line, piece in enumerate(text.split("\n") if by_line else [text], 1):
        end = 0
        try:
            while start := _NOT_SPACE.search(piece, end):
                value, end = decoder.raw_decode(piece, start.start())
                values.append(value)
        except json.JSONDecodeError as error:
            fault = f"is not JSON: {error.msg.removesuffix(' at')}."
            if not by_line:
                raise BacktestError(f"{name}, line {error.lineno} {fault}") from None
            broken[line] = f"it {fault}"
    return values, broken


def _by_row(whole: Any) -> Any:
    """pandas writes an object of columns, each with its values by row number."""
    if isinstance(whole, dict) and all(isinstance(column, dict) for column in whole.values()):
        labels = dict.fromkeys(label for column in whole.values() for label in column)
        if all(label.isdigit() for label in labels):
            return [{key: column.get(n) for key, column in whole.items()} for n in labels]
    return whole


def is_parquet(content: bytes) -> bool:
    return content.startswith(b"PAR1")


def parquet_rows(content: bytes, name: str) -> Iterator[list[str]]:
    require_extra("polars", "polars", f"{name} is a Parquet file. Reading it")
    import polars as pl

    try:
        table = pl.scan_parquet(io.BytesIO(content))
        if table.select(pl.len()).collect().item() * len(table.collect_schema()) > MOST_CELLS:
            raise too_many_cells(name)
        return _polars_rows(table.collect())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise BacktestError(f"{name} is a damaged Parquet file. Save it again.") from None


def frame_rows(frame: Frame) -> Iterator[list[str]]:
    untyped: Any = frame
    return _polars_rows(untyped.lazy().collect()) if is_polars(frame) else _pandas_rows(untyped)


def _polars_rows(frame: pl.DataFrame) -> Iterator[list[str]]:
    import polars as pl

    yield frame.columns
    # As a Python float, a 32-bit 2.1 would be 2.0999999.
    for row in frame.with_columns(pl.selectors.by_dtype(pl.Float32).cast(pl.String)).iter_rows():
        yield list(map(cell_text, row))


def _pandas_rows(frame: pd.DataFrame) -> Iterator[list[str]]:
    """An index that has a name, or holds dates, is a column."""
    columns: list[tuple[Any, Any]] = list(frame.items())
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        name = name or ("date" if values.dtype.kind == "M" else None)
        if name and name not in frame.columns:
            columns.append((name, values))
    yield [" ".join(map(str, n)) if isinstance(n, tuple) else cell_text(n) for n, _ in columns]
    texts = []
    for _, column in columns:
        try:
            codes, distinct = column.factorize()
        except TypeError:  # lists and the like
            codes, distinct = column.map(cell_text).factorize()
        values = distinct.to_numpy() if column.dtype.kind == "f" else distinct
        texts.append(np.array([*map(cell_text, values), ""], dtype=object)[codes])
    yield from map(list, zip(*texts, strict=True))
