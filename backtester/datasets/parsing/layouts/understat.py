"""Understat's matches with expected goals: as soccerdata saves them, and as its pages hold them."""

from collections import defaultdict
from collections.abc import Mapping

from backtester.datasets.parsing.formats.records import cell_text
from backtester.datasets.parsing.formats.tables import TextTable
from backtester.datasets.parsing.known_layout import KnownLayout
from backtester.datasets.parsing.reshaping import column_named, nested, with_columns


def _record(text: str) -> dict[str, object]:
    if not isinstance(record := nested(text) or {}, dict):
        raise ValueError(text)
    return record


def _flattened(table: TextTable, _: Mapping[str, int]) -> TextTable:
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    parents = [
        n for name in ("h", "a", "goals", "xg") if (n := column_named(table, name)) is not None
    ]
    for column in parents:
        records, index = table.parse(column, _record, "is not a record, like {'h': 2, 'a': 1}.")
        for row, n in enumerate(index.tolist()):
            for key, value in records[n].items():
                columns[f"{table.header[column]}.{key}"][row] = cell_text(value)
    return with_columns(table, columns, without=parents)


SOCCERDATA = KnownLayout(
    "Understat",
    lambda names: {"seasonid", "gameid", "homexg", "hometeamcode"} <= names,
    {"season": "", "season_id": "season"},  # its season 2021 is 2020/21
)
PAGES = KnownLayout(
    "Understat",
    lambda names: (
        {"isresult", "h", "a", "goals"} <= names
        or {"htitle", "atitle"} <= names
        or {"teamh", "teama", "hxg"} <= names
    ),
    {"h(?:_title)?|team_h": "home", "a(?:_title)?|team_a": "away"},
    reshape=_flattened,
)
