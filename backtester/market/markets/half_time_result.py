"""Which side leads at half-time."""

from backtester.market.market import Market
from backtester.market.markets.match_result import MATCH_RESULT, Odds, three_way
from backtester.market.tallies import HALF_TIME_GOALS

HALF_TIME_RESULT = Market(
    "ht-1x2",
    three_way("ht-"),
    HALF_TIME_GOALS,
    shown_as=Odds,
    worded="{} at half-time",
    place=7,
    spellings=MATCH_RESULT.spellings,
)
