"""Total goals, over or under a line."""

from typing import NamedTuple

from backtester.market.market import Lines, Market, WinningMargin


class Totals(NamedTuple):
    line: float
    over: float
    under: float


def over_under(prefix: str) -> dict[str, WinningMargin]:
    return {
        f"{prefix}over": lambda home, away, line: home + away - line,
        f"{prefix}under": lambda home, away, line: line - home - away,
    }


TOTALS = Market(
    "totals",
    over_under(""),
    lines=Lines(0.25, 12, 2.5, ("totalline", "goalline", "goalsline", "ouline", "overunderline")),
    shown_as=Totals,
    place=2,
)
