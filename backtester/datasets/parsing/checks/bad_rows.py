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
    lines, refusals = np.append(table.lines, list(table.broken)), []
    if table.broken:
        line, why = min(table.broken.items())
        refusals.append(BadRows(f"{table.line_place(line)}: {why}", table.broken))
    while True:
        count = sum(len(each.details) for each in refusals)
        if count and too_many(count, total := len(np.unique(lines))):
            commonest = max(refusals, key=lambda each: len(each.details))
            many = f" {count:,} of the {total:,} rows are bad, so the file may be misread."
            raise BacktestError(f"{commonest}{many}" if count > 1 else str(commonest))
        try:
            result = read(table)
        except BadRows as refusal:
            refusals.append(refusal)
            table = table.where(~np.isin(table.lines, list(refusal.details)))
        else:
            bad = sorted(item for each in refusals for item in each.details.items())
            return result, [Fault(Kind.BAD_ROW, table.line_place(n), why) for n, why in bad]
