"""The Asian handicap."""

from typing import NamedTuple

from backtester.market.market import Lines, Market


class Handicap(NamedTuple):
    line: float  # the home side's, added to its goals
    home: float
    away: float


HANDICAP = Market(
    "handicap",
    {
        "handicap-home": lambda home, away, line: home + line - away,
        "handicap-away": lambda home, away, line: away - home - line,
    },
    lines=Lines(
        -6,
        6,
        headings=("ahh", "handicap", "ahline", "asianhandicap", "homehandicap", "ah"),
        closing_headings=("ahch",),
        one_market=True,
    ),
    shown_as=Handicap,
    place=3,
    spellings={"handicap": "ah asianhandicap", "": "asian"},
)
