"""The wide tables from Flashscore, in which each quote has a column that names its bookmaker."""

import re
from collections import defaultdict
from collections.abc import Mapping

from backtester.datasets.parsing.formats.tables import TextTable
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.reshaping import (
    column_named,
    of_bookmaker,
    season_apart,
    texts,
    with_columns,
)

# For each pattern of squashed headings, that of its bookmaker's column.
_BOOKMAKER_COLUMNS = {
    "odd[1x2](ht|ft)": r"bookie1x2\1",
    "(?:over|under)(.+)": r"bookieou\1",
    "(btts|dc|dnb).+": r"bookie\1",
    "cs.+": r"bookie\g<0>",
    "ah(?:home|away)(.+)": r"bookieah\1",
}


def _bookmaker_column(table: TextTable, heading: str) -> int | None:
    for pattern, name in _BOOKMAKER_COLUMNS.items():
        if found := re.fullmatch(pattern, squash(heading)):
            return column_named(table, found.expand(name))
    return None


def by_bookmaker(table: TextTable, fields: Mapping[str, int]) -> TextTable:
    table = season_apart(table, fields)
    prices: dict[str, dict[int, str]] = defaultdict(dict)
    split = []
    for column, heading in enumerate(table.header):
        if (whose := _bookmaker_column(table, heading)) is not None:
            split += [column, whose]
            cells = zip(texts(table, column), texts(table, whose), strict=True)
            for row, (price, bookmaker) in enumerate(cells):
                if price.strip("0.,"):
                    prices[of_bookmaker(heading, bookmaker)][row] = price
    return with_columns(table, prices, without=split)
