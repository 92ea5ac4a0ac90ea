"""The matches of Joshua Fjelstul's World Cup Database."""

from collections.abc import Mapping

from backtester.datasets.parsing.formats.tables import TextTable
from backtester.datasets.parsing.reshaping import column_named, season_apart, texts, with_columns


def neutral_unless_host(table: TextTable, fields: Mapping[str, int]) -> TextTable:
    if (host := column_named(table, "countryname")) is not None:
        pairs = zip(texts(table, fields["home"]), texts(table, host), strict=True)
        table = with_columns(table, {"neutral": [str(home != where) for home, where in pairs]})
    return season_apart(table, fields)
