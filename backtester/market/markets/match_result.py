"""1X2: which side wins in normal time."""

from typing import NamedTuple

from backtester.market.market import Market, WinningMargin


class Odds(NamedTuple):
    """A price, or a probability, for each of the three outcomes."""

    home: float
    draw: float
    away: float


def three_way(prefix: str) -> dict[str, WinningMargin]:
    return {
        f"{prefix}home": lambda home, away, _: home > away,
        f"{prefix}draw": lambda home, away, _: home == away,
        f"{prefix}away": lambda home, away, _: home < away,
    }


MATCH_RESULT = Market(
    "1x2",
    three_way(""),
    whole=True,
    shown_as=Odds,
    place=0,
    spellings={"": "result matchodds moneyline ml"},
)
