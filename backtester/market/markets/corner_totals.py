"""Total corners."""

from backtester.market.market import Lines, Market
from backtester.market.markets.totals import Totals, over_under
from backtester.market.tallies import CORNERS

CORNER_TOTALS = Market(
    "corners",
    over_under("corners-"),
    CORNERS,
    Lines(0.5, 22),
    shown_as=Totals,
    worded="{} corners",
    place=9,
    spellings={"corners": "corner"},
)
