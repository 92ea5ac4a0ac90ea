"""Matches that were moved to another day, and are still listed under the first as well."""

from collections.abc import Callable

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.datasets.parsing.formats.tables import shown
from backtester.market.arrays import Bools
from backtester.market.matches import Matches

_FEW_REPEATS = 0.15  # of a season's matches; where more pairings repeat, that is its format


def moved_matches(matches: Matches, place: Callable[[int], str]) -> tuple[Bools, list[Fault]]:
    """The earlier of each two rows with the same season, sides, score and 1X2 prices."""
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
    for goals in (matches.home_goals, matches.away_goals):
        alike &= goals[earlier] == goals[later]
    moved, faults = np.zeros(len(matches), bool), []
    for first, second in zip(earlier[alike].tolist(), later[alike].tolist(), strict=True):
        if _same_prices(matches, first, second):
            moved[first] = True
            home, away = (shown(matches.teams[n[first]]) for n in (matches.home, matches.away))
            detail = (
                f"{home} v {away} is there twice, with one score and one set of prices. "
                f"The row of {matches.date[second]} stays ({place(second)})."
            )
            faults.append(Fault(Kind.LISTED_TWICE, place(first), detail))
    return moved, faults


def _same_prices(matches: Matches, first: int, second: int) -> bool:
    """Whether some source prices both, and none prices them differently."""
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
    return bool(agreed) and all(agreed)
