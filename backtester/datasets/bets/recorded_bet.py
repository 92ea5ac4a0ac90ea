"""A bet that somebody wrote down: a row of a list, a pick, or a bet in the journal."""

from __future__ import annotations

import datetime as dt
from math import prod
from typing import Literal, NamedTuple

from backtester.market.selections import DUTCH, MULTIPLE
from backtester.market.wording import in_words

Dated = Literal["match", "placed", "settled"]
MOVES_BY = 3  # days by which a match may move and still be the one that was bet on
# How many days before and after a leg's date its match may be, by what that is the date of.
WINDOWS: dict[Dated, tuple[int, int]] = {
    "match": (MOVES_BY, MOVES_BY),
    "placed": (1, 14),
    "settled": (MOVES_BY, 1),
}
# A bet's states. An assumed bet is a live pick from before picks could be confirmed.
ADVISED, ASSUMED, IMPORTED, STRUCK = "advised", "assumed", "imported", "struck"
DELETED = "deleted"
# Endings that the match does not decide. A stated profit was given by hand, and an unread result
# is a word that we do not know.
CASHED_OUT, VOID, STATED, UNREAD = "cashed out", "void", "stated", "unread"
PENNY = 0.0101  # by which two sums of money may differ through rounding
_MOST_COMMISSION = 0.1


class Leg(NamedTuple):
    """What a bet is on, in names and days. The journal stores these fields in this order."""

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
    def meaning(self) -> tuple[str | None, float | None, str]:
        """Its selection, line and side."""
        return self.selection, self.line, self.side

    @property
    def words(self) -> str:
        words = in_words(str(self.selection), self.line, self.side, self.home, self.away)
        return f"{words}, trade out" if self.close_at else words

    @property
    def risk_odds(self) -> float | None:
        """What a unit at risk returns if the leg wins."""
        return self.odds / (self.odds - 1) if self.odds and self.side == "lay" else self.odds


