"""Teams in coming fixtures that history does not know, and who they may be."""

from collections.abc import Collection

import numpy as np

from backtester.datasets.teams.likeness import nearest
from backtester.market.arrays import Bools, Ints
from backtester.market.matches import Matches

_YEAR = np.timedelta64(365, "D")
_SETTLED_ROUNDS = 5  # after which a season has met all its teams


def unknown_teams(
    matches: Matches, coming: Bools, among: Collection[str] | None = None
) -> dict[str, str | None]:
    """Each team of the coming fixtures that has no results, and the likeliest team that has.

    Once a season is under way, a name that history last saw over a year ago counts too: it is an
    old spelling, or another club. `among` limits the search to some names.
    """
    found: dict[str, str | None] = {}
    played, ever = matches.played, matches.teams_in(matches.played)
    for league in np.unique(matches.league[coming]):
        own = matches.league == league
        first = np.flatnonzero(own & coming)[0]
        lately = played & (matches.kickoff > matches.kickoff[own & played].max() - _YEAR)
        season = own & played & (matches.season == matches.season[first])
        under_way = 2 * season.sum() >= _SETTLED_ROUNDS * max(len(matches.teams_in(season)), 1)
        known, playing = (
            matches.teams_in(lately) if under_way else ever,
            matches.teams_in(own & coming),
        )
        # A team that has a fixture of its own is less likely to be the one that is meant.
        idle = matches.teams_in(own & lately) - playing
        for name in sorted((playing if among is None else playing & {*among}) - known):
            found[name] = nearest(name, idle) or nearest(name, matches.teams_in(lately))
    return found


def involving(matches: Matches, names: Collection[str]) -> Bools:
    numbers: Ints = np.flatnonzero([team in names for team in matches.teams])
    return np.isin(matches.home, numbers) | np.isin(matches.away, numbers)
