"""A bad row costs that row, unless so many are bad that the table is more likely misread."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from backtester.datasets.faults import Fault, Kind, too_many
from backtester.datasets.parsing.formats.tables import BadRows, TextTable
from backtester.errors import BacktestError

T = TypeVar("T")


def without_bad_rows(table: TextTable, read: Callable[[TextTable], T]) -> tuple[T, list[Fault]]:
    """Read a table again and again without the rows that `read` refuses, until it refuses none."""
    lines = table.lines
    refusals: list[BadRows] = []
    while True:
        try:
            result = read(table)
        except BadRows as refusal:
            refusals.append(refusal)
            count, total = sum(len(each.details) for each in refusals), len(np.unique(lines))
            if too_many(count, total):
                commonest = max(refusals, key=lambda each: len(each.details))
                many = f" {count:,} of the {total:,} rows are bad, so the file may be misread."
                raise BacktestError(f"{commonest}{many * (count > 1)}") from None
            table = table.where(~np.isin(table.lines, list(refusal.details)))
        else:
            bad = sorted(item for each in refusals for item in each.details.items())
            return result, [Fault(Kind.BAD_ROW, table.line_place(n), why) for n, why in bad]
