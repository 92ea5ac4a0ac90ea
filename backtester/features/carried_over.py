"""The base class of ratings, which carries a club's numbers across seasons and divisions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from backtester.features.club_moves import Arrival, Careers, Division, Move
from backtester.features.feature import Feature
from backtester.market.fixtures import Fixture

# A rating of something that a league's files have lacked for this many results counts as missing.
STALE_AFTER = 50
_KEPT_ON_MOVING = 0.5


@dataclass(slots=True)
class Club:
    values: list[float]
    played: int = 0  # for the rating to count, if it needs to, from the start of a season


def sides_and_gap(name: str) -> tuple[str, str, str]:
    return f"{name}_home", f"{name}_away", f"{name}_gap"


def _means(clubs: Iterable[Club]) -> list[float]:
    return [fmean(column) for column in zip(*(club.values for club in clubs), strict=True)]


class Rating(Feature):
    """Numbers for each club: `self.careers.sides(match)` gives the two clubs', to read or change.

    A promoted club starts like the weakest quarter of its new division, and a relegated one like
    the strongest. It keeps half of what set it apart from its peers in the division that it left.
    """

    names: tuple[str, ...] = ()
    start: tuple[float, ...] = (0.0,)  # in a league's first season
    kept: float = 1.0  # the share of its distance from the average that a club keeps each summer

    def merit(self, values: Sequence[float]) -> float:
        """One number that puts clubs in order, the strongest last."""
        return sum(values)

    def on_start(self) -> None:
        self.careers = Careers(self._enter, self._lead)

    def value(self, fixture: Fixture) -> Sequence[float] | None:
        home, away = (self.merit(club.values) for club in self.careers.sides(fixture))
        return home, away, home - away

    def _lead(self, division: Division[Club], club: str) -> float:
        average = _means(division.ratings.values())
        return self.merit(division.ratings[club].values) - self.merit(average)

    def _quarter(self, division: Division[Club], strongest: bool) -> list[float]:
        clubs = sorted(division.ratings.values(), key=lambda club: self.merit(club.values))
        size = max(1, len(clubs) // 4)
        return _means(clubs[-size:] if strongest else clubs[:size])

    def _enter(self, arrival: Arrival[Club]) -> Club:
        before, origin = arrival.division.before, arrival.origin
        if before is None:
            return Club(list(self.start))
        if arrival.move in (Move.UP, Move.DOWN):
            base, kept = self._quarter(before, arrival.move is Move.DOWN), _KEPT_ON_MOVING
            peers = self._quarter(origin, arrival.move is Move.UP) if origin else base
        else:
            peers = base = _means(before.ratings.values())
            kept = self.kept
        own = origin.ratings[arrival.club].values if origin else peers
        return Club([b + kept * (o - p) for b, o, p in zip(base, own, peers, strict=True)])