class RecordedBet(NamedTuple):
    """A multiple has the match of its first leg, and is a back at the product of their prices.

    A dutch is a pick whose legs are placed, and recorded in the journal, as singles.
    """

    legs: tuple[Leg, ...]
    stake: float  # the money at risk: a lay's liability, and nothing for a free bet
    commission: float | None
    bookmaker: str
    state: str
    strategy: str = ""  # the system that it belongs to
    probability: float | None = None  # that the selection happens
    slip_odds: float | None = None  # a dutch's price, or a multiple's where its legs have none
    free_stake: float = 0.0  # the face value of a free bet

    # How it ended, by its own record.
    ending: str = ""
    stated_profit: float | None = None
    before_commission: bool = False  # whether that profit is known to be
    # Whether it only follows from a word like "won". Format 2 of the journal did not keep that.
    implied: bool | None = False

    # What its row says. Dates are ISO text, cut to the precision that the row has.
    placed: str | None = None
    row_date: str | None = None  # under a heading that may mean the match or the bet
    has_stake: bool = True  # if not, its stake is the default
    reference: str = ""  # the bookmaker's id
    event: str = ""  # before any aliases
    market_words: str = ""
    words: str = ""  # the market, selection and line
    place: str | None = None  # file and line

    # A pick, as it was shown.
    advised_odds: float | None = None
    worst_odds: float | None = None  # at which it breaks even after commission
    early: bool = False  # whether results were to come that the backtest would have waited for

    # In the journal.
    id: int = 0
    account: int = 0
    recorded: str = ""

    parts: tuple[RecordedBet, ...] = ()  # of a dutch: a single for each leg

    @property
    def to_place(self) -> tuple[RecordedBet, ...]:
        """The bets that a bookmaker is given."""
        return self.parts or (self,)

    @property
    def date(self) -> dt.date:
        return dt.date.fromisoformat(self.legs[0].date)

    @property
    def time(self) -> dt.time | None:
        """Of kick-off, in the UK."""
        return dt.time.fromisoformat(time) if (time := self.legs[0].time) else None

    @property
    def league(self) -> str | None:
        return self.legs[0].league

    @property
    def home(self) -> str:
        return self.legs[0].home

    @property
    def away(self) -> str:
        return self.legs[0].away

    @property
    def is_multiple(self) -> bool:
        return len(self.legs) > 1 and not self.parts

    @property
    def selection(self) -> str:
        if self.parts:
            return DUTCH
        return MULTIPLE if self.is_multiple else self.legs[0].selection or self.words

    @property
    def line(self) -> float | None:
        return None if self.is_multiple else self.legs[0].line

    @property
    def side(self) -> str:
        return "back" if self.is_multiple else self.legs[0].side

    @property
    def is_lay(self) -> bool:
        return self.side == "lay"

    @property
    def close(self) -> bool:
        """Whether to trade out at kick-off."""
        return bool(self.legs[0].close_at)

    @property
    def odds(self) -> float | None:
        if len(self.legs) == 1:
            return self.legs[0].odds
        return self.slip_odds or prod(leg.risk_odds or 0 for leg in self.legs) or None

    @property
    def min_odds(self) -> float | None:
        return None if self.is_lay else self.worst_odds

    @property
    def max_odds(self) -> float | None:
        return self.worst_odds if self.is_lay else None

    @property
    def liability(self) -> float | None:
        return self.stake if self.is_lay else None

    @property
    def backers_stake(self) -> float | None:
        """Of a lay: the stake that an exchange asks for."""
        return self.stake / (odds - 1) if self.is_lay and (odds := self.odds) else None

    @property
    def is_free(self) -> bool:
        return not self.stake

    @property
    def winnings(self) -> float | None:
        """The profit of a win, before commission."""
        odds = self.odds if len(self.legs) > 1 else self.legs[0].risk_odds
        return odds and (self.stake or self.free_stake) * (odds - 1)

    @property
    def owes_commission(self) -> bool:
        """Whether commission is still to come off the stated profit, or be netted with it."""
        if self.ending or (profit := self.stated_profit) is None:
            return False
        if self.before_commission or profit <= 0:
            return True
        # Half a penny, since a whole one may be the commission on a small bet.
        return any(abs(profit - share * (self.winnings or 0)) < PENNY / 2 for share in (1, 0.5))

    def profit_on_terms_of(self, other: RecordedBet) -> float | None:
        """The stated profit at another price and stake, if it is a plain win or loss, or half."""
        if not (profit := self.stated_profit) or self.ending:
            return profit
        old, new = (self.winnings, other.winnings) if profit > 0 else (self.stake, other.stake)
        if not old or new is None or new == old:
            return profit
        ratios = (abs(profit) / (old * share) for share in (1, 0.5))
        plain = any(1 - _MOST_COMMISSION <= ratio <= 1 + PENNY for ratio in ratios)
        return profit * new / old if plain else profit

    @property
    def file(self) -> str:
        return (self.place or "").rpartition(",")[0]

    @property
    def label(self) -> str:
        """How a message names the bet."""
        return f"bet {self.id}" if self.id else str(self.place)

    @property
    def legs_in_words(self) -> str:
        if self.parts:
            return "; ".join(
                f"{each.stake:,.2f} on {each.selection_in_words} at {each.odds:.2f}"
                + ("" if each.bookmaker == self.bookmaker else f" ({each.bookmaker})")
                for each in self.parts
            )
        prices = (f" at {leg.odds:.2f}" if leg.odds else "" for leg in self.legs)
        pairs = zip(self.legs, prices, strict=True)
        return "; ".join(f"{leg.fixture}: {leg.words}{price}" for leg, price in pairs)

    @property
    def selection_in_words(self) -> str:
        """Of a single."""
        if self.legs[0].selection:
            return self.legs[0].words
        return f"lay {self.words}" if self.is_lay else self.words or "no selection given"

    def __str__(self) -> str:
        stake = f"{self.free_stake:,.2f} free" if self.is_free else f"{self.stake:,.2f}"
        if self.backers_stake is not None:
            stake = f"{self.backers_stake:,.2f} (liability {stake})"
        price = f" at {self.odds:.2f}" if self.odds else ""
        if self.is_multiple:
            return f"{self.date} {stake}{price} on {self.legs_in_words}"
        if self.parts:
            return f"{self.date} {self.legs[0].fixture}: {stake}{price}, as {self.legs_in_words}"
        return f"{self.date} {self.legs[0].fixture}: {stake} on {self.selection_in_words}{price}"
