"""Copies of OddsPortal's and BetExplorer's pages, where one column has both teams: `A - B`."""

import re
from collections.abc import Mapping

from backtester.datasets.parsing.formats.tables import TextTable, tidy
from backtester.datasets.parsing.known_layout import KnownLayout
from backtester.datasets.parsing.reshaping import column_named, texts, with_columns

_BOTH = ("match", "game", "teams", "fixture", "event")
_BETWEEN = re.compile(r" (?:[-–—]|vs?\.?) ", re.IGNORECASE)


def _side(text: str, side: int) -> str:
    """Empty where the text splits in more ways than one, which makes its row a bad one."""
    return sides[side] if len(sides := _BETWEEN.split(tidy(text))) == 2 else ""


def _teams_apart(table: TextTable, fields: Mapping[str, int]) -> TextTable:
    if "home" in fields or (both := column_named(table, *_BOTH)) is None:
        return table
    sides = {
        f"{table.header[both]}: home": texts(table, both, lambda text: _side(text, 0)),
        f"{table.header[both]}: away": texts(table, both, lambda text: _side(text, 1)),
    }
    return with_columns(table, sides, without=[both])


ONE_COLUMN = KnownLayout(
    "one column for both teams",
    lambda names: (
        not names.isdisjoint(_BOTH)
        and not names.isdisjoint({"score", "x", "oddx", "oddsx", "drawodds", "oddsdraw"})
        and names.isdisjoint({"home", "hometeam", "homename", "hometeamname", "team1", "selection"})
    ),
    {f"(?:{'|'.join(_BOTH)}): (home|away)": r"\1"},
    closing=True,
    reshape=_teams_apart,
    makes=("home", "away"),
    place=10,
)
