"""What one leg of a bet is on, in names and days that stand without any matches."""

from typing import Literal, NamedTuple

from backtester.market.wording import in_words

Dated = Literal["match", "placed", "settled"]
MOVES_BY = 3  # days by which a match may move and still be the one that was bet on
# How many days before and after a leg's date its match may be, by what that is the date of.
WINDOWS: dict[Dated, tuple[int, int]] = {
    "match": (MOVES_BY, MOVES_BY),
    "placed": (1, 14),
    "settled": (MOVES_BY, 1),
}
_SLIPPED_POINT, _LONG_SHOT = 5, 20
MISTYPED = (
    "Prices that look like typing errors: {}. Each was counted at the market's price. Correct it."
)


class Leg(NamedTuple):
    """A single has one. The journal stores these fields in this order."""

    date: str
    home: str
    away: str
    selection: str | None  # None for a kind of bet that we do not understand
    line: float | None
    side: str
    odds: float | None
    time: str | None = None  # of kick-off, in the UK
    league: str | None = None
    market: str | None = None  # in which the money is placed, if not the selection's own
    close_at: str | None = None  # the source at whose closing price it is to be traded out
    dated: Dated = "match"

    @property
    def fixture(self) -> str:
        return f"{self.home} v {self.away}" if self.away else self.home

    @property
    def words(self) -> str:
        words = in_words(str(self.selection), self.line, self.side, self.home, self.away)
        return words + ", trade out" * bool(self.close_at)


def liability(backers_stake: float, odds: float) -> float:
    return backers_stake * (odds - 1)


def backers_stake(liability: float, odds: float) -> float:
    return liability / (odds - 1)


def mistyped(odds: float | None, market: float | None) -> bool:
    """Whether a price can only be a slip, like 205 for 2.05. Long shots do differ that much."""
    return bool(odds and market and market <= _LONG_SHOT and odds > _SLIPPED_POINT * market)
