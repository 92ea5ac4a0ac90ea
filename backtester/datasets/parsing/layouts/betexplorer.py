"""Scrapes of BetExplorer's results."""

from backtester.datasets.parsing.known_layout import KnownLayout
from backtester.datasets.parsing.reshaping import season_apart

BETEXPLORER = KnownLayout(
    "BetExplorer",
    lambda names: {"areaname", "competitionname", "odd1"} <= names,
    {"area_name": "country", "fts": "periods", "kick_off": "time"},
    closing=True,
    reshape=season_apart,
)
