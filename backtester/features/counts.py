"""Ratings of attack and defence in goals, shots and corners, after Wheatcroft."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan

from backtester.features.carried_over import STALE_AFTER, Rating, sides_and_gap
from backtester.market.fixtures import Fixture, Result

_LEAGUE_MEMORY = 300  # matches


@dataclass(slots=True)
class _League:
    """What a home side and an away side usually get."""

    home: float = 0.0
    away: float = 0.0
    counted: int = 0
    lacking: int = 0  # results since the last one with a count


class CountRating(Rating):
    """A side is expected to get the league's usual count, plus its attack, minus the other side's
    defence. Both then move by a share of the error. Missing where the league has no such counts.
    """

    names: tuple[str, ...] = ()
    start = (0.0, 0.0)  # attack, defence
    kept = 0.85
    statistic: str
    rate = 0.05

    def __init_subclass__(cls) -> None:
        cls.names = (*sides_and_gap(f"rated_{cls.statistic}"), f"rated_{cls.statistic}_total")

    def on_start(self) -> None:
        super().on_start()
        self._leagues: dict[str, _League] = {}
        self._columns = f"home_{self.statistic}", f"away_{self.statistic}"

    def value(self, fixture: Fixture) -> Sequence[float] | None:
        host, guest = self.careers.sides(fixture)
        league = self._leagues.get(fixture.league)
        if league is None or league.lacking >= STALE_AFTER:
            return None
        home = max(league.home + host.values[0] - guest.values[1], 0)
        away = max(league.away + guest.values[0] - host.values[1], 0)
        return home, away, home - away, home + away

    def on_result(self, result: Result) -> None:
        home, away = getattr(result, self._columns[0]), getattr(result, self._columns[1])
        if isnan(home + away):
            if result.league in self._leagues:
                self._leagues[result.league].lacking += 1
            return
        league = self._leagues.get(result.league) or _League(home, away)
        self._leagues[result.league] = league
        host, guest = self.careers.sides(result)
        for error, attack, defence in (
            (home - league.home, host.values, guest.values),
            (away - league.away, guest.values, host.values),
        ):
            change = self.rate * (error - attack[0] + defence[1])
            attack[0] += change
            defence[1] -= change
        league.counted, league.lacking = min(league.counted + 1, _LEAGUE_MEMORY), 0
        league.home += (home - league.home) / league.counted
        league.away += (away - league.away) / league.counted


class RatedGoals(CountRating):
    """The goals that each side should score, by ratings of attack and defence."""

    statistic = "goals"
    rate = 0.025


class RatedShots(CountRating):
    """The shots that each side should have, by ratings of attack and defence."""

    statistic = "shots"


class RatedShotsOnTarget(CountRating):
    """The shots on target that each side should have, by ratings of attack and defence."""

    statistic = "shots_on_target"
    rate = 0.04


class RatedCorners(CountRating):
    """The corners that each side should win, by ratings of attack and defence."""

    statistic = "corners"
    rate = 0.03
