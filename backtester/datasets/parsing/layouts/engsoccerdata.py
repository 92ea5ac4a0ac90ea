"""The data sets of the R package engsoccerdata."""

from collections.abc import Mapping
from pathlib import PurePath

from backtester.datasets.parsing.formats.tables import TextTable
from backtester.datasets.parsing.known_layout import KnownLayout
from backtester.datasets.parsing.reshaping import with_columns


def _with_country(table: TextTable, fields: Mapping[str, int]) -> TextTable:
    """Add the country from the file's name, since the divisions are only numbers."""
    name = PurePath(table.name)
    if "league" not in fields or "country" in fields or not name.suffix:
        return table
    return with_columns(table, {"country": [name.name.partition(".")[0]] * len(table)})


ENGSOCCERDATA = KnownLayout(
    "engsoccerdata",
    lambda names: {"visitor", "hgoal", "vgoal"} <= names,
    {
        "vgoal": "away_goals",
        "hgoalaet|aethgoal": "home_after_extra_time_goals",
        "vgoalaet|aetvgoal": "away_after_extra_time_goals",
        "hpen|hp": "home_shoot_out_goals",
        "vpen|vp": "away_shoot_out_goals",
        "tier": "competition",  # where it has no division
        "pens|ht": "",  # also "away goals" or "replay"; the half-time score
    },
    reshape=_with_country,
)
