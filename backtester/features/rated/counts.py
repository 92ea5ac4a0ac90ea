"""Ratings of attack and defence in goals, shots and corners, after Wheatcroft."""

from __future__ import annotations

from collections.abc import Sequence
from math import isnan
from typing import Any

import numpy as np

from backtester.features.rated.club_rating import (
    STALE_AFTER,
    ClubRating,
    Rows,
    at_home,
    sides_and_gap,
)
from backtester.learning.loops import loop
from backtester.market.arrays import Floats, Ints
from backtester.market.offers import Offers

_LEAGUE_MEMORY = 300.0  # matches
_ATTACK, _DEFENCE = 0, 1
# What a side usually gets, what a home side gets on top and an away side goes without, the results
# that went into each, and the results since the last one with a count.
_USUAL, _EDGE, _COUNTED, _COUNTED_AT_HOME, _LACKING = range(5)


@loop(40_000)
def _learn(
    start: int, stop: int, rows: Ints, evidence: Floats, rate: Any, clubs: Floats, leagues: Floats
) -> None:
    for n in range(start, stop):
        host, guest, league = rows[n, 0], rows[n, 1], rows[n, 2]
        home, away, at_home = evidence[n, 0], evidence[n, 1], evidence[n, 2]
        usual, edge = leagues[league, _USUAL], leagues[league, _EDGE]
        counted, counted_at_home = leagues[league, _COUNTED], leagues[league, _COUNTED_AT_HOME]
        lacking, by_home, by_away = leagues[league, _LACKING] + 1, 0.0, 0.0
        if not isnan(home + away):
            if counted:
                by_home = home - usual - edge * at_home - clubs[host, _ATTACK]
                by_away = away - usual + edge * at_home - clubs[guest, _ATTACK]
                by_home = rate * (by_home + clubs[guest, _DEFENCE])
                by_away = rate * (by_away + clubs[host, _DEFENCE])
            counted, lacking = min(counted + 1, _LEAGUE_MEMORY), 0.0
            usual += ((home + away) / 2 - usual) / counted
            if at_home:
                counted_at_home = min(counted_at_home + 1, _LEAGUE_MEMORY)
                edge += ((home - away) / 2 - edge) / counted_at_home
        clubs[2 * n, _ATTACK] = clubs[host, _ATTACK] + by_home
        clubs[2 * n, _DEFENCE] = clubs[host, _DEFENCE] - by_away
        clubs[2 * n + 1, _ATTACK] = clubs[guest, _ATTACK] + by_away
        clubs[2 * n + 1, _DEFENCE] = clubs[guest, _DEFENCE] - by_home
        leagues[n, _USUAL], leagues[n, _EDGE], leagues[n, _LACKING] = usual, edge, lacking
        leagues[n, _COUNTED], leagues[n, _COUNTED_AT_HOME] = counted, counted_at_home


class CountRating(ClubRating):
    """A side is expected to get the league's usual count, plus its attack, minus the other side's
    defence. Both then move by a share of the error. Missing where the league has no such counts.
    """

    names: tuple[str, ...] = ()
    learn = _learn
    start = (0.0, 0.0)
    league_start = (0.0, 0.0, 0.0, 0.0, STALE_AFTER)
    kept = 0.85
    statistic: str
    rate = 0.05

    def __init_subclass__(cls) -> None:
        cls.names = (*sides_and_gap(f"rated_{cls.statistic}"), f"rated_{cls.statistic}_total")

    @property
    def settings(self) -> float:
        return float(self.rate)

    def evidence(self, offers: Offers) -> Sequence[Floats]:
        return *offers.matches.tally(self.statistic), at_home(offers)

    def read(self, host: Rows, guest: Rows, league: Rows, at_home: Floats) -> Sequence[Floats]:
        usual = np.where(league[_LACKING] < STALE_AFTER, league[_USUAL], np.nan)
        edge = league[_EDGE] * at_home
        home = np.maximum(usual + edge + host[_ATTACK] - guest[_DEFENCE], 0)
        away = np.maximum(usual - edge + guest[_ATTACK] - host[_DEFENCE], 0)
        return home, away, home - away, home + away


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
