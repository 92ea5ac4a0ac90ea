"""Matches that were moved to another day, and are still listed under the first as well."""

from collections.abc import Callable

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.datasets.merging.match_identity import DAYS_APART
from backtester.datasets.parsing.formats.tables import shown
from backtester.market.arrays import Bools, group_numbers
from backtester.market.matches import Matches

_FEW_REPEATS = 0.15  # of a season's matches; where more pairings repeat, that is its format


def moved_matches(matches: Matches, place: Callable[[int], str]) -> tuple[Bools, list[Fault]]:
    """The earlier of each two rows with the same season, sides, score and 1X2 prices.

    Without prices both rows stay, and are named if all the league's sides meet.
    """
    rows = np.flatnonzero(matches.played)
    names, index = matches.seasons()
    season = matches.league.astype(np.int64) * len(names) + index
    pairing = (season * len(matches.teams) + matches.home) * len(matches.teams) + matches.away
    rows = rows[np.argsort(pairing[rows], kind="stable")]
    again = np.diff(pairing[rows]) == 0
    earlier, later = rows[:-1][again], rows[1:][again]
    sizes = np.bincount(season[rows], minlength=season.max() + 1)
    repeats = np.bincount(season[later], minlength=len(sizes))
    alike = (repeats <= _FEW_REPEATS * sizes)[season[later]]
    alike |= matches.date[later] - matches.date[earlier] <= np.timedelta64(DAYS_APART, "D")
    for goals in (matches.home_goals, matches.away_goals):
        alike &= goals[earlier] == goals[later]
    moved, faults = np.zeros(len(matches), bool), []
    for first, second in zip(earlier[alike].tolist(), later[alike].tolist(), strict=True):
        home, away = (shown(matches.teams[n[first]]) for n in (matches.home, matches.away))
        twice = f"{home} v {away} is there twice, with one score"
        if (agreed := _prices_agree(matches, first, second)) and all(agreed):
            moved[first] = True
            stays = f"The row of {matches.date[second]} stays ({place(second)})."
            detail = f"{twice} and one set of prices. {stays}"
            faults.append(Fault(Kind.LISTED_TWICE, place(first), detail))
        elif not agreed and _is_round_robin(matches, season == season[first]):
            detail = f"{twice}. If it was moved, delete this row or the later ({place(second)})."
            faults.append(Fault(Kind.DOUBLE, place(first), detail))
    return moved, faults


def _is_round_robin(matches: Matches, season: Bools) -> bool:
    """Whether most of a season's pairings have been played, and hardly any twice."""
    teams, sides = len(matches.teams_in(season)), (matches.home[season], matches.away[season])
    pairings = int(group_numbers(*sides).max()) + 1
    return teams >= 4 and pairings > teams * (teams - 1) / 2 and len(sides[0]) - pairings <= 2


def _prices_agree(matches: Matches, first: int, second: int) -> list[bool]:
    """For each source that prices both matches, whether it prices them alike."""
    agreed = []
    for key in matches.quotes:
        if key.market == "1x2":
            quotes = matches.quotes[key]
            ours, theirs = (
                quotes.prices[
                    slice(*quotes.rows.searchsorted(np.array([row, row + 1], quotes.rows.dtype)))
                ]
                for row in (first, second)
            )
            if len(ours) and len(theirs):
                agreed.append(np.array_equal(ours, theirs, equal_nan=True))
    return agreed
