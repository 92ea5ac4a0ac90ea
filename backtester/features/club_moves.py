"""Following clubs from season to season, and between the divisions of their country."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Generic, TypeVar

from backtester.datasets.football_data.names import EXTRA_LEAGUES
from backtester.market.fixtures import Fixture, Result
from backtester.market.leagues import STANDINGS, Standing

R = TypeVar("R")
_STANDINGS = STANDINGS | {code: Standing(country, 1) for code, country in EXTRA_LEAGUES.items()}


class Move(Enum):
    """How a club came to be in a division."""

    FOUNDER = auto()  # it is the league's first season in the data
    STAYED = auto()
    UP = auto()
    DOWN = auto()
    UNKNOWN = auto()  # it is new, and nothing tells whether from above or from below


@dataclass(eq=False)
class Division(Generic[R]):
    """One season of one league."""

    league: str
    year: int
    before: Division[R] | None = field(repr=False)
    ratings: dict[str, R] = field(default_factory=dict)


@dataclass(frozen=True)
class Arrival(Generic[R]):
    """A club at its first fixture of a season."""

    club: str
    division: Division[R]
    move: Move
    origin: Division[R] | None  # where it played last season, if that is in the data


class Careers(Generic[R]):
    """A rating for each club in each season, which `enter` makes as the club arrives.

    Ratings are only ever copied from one division to the next, never shared, so two clubs of one
    name stay apart. `lead` says how far a club stood above the average of a division.
    """

    def __init__(
        self, enter: Callable[[Arrival[R]], R], lead: Callable[[Division[R], str], float]
    ) -> None:
        self._enter, self._lead = enter, lead
        self._divisions: dict[tuple[str, str], Division[R]] = {}
        self._latest: dict[str, Division[R]] = {}
        self._spells: dict[str, dict[str, Division[R]]] = defaultdict(dict)  # by club and league
        self._seen: set[Standing | None] = set()

    def division(self, match: Fixture | Result) -> Division[R]:
        key = match.league, match.season
        if (division := self._divisions.get(key)) is None:
            division = Division(match.league, int(match.season[:4]), self._latest.get(match.league))
            self._divisions[key] = self._latest[match.league] = division
            self._seen.add(_STANDINGS.get(match.league))
        return division

    def sides(self, match: Fixture | Result) -> tuple[R, R]:
        """The ratings of the home side and the away side."""
        division = self.division(match)
        ratings = division.ratings
        if match.home not in ratings or match.away not in ratings:
            for club in (match.home, match.away):
                if club not in ratings:
                    ratings[club] = self._enter(self._arrival(club, division))
                    self._spells[club][division.league] = division
        return ratings[match.home], ratings[match.away]

    def _arrival(self, club: str, division: Division[R]) -> Arrival[R]:
        if division.before is None:
            return Arrival(club, division, Move.FOUNDER, None)
        if club in division.before.ratings:
            return Arrival(club, division, Move.STAYED, division.before)
        here = _STANDINGS.get(division.league)
        for origin in self._spells[club].values():
            there = _STANDINGS.get(origin.league)
            if origin.year != division.year - 1 or (here and there and here[0] != there[0]):
                continue
            # Where the leagues' names give no tiers: it is the strong who go up.
            rose = there.tier > here.tier if here and there else self._lead(origin, club) > 0
            return Arrival(club, division, Move.UP if rose else Move.DOWN, origin)
        return Arrival(club, division, self._from_outside(club, division.league), None)

    def _from_outside(self, club: str, league: str) -> Move:
        """A club that played last season in no loaded division came from one that is not loaded."""
        if here := _STANDINGS.get(league):
            if here.tier == 1 or (here.country, here.tier - 1) in self._seen:
                return Move.UP
            if (here.country, here.tier + 1) in self._seen:
                return Move.DOWN
        if left := self._spells[club].get(league):  # it comes back the way that it went
            return Move.DOWN if self._lead(left, club) > 0 else Move.UP
        return Move.UNKNOWN
