"""What a strategy is shown: a fixture when it is offered, and its result once that is known."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping
from math import nan
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from backtester.errors import BacktestError, unknown
from backtester.market.matches import STATISTICS
from backtester.market.money import double_chance
from backtester.market.quotes import Market
from backtester.market.selections import CODES, SELECTIONS


class Odds(NamedTuple):
    """A price, or a probability, for each of the three outcomes."""

    home: float
    draw: float
    away: float


class Totals(NamedTuple):
    line: float
    over: float
    under: float


class Handicap(NamedTuple):
    line: float  # the home side's, added to its goals
    home: float
    away: float


QUOTE_TYPES: dict[Market, type[tuple[float, ...]]] = {
    "1x2": Odds,
    "totals": Totals,
    "handicap": Handicap,
}


class NotKnownError(BacktestError, AttributeError):
    """A strategy asked for something that the clock has not revealed."""


class Lookup(Protocol):
    """The engine's side of a fixture: values that are fetched only when they are asked for."""

    def quote(self, row: int, source: str | None, market: Market, fair: bool) -> Any: ...
    def closing(self, row: int) -> Odds | None: ...
    def features(self, row: int) -> Mapping[str, float]: ...
    def extras(self, row: int) -> Mapping[str, float]: ...
    def statistic(self, row: int, name: str) -> float: ...
    def kickoff(self, row: int) -> dt.datetime | None: ...
    def offered(self, row: int) -> dt.datetime: ...


class _Match:
    """What fixtures and results share. The engine makes a subclass that has a `_lookup`."""

    __slots__ = ()
    _lookup: ClassVar[Lookup]
    if TYPE_CHECKING:
        id: int
        home: str
        away: str
        date: dt.date

    def prices(self, source: str | None = None, market: Market = "1x2") -> Any:
        """Another source's quote at the moment of the offer, or None."""
        return self._lookup.quote(self.id, source, market, False)

    def fair(self, source: str | None = None, market: Market = "1x2") -> Any:
        """Like `prices`, but as margin-free probabilities."""
        return self._lookup.quote(self.id, source, market, True)

    def price(self, selection: str) -> float:
        """The price of any selection, double chances included; NaN without a quote."""
        if selection not in CODES:
            raise unknown("selection", selection, CODES)
        backed = SELECTIONS[CODES[selection]]
        quote = self.prices(None, backed.market)
        if quote is None:
            return nan
        legs: list[float] = [quote[(backed.market != "1x2") + i] for i in backed.outcomes]
        return legs[0] if len(legs) == 1 else double_chance(*legs)

    @property
    def totals(self) -> Totals | None:
        quote: Totals | None = self.prices(None, "totals")
        return quote

    @property
    def handicap(self) -> Handicap | None:
        quote: Handicap | None = self.prices(None, "handicap")
        return quote

    @property
    def features(self) -> Mapping[str, float]:
        """The features that the strategy lists, as they stood when the fixture was offered."""
        return self._lookup.features(self.id)

    @property
    def kickoff(self) -> dt.datetime | None:
        return self._lookup.kickoff(self.id)

    @property
    def offered(self) -> dt.datetime:
        """The moment of the offer."""
        return self._lookup.offered(self.id)

    def __str__(self) -> str:
        return f"{self.home} v {self.away} on {self.date}"


class _FixtureFields(NamedTuple):
    id: int  # the same on the fixture and on its result
    home: str
    away: str
    league: str
    season: str
    date: dt.date
    odds: Odds  # None on an unpriced fixture, which only `forecast` and `on_result` meet


class _ResultFields(NamedTuple):
    id: int
    home: str
    away: str
    league: str
    season: str
    date: dt.date
    odds: Odds
    home_goals: int
    away_goals: int


class Fixture(_Match, _FixtureFields):
    """A match as it is offered."""

    __slots__ = ()

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise NotKnownError(
                f'A fixture has no "{name}". Goals, match statistics and later prices are not '
                "known yet when it is offered: they come to on_result. It has home, away, league, "
                "season, date, kickoff, odds, totals, handicap, prices(), fair() and features."
            )


class Result(_Match, _ResultFields):
    """A played match: its fixture, the score, and each of STATISTICS (NaN where missing)."""

    __slots__ = ()

    @property
    def outcome(self) -> str:
        lead = self.home_goals - self.away_goals
        return "home" if lead > 0 else "away" if lead < 0 else "draw"

    @property
    def closing(self) -> Odds | None:
        """The closing benchmark's margin-free probabilities."""
        return self._lookup.closing(self.id)

    @property
    def extras(self) -> Mapping[str, float]:
        """The user's extra columns, as far as they are known by now."""
        return self._lookup.extras(self.id)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> float: ...


def _statistic(name: str) -> property:
    return property(lambda result: result._lookup.statistic(result.id, name))


for _name in STATISTICS:
    setattr(Result, _name, _statistic(_name))
