"""What a strategy is shown: a fixture when it is offered, and its result once that is known."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from backtester.market.lookup import Lookup
from backtester.market.markets.handicap import Handicap
from backtester.market.markets.match_result import Odds
from backtester.market.markets.totals import Totals
from backtester.market.selections import STATISTICS


class Link:
    """The last item of a fixture or a result: its private way back to the run that made it.

    It takes no part in comparing them, and a pickle leaves the run behind.
    """

    __slots__ = ("_lookup",)

    def __init__(self, lookup: Lookup | None = None) -> None:
        if lookup:
            self._lookup = lookup

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Link)

    def __hash__(self) -> int:
        return 0

    def __deepcopy__(self, _: object) -> Link:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Link, ()

    def __repr__(self) -> str:
        return "…"


class _Match:
    """What fixtures and results share."""

    __slots__ = ()

    if TYPE_CHECKING:
        id: int
        home: str
        away: str
        date: dt.date
        link: Link

    def prices(
        self,
        source: str | None = None,
        market: str = "1x2",
        line: float | None = None,
        at: str | None = None,
    ) -> Any:
        """A source's quote at the moment of the offer, or None. By default, the run's own source.

        `at` asks for an earlier one: "open", or a time before kick-off like "24h".
        """
        return self.link._lookup.quote(self.id, source, market, line, at, False)

    def fair(
        self,
        source: str | None = None,
        market: str = "1x2",
        line: float | None = None,
        at: str | None = None,
    ) -> Any:
        """Like `prices`, but as margin-free probabilities."""
        return self.link._lookup.quote(self.id, source, market, line, at, True)

    def lines(self, market: str, source: str | None = None) -> tuple[float, ...]:
        """The lines that are quoted in a market, the main one first."""
        return self.link._lookup.lines(self.id, source, market)

    def price(self, selection: str, line: float | None = None, side: str = "back") -> float:
        """The price on offer for any selection; NaN without one."""
        return self.link._lookup.price(self.id, selection, line, side, False)

    def net_price(self, selection: str, line: float | None = None, side: str = "back") -> float:
        """The price after slippage and commission, which is the one to measure an edge against."""
        return self.link._lookup.price(self.id, selection, line, side, True)

    def chance(
        self, selection: str, line: float | None = None, source: str | None = "sharp"
    ) -> float:
        """A selection's margin-free probability: the source's own if it quotes that market and
        line, and otherwise from the grid of scores that its quotes imply. NaN without either.
        """
        return self.link._lookup.chance(self.id, selection, line, source)

    @property
    def totals(self) -> Totals | None:
        quote: Totals | None = self.prices(None, "totals")
        return quote

    @property
    def handicap(self) -> Handicap | None:
        quote: Handicap | None = self.prices(None, "handicap")
        return quote

    @property
    def features(self) -> Mapping[str, Any]:
        """The features that the strategy lists, as they stood when the fixture was offered."""
        return self.link._lookup.features(self.id)

    @property
    def neutral(self) -> bool:
        """Whether it is played on neutral ground."""
        return self.link._lookup.neutral(self.id)

    @property
    def kickoff(self) -> dt.datetime | None:
        return self.link._lookup.kickoff(self.id)

    @property
    def offered(self) -> dt.datetime:
        """The moment of the offer."""
        return self.link._lookup.offered(self.id)

    def __str__(self) -> str:
        return f"{self.home} v {self.away} on {self.date}"


class _FixtureFields(NamedTuple):
    id: int  # the same on the fixture and on its result
    home: str
    away: str
    league: str
    season: str
    date: dt.date
    odds: Odds  # None without a 1X2 quote
    link: Link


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
    link: Link


class Fixture(_Match, _FixtureFields):
    """A match as it is offered."""

    __slots__ = ()


def not_on_a_fixture(name: str | None) -> str:
    """The error for an attribute that a fixture lacks. A `__getattr__` would slow every read."""
    return (
        f'A fixture has no "{name}". Goals, match statistics and later prices are not '
        "known yet when it is offered: they come to on_result. It has home, away, league, "
        "season, date, kickoff, neutral, odds, totals, handicap, price(), net_price(), "
        "prices(), lines(), fair(), chance() and features."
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
        return self.link._lookup.closing(self.id)

    @property
    def extras(self) -> Mapping[str, Any]:
        """The user's extra columns, as far as they are known by now."""
        return self.link._lookup.extras(self.id)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> float: ...


def _statistic(name: str) -> property:
    return property(lambda result: result.link._lookup.statistic(result.id, name))


for _name in STATISTICS:
    setattr(Result, _name, _statistic(_name))
