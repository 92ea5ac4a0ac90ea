"""Rolling form."""

from __future__ import annotations

from collections import deque

from backtester.features.club_moves import Arrival, Careers, Division
from backtester.features.feature import Feature
from backtester.features.paper import points
from backtester.market.fixtures import Fixture, Result

_Recent = deque[tuple[float, float, float]]
_USUAL = (1.35, 1.3, 1.3)


class Form(Feature):
    """Each side's points, goals scored and goals conceded per match, over its last six.

    Matches that a new club has yet to play count as average ones.
    """

    names = tuple(
        f"form_{what}_{side}"
        for side in ("home", "away")
        for what in ("points", "scored", "conceded")
    )

    def __init__(self, matches: int = 6) -> None:
        self.matches = matches

    def on_start(self) -> None:
        self.careers = Careers(self._enter, self._lead)

    def on_result(self, result: Result) -> None:
        home, away = self.careers.sides(result)
        goals = result.home_goals, result.away_goals
        for recent, (scored, conceded) in ((home, goals), (away, goals[::-1])):
            recent.append((points(scored, conceded), scored, conceded))

    def value(self, fixture: Fixture) -> list[float]:
        return [
            sum(column) / self.matches
            for recent in self.careers.sides(fixture)
            for column in zip(*recent, strict=True)
        ]

    def _enter(self, arrival: Arrival[_Recent]) -> _Recent:
        origin = arrival.origin
        return deque(
            origin.ratings[arrival.club] if origin else [_USUAL] * self.matches, self.matches
        )

    def _lead(self, division: Division[_Recent], club: str) -> float:
        return sum(scored - conceded for _, scored, conceded in division.ratings[club])
