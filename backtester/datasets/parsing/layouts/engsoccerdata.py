"""The data sets of the R package engsoccerdata."""

from collections.abc import Mapping
from pathlib import PurePath

from backtester.datasets.parsing.formats.tables import TextTable
from backtester.datasets.parsing.reshaping import with_columns


def with_country(table: TextTable, fields: Mapping[str, int]) -> TextTable:
    """Add the country from the file's name, since the divisions are only numbers."""
    name = PurePath(table.name)
    if "league" not in fields or "country" in fields or not name.suffix:
        return table
    return with_columns(table, {"country": [name.name.partition(".")[0]] * len(table)})
