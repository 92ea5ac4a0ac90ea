"""The table of matches in Kaggle's European Soccer Database."""

from backtester.datasets.parsing.known_layout import KnownLayout

MATCHES = KnownLayout(
    "the European Soccer Database",
    lambda names: {"hometeamapiid", "hometeamgoal"} <= names,
    {"(?:(home|away)_team_long_name|team_long_name_(home|away))": r"\1\2_team"},
)
