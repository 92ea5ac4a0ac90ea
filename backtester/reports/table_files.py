"""A table as the bytes of a CSV or Parquet file."""

import io
from collections.abc import Callable

import polars as pl

from backtester.market.table import Table
from backtester.reports.spreadsheet_cells import as_text


def _frame(table: Table, text: Callable[[str], str]) -> pl.DataFrame:
    columns = []
    for name, values in table.columns.items():
        if name in table.names:
            column = pl.Series(list(map(text, table.names[name])), dtype=pl.String).gather(values)
        elif values.dtype.kind == "M":
            column = pl.Series(
                values.astype("datetime64[D]" if name == "date" else "datetime64[ms]")
            )
        else:
            column = pl.Series(values, nan_to_null=True)
        columns.append(column.alias(text(name)))
    return pl.DataFrame(columns)


def as_csv(table: Table) -> bytes:
    return _frame(table, as_text).write_csv(datetime_format="%Y-%m-%d %H:%M:%S").encode()


def as_parquet(table: Table) -> bytes:
    _frame(table, str).write_parquet(stream := io.BytesIO())
    return stream.getvalue()


WRITERS = {".csv": as_csv, ".parquet": as_parquet}
