"""Each side's own goals, over or under a line."""

from backtester.market.market import Lines, Market
from backtester.market.markets.totals import Totals

_LINES = Lines(0.25, 8)

HOME_TOTALS = Market(
    "home-totals",
    {
        "home-over": lambda home, _, line: home - line,
        "home-under": lambda home, _, line: line - home,
    },
    lines=_LINES,
    shown_as=Totals,
)
AWAY_TOTALS = Market(
    "away-totals",
    {
        "away-over": lambda _, away, line: away - line,
        "away-under": lambda _, away, line: line - away,
    },
    lines=_LINES,
    shown_as=Totals,
)
