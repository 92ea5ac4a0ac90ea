"""Draw no bet: a draw returns the stake."""

from backtester.market.market import Market

DRAW_NO_BET = Market(
    "dnb",
    {"dnb-home": lambda home, away, _: home - away, "dnb-away": lambda home, away, _: away - home},
    worded="{}, draw no bet",
    place=4,
    spellings={"dnb": "drawnobet"},
)
