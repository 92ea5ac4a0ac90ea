"""A table as the bytes of a CSV or Parquet file."""

import csv
import io
from collections.abc import Callable
from pathlib import Path

import numpy as np

from backtester.errors import BacktestError, require_extra
from backtester.market.table import Table
from backtester.reports.formats import as_text


def _cells(table: Table, name: str) -> list[str]:
    """A column as text. Each distinct value is formatted once."""
    if name in table.names:
        texts, codes = list(map(as_text, table.names[name])), table[name]
    else:
        values, codes = np.unique(table[name], return_inverse=True)
        if values.dtype.kind == "M":
            times = np.datetime_as_string(values, "D" if name == "date" else "s")
            texts = [time if time == "NaT" else time.replace("T", " ") for time in times.tolist()]
        else:
            texts = list(map(str, values.tolist()))
        texts = ["" if text in ("nan", "NaT") else text for text in texts]
    return list(np.array(texts, object)[codes])


def as_csv(table: Table) -> bytes:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(map(as_text, table.columns))
    writer.writerows(zip(*(_cells(table, name) for name in table.columns), strict=True))
    return text.getvalue().encode()


def as_parquet(table: Table) -> bytes:
    import polars as pl

    columns = []
    for name, values in table.columns.items():
        if name in table.names:
            column = pl.Series(table.names[name], dtype=pl.String).gather(values)
        elif values.dtype.kind == "M":
            column = pl.Series(
                values.astype("datetime64[D]" if name == "date" else "datetime64[ms]")
            )
        else:
            column = pl.Series(values, nan_to_null=True)
        columns.append(column.alias(name))
    pl.DataFrame(columns).write_parquet(stream := io.BytesIO())
    return stream.getvalue()


def writer_for(output: Path) -> Callable[[Table], bytes]:
    """The function that writes the format which a file's suffix names."""
    if output.suffix.lower() == ".csv":
        return as_csv
    if output.suffix.lower() == ".parquet":
        require_extra("polars", "polars", "Writing Parquet")
        return as_parquet
    raise BacktestError(f"--output names {output}. End it in .csv or .parquet.")
