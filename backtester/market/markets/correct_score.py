"""Correct score, as exchanges list it: each score up to 3-3, and any other by its result."""

from backtester.market.market import Market, WinningMargin

_MOST = 3


def _exactly(home_goals: int, away_goals: int) -> WinningMargin:
    return lambda home, away, _: (home == home_goals) & (away == away_goals)


CORRECT_SCORE = Market(
    "correct-score",
    {
        **{f"score-{h}-{a}": _exactly(h, a) for h in range(_MOST + 1) for a in range(_MOST + 1)},
        "score-other-home": lambda home, away, _: (home > _MOST) & (home > away),
        "score-other-draw": lambda home, away, _: (home > _MOST) & (home == away),
        "score-other-away": lambda home, away, _: (away > _MOST) & (home < away),
    },
    book=(0.90, 1.75),  # bookmakers take far more here than in 1X2
    worded="score {}",
    place=6,
    spellings={"score": "cs correctscore exactscore", "other": "anyother goleada", "": "x"},
)
