"""Quotes: one source's prices for one market, and the rule for trusting them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from backtester.market.arrays import Bools, Floats, Ints

Market = Literal["1x2", "totals", "handicap"]
OUTCOMES: dict[Market, tuple[str, ...]] = {
    "1x2": ("home", "draw", "away"),
    "totals": ("over", "under"),
    "handicap": ("handicap-home", "handicap-away"),
}

# A book outside these bounds is a typing error, which a value strategy would feast on.
LEAST_BOOK, GREATEST_BOOK = 0.90, 1.30
GREATEST_HANDICAP = 6
_ROUNDING = 1e-9


class QuoteKey(NamedTuple):
    source: str  # "avg", "max" or a bookmaker's code, such as "B365"
    market: Market = "1x2"
    closing: bool = False


@dataclass(frozen=True, eq=False)
class Quotes:
    """Usable quotes, kept only for the matches that have one, as most sources are short-lived."""

    rows: Ints  # ascending rows of the matches
    prices: Floats  # a row for each of those, a column for each of the market's OUTCOMES
    lines: Floats | None = None  # the goal line, or the home side's handicap; None for 1X2


def usable(prices: Floats, handicap: Floats | None = None) -> Bools:
    """Which rows of prices make a believable book."""
    with np.errstate(all="ignore"):
        book = (1 / prices).sum(axis=1)
        good = np.asarray((np.isfinite(prices) & (prices > 1)).all(axis=1))
        good &= (book >= LEAST_BOOK - _ROUNDING) & (book <= GREATEST_BOOK + _ROUNDING)
        if handicap is not None:
            good &= (handicap % 0.25 == 0) & (np.abs(handicap) <= GREATEST_HANDICAP)
    return good
