"""The Open International Soccer Database, of the 2017 and 2023 Soccer Prediction Challenges."""

from backtester.datasets.parsing.known_layout import KnownLayout
from backtester.datasets.parsing.reshaping import minus_one_as_empty

PREDICTION_CHALLENGE = KnownLayout(
    "the Soccer Prediction Challenge",
    lambda names: {"lge", "ht", "at"} <= names,
    {"sea": "season", "lge": "league", "hs": "home_goals", "as": "away_goals"},
    reshape=minus_one_as_empty,
)
