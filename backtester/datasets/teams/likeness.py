"""How alike two names are, and which known team an unknown name may stand for.

Likeness only ever prompts a suggestion: Leipzig is not RB Leipzig.
"""

from collections.abc import Collection, Iterable
from difflib import SequenceMatcher

import numpy as np

from backtester.datasets.parsing.headings import squash
from backtester.market.arrays import Bools, Ints
from backtester.market.matches import Matches

LEAST_LIKENESS = 0.65
_YEAR = np.timedelta64(365, "D")
_SETTLED_ROUNDS = 5  # after which a season has met all its teams


def likeness(first: str, second: str) -> float:
    first, second = squash(first) or first, squash(second) or second
    # Short forms keep the start of a name: Wolverhampton is Wolves, and not Southampton.
    shortened = first[:3] == second[:3] or first in second or second in first
    return SequenceMatcher(None, first, second).ratio() + 0.4 * shortened


def nearest(name: str, candidates: Iterable[str]) -> str | None:
    score, best = max(((likeness(name, each), each) for each in candidates), default=(0, ""))
    return best if score >= LEAST_LIKENESS else None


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
