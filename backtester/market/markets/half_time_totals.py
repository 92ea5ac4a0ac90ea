"""Total goals by half-time."""

from backtester.market.market import Lines, Market
from backtester.market.markets.totals import Totals, over_under
from backtester.market.tallies import HALF_TIME_GOALS

HALF_TIME_TOTALS = Market(
    "ht-totals",
    over_under("ht-"),
    HALF_TIME_GOALS,
    Lines(0.25, 8),
    shown_as=Totals,
    worded="{} at half-time",
    place=8,
)
