"""Both teams to score."""

from backtester.market.market import Market

BOTH_TEAMS_TO_SCORE = Market(
    "btts",
    {
        "btts-yes": lambda home, away, _: (home > 0) & (away > 0),
        "btts-no": lambda home, away, _: (home == 0) | (away == 0),
    },
    worded="both teams to score: {}",
    place=5,
    spellings={
        "btts": "bts bothteamstoscore bothteamsscore bothtoscore",
        "btts yes": "gg",
        "btts no": "ng",
        "yes": "y",
        "no": "n",
    },
)
