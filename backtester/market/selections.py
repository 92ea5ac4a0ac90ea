"""What can be backed, and by how much each selection won or lost a match."""

from dataclasses import dataclass

import numpy as np

from backtester.market.arrays import Floats, Ints
from backtester.market.quotes import OUTCOMES, Market


@dataclass(frozen=True)
class Selection:
    name: str
    market: Market
    outcomes: tuple[int, ...]  # the market's outcomes that it covers
    rivals: tuple[str, ...]  # the choices from which a forecast picks it, unless it says otherwise


_CHANCES = ("home-or-draw", "draw-or-away", "home-or-away")
SELECTIONS = (
    Selection("home", "1x2", (0,), OUTCOMES["1x2"]),
    Selection("draw", "1x2", (1,), OUTCOMES["1x2"]),
    Selection("away", "1x2", (2,), OUTCOMES["1x2"]),
    Selection("home-or-draw", "1x2", (0, 1), _CHANCES),
    Selection("draw-or-away", "1x2", (1, 2), _CHANCES),
    Selection("home-or-away", "1x2", (0, 2), _CHANCES),
    Selection("over", "totals", (0,), OUTCOMES["totals"]),
    Selection("under", "totals", (1,), OUTCOMES["totals"]),
    Selection("handicap-home", "handicap", (0,), OUTCOMES["handicap"]),
    Selection("handicap-away", "handicap", (1,), OUTCOMES["handicap"]),
)
# Arrays hold a selection as its place in SELECTIONS, and a market as its place in MARKETS.
NAMES = tuple(selection.name for selection in SELECTIONS)
CODES = {name: code for code, name in enumerate(NAMES)}
MARKETS = tuple(OUTCOMES)
MARKET_OF = np.array([MARKETS.index(selection.market) for selection in SELECTIONS])


def margin_of_victory(
    selection: Ints, home_goals: Floats, away_goals: Floats, line: Floats
) -> Floats:
    """Each selection's margin in goals after its line; ±1 for 1X2, and NaN without a score."""
    lead = home_goals - away_goals
    margin = np.full(len(selection), np.nan)
    for code in np.flatnonzero(np.bincount(selection)):
        backed, these = SELECTIONS[code], selection == code
        if backed.market == "1x2":
            outcome = 1 - np.sign(lead)
            won = (outcome == backed.outcomes[0]) | (outcome == backed.outcomes[-1])
            value = 2.0 * won - 1 + 0 * lead
        else:
            first = home_goals + away_goals - line if backed.market == "totals" else lead + line
            value = first if backed.outcomes == (0,) else -first
        np.copyto(margin, value, where=these)
    return margin
