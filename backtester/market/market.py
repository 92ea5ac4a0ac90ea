"""What a market is. Each module of `markets` defines one or two markets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from backtester.market.arrays import Array, Bools, Floats
from backtester.market.tallies import GOALS, Tally

# From the home side's count, the away side's and the line: by how much an outcome won, or whether.
WinningMargin = Callable[[Any, Any, Any], Any]
_ROUNDING = 1e-9
LOWEST, HIGHEST = 1.01, 1000.0  # the ends of an exchange's ladder
_SURE_BOOK = 1.15


class Lines(NamedTuple):
    """A market's lines are the multiples of a quarter from `least` to `greatest`."""

    least: float
    greatest: float
    usual: float | None = None  # the main line is the nearest to this, or else the most even
    # Other headings than MARKET_line and closing_MARKET_line for a column of them.
    headings: tuple[str, ...] = ()
    closing_headings: tuple[str, ...] = ()
    one_market: bool = False  # whether an exchange nets winnings across the lines

    def hold(self, lines: Any) -> Any:
        return (lines % 0.25 == 0) & (lines >= self.least) & (lines <= self.greatest)


@dataclass(frozen=True, eq=False, repr=False)
class Market:
    name: str
    margins: Mapping[str, WinningMargin]  # for each outcome, under the name of its selection
    tally: Tally = GOALS
    lines: Lines | None = None
    # Inverse prices that sum to more or less are a typing error, which value bets would feast on.
    book: tuple[float, float] = (0.90, 1.30)
    winners: int = 1  # how many of its outcomes win at once
    whole: bool = False  # whether a quote needs a price for every outcome
    shown_as: type[tuple[float, ...]] | None = None  # a quote's form on a fixture, if not a dict
    worded: str = "{}"  # how a bettor says a bet, round its outcome and line
    place: int = 100  # in lists of markets
    # A column of prices is headed by a selection's name. For each word of those names, or several,
    # this gives others that mean the same; those under "" only repeat which market it is.
    spellings: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _ = self.tally.given_goals  # a tally without a model fails here, and not in a run

    def __repr__(self) -> str:
        return f"<market {self.name}>"

    @cached_property
    def outcomes(self) -> tuple[str, ...]:
        return tuple(self.margins)

    def share(self, outcome: int, home: Array, away: Array, line: Floats | float) -> Floats:
        """The share of a stake that wins (positive) or loses (negative), given the two counts.

        A quarter line splits the stake over two lines, so a quarter of a goal decides half of it.
        """
        margin = np.asarray(self.margins[self.outcomes[outcome]](home, away, line))
        return np.where(margin, 1.0, -1.0) if margin.dtype == bool else np.clip(2.0 * margin, -1, 1)

    def placeholders(self, prices: Floats) -> Bools:
        """Which prices only stand for no offer: an exchange's lowest and highest, unless the
        rest of a whole book bears them out.
        """
        with np.errstate(divide="ignore"):
            book = (1 / prices).sum(axis=-1, keepdims=True) / self.winners
        return np.asarray(((prices == LOWEST) | (prices == HIGHEST)) & ~(book <= _SURE_BOOK))

    def usable(
        self, prices: Floats, lines: Floats | None = None, lay: Floats | None = None
    ) -> Bools:
        """Which quotes are believable. The last axis is the outcomes, and NaN is no price."""
        with np.errstate(all="ignore"):
            book = (1 / prices).sum(axis=-1) / self.winners
            good = (book >= self.book[0] - _ROUNDING) & (book <= self.book[1] + _ROUNDING)
            if not self.whole:
                some = ~np.isnan(prices if lay is None else np.fmin(prices, lay)).all(axis=-1)
                so_far = np.nansum(1 / prices, axis=-1) / self.winners
                good |= np.isnan(book) & some & (so_far <= self.book[1] + _ROUNDING)
            good &= ~((prices <= 1) | np.isinf(prices)).any(axis=-1)
            if lay is not None:
                good &= ~((lay < prices) | (lay <= 1) | np.isinf(lay)).any(axis=-1)
            if self.lines:
                good &= self.lines.hold(lines)
        return np.asarray(good)
