"""Double chance: either of two results."""

from backtester.market.market import Market

DOUBLE_CHANCE = Market(
    "double-chance",
    {
        "home-or-draw": lambda home, away, _: home >= away,
        "draw-or-away": lambda home, away, _: home <= away,
        "home-or-away": lambda home, away, _: home != away,
    },
    winners=2,
    place=1,
    spellings={
        "home or draw": "1x dchd dchomedraw",
        "draw or away": "x2 dcda dcdrawaway",
        "home or away": "12 dcha dchomeaway",
        "": "dc",
    },
)
