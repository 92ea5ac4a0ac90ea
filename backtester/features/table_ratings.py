"""Ratings that are solved for from all of a season's results so far."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from math import exp
from typing import NamedTuple

import numpy as np

from backtester.features.carried_over import Club, Rating, sides_and_gap
from backtester.features.club_moves import Division
from backtester.market.arrays import Floats
from backtester.market.fixtures import Fixture, Result

_CARRIED_MATCHES = 6  # what the rating that a club brings into a season is worth
_USUAL_GOALS = 1.3


class Meetings(NamedTuple):
    """Totals for each club (the row) against each other club."""

    played: Floats
    scored: Floats
    won: Floats

    @property
    def schedule(self) -> Floats:
        """Massey's matrix: matches played on the diagonal, minus meetings elsewhere."""
        return np.asarray(np.diag(self.played.sum(axis=1)) - self.played)


class _Season:
    """The clubs that have played, with the ratings that they brought."""

    def __init__(self) -> None:
        self.places: dict[str, int] = {}
        self.brought: list[float] = []
        self.totals = np.zeros((len(Meetings._fields), 0, 0))

    def place(self, name: str, club: Club) -> int:
        if name not in self.places:
            self.places[name] = len(self.places)
            self.brought.append(club.values[0])
            self.totals = np.pad(self.totals, ((0, 0), (0, 1), (0, 1)))
        return self.places[name]


class TableRating(Rating):
    """In a league's first season these are the textbook ratings. After that, the rating that a
    club brings counts as a few more matches, so that August's ratings mean something.
    """

    names: tuple[str, ...] = ()

    def solve(self, meetings: Meetings, brought: Floats, worth: float) -> Floats:
        raise NotImplementedError

    def on_start(self) -> None:
        super().on_start()
        self._seasons: dict[Division[Club], _Season] = defaultdict(_Season)
        self._changed: set[Division[Club]] = set()

    def on_result(self, result: Result) -> None:
        division, (host, guest) = self.careers.division(result), self.careers.sides(result)
        season = self._seasons[division]
        home, away = season.place(result.home, host), season.place(result.away, guest)
        lead = result.home_goals - result.away_goals
        season.totals[:, home, away] += 1, result.home_goals, lead > 0
        season.totals[:, away, home] += 1, result.away_goals, lead < 0
        self._changed.add(division)

    def value(self, fixture: Fixture) -> Sequence[float] | None:
        while self._changed:
            season = self._seasons[division := self._changed.pop()]
            worth = _CARRIED_MATCHES if division.before else 0
            solved = self.solve(Meetings(*season.totals), np.array(season.brought), worth)
            for name, rating in zip(season.places, solved.tolist(), strict=True):
                division.ratings[name].values[0] = rating
        return super().value(fixture)


class Massey(TableRating):
    """Massey ratings: the least-squares fit to this season's goal differences."""

    names = sides_and_gap("massey")

    def solve(self, meetings: Meetings, brought: Floats, worth: float) -> Floats:
        lead = (meetings.scored - meetings.scored.T).sum(axis=1)
        if not worth:  # of all the best fits, the smallest is the one that sums to zero
            return np.asarray(np.linalg.lstsq(meetings.schedule, lead, rcond=1e-10)[0])
        matrix = meetings.schedule + worth * np.eye(len(lead))
        return np.asarray(np.linalg.solve(matrix, lead + worth * (brought - brought.mean())))


class Colley(TableRating):
    """Colley ratings, around a half, from this season's wins and defeats and who they came from."""

    names = sides_and_gap("colley")
    start = (0.5,)

    def solve(self, meetings: Meetings, brought: Floats, worth: float) -> Floats:
        net_wins = (meetings.won - meetings.won.T).sum(axis=1)
        matrix = meetings.schedule + (2 + worth) * np.eye(len(brought))
        return np.linalg.solve(matrix, 1 + net_wins / 2 + worth * (brought - brought.mean() + 0.5))


class Mhits(TableRating):
    """mHITS: offence over defence, each weighed by the opponents' other half. The mean is 1.

    A club's value is the logarithm of its rating, which keeps a carried rating positive.
    """

    names = sides_and_gap("mhits")
    epsilon = 0.001  # goals added to every pairing, so that no rating is zero

    def merit(self, values: Sequence[float]) -> float:
        return exp(values[0])

    def solve(self, meetings: Meetings, brought: Floats, worth: float) -> Floats:
        implied = _USUAL_GOALS * np.exp((brought[:, None] - brought) / 2)
        scored = meetings.scored + self.epsilon + implied * worth / len(brought)
        defence = np.ones(len(brought))
        for _ in range(500):
            offence = scored @ (1 / defence)
            last, defence = defence, (1 / offence) @ scored
            if np.abs(defence / last - 1).max() < 1e-10:
                break
        ratings = offence / defence
        return np.asarray(np.log(ratings / ratings.mean()))
