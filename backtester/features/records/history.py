"""Each side's earlier matches, as far as their results are known at each offer."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from backtester.features.club_moves import ClubMoves
from backtester.features.result_index import Results
from backtester.market.arrays import Array, Floats, Ints
from backtester.market.offers import Offers

EVERY = 2**31 - 1  # as a number of matches
OVERALL, VENUE, MEETINGS = SCOPES = ("", "venue_", "h2h_")  # as they begin a feature's name
ANY_LEAGUE = "any league"  # all the matches of a club of that name
_NEUTRAL, _VENUES = 2, 3  # after home and away


@dataclass(frozen=True, eq=False)
class FormHistory:
    """An entry is one side of one result: the first result's host, then its guest, and so on."""

    latest: Ints  # for each match and each of its sides, the last entry known at the offer, or −1
    earlier: Ints  # for each entry, the same side's previous entry, or −1

    @classmethod
    def of(cls, offers: Offers, scope: str, this_season: bool = False) -> FormHistory:
        return offers.cached(
            (cls, scope, this_season), partial(_traced, offers, scope, this_season)
        )

    def total(self, values: Array, matches: int = EVERY) -> Floats:
        """The sum of the entries' values over each side's last so many matches.

        Each step doubles the length of the stretches that have been added up.
        """
        total, at = np.zeros(self.latest.shape), self.latest
        stretch, before = np.append(values, 0.0), np.append(self.earlier, -1)
        while at.max() >= 0:
            matches, odd = divmod(matches, 2)
            if odd:
                total, at = total + stretch[at], before[at]
            if not matches:
                break
            stretch, before = stretch + stretch[before], before[before]
        return total

    def played(self, matches: int = EVERY) -> Floats:
        return self.total(np.ones(len(self.earlier)), matches)

    def run(self, happened: Array) -> Floats:
        """In how many matches in a row something has happened; missing before the first."""
        unbroken = FormHistory(self.latest, np.where(happened, self.earlier, -1))
        return np.where(self.latest < 0, np.nan, unbroken.total(happened))

    def last(self, values: Array) -> Floats:
        return np.append(values, np.nan)[self.latest]


def _traced(offers: Offers, scope: str, this_season: bool) -> FormHistory:
    moves, matches = ClubMoves.of(offers), offers.matches
    index = moves.index
    owner: Ints = index.spell.astype(np.int64) * _VENUES
    if scope == VENUE:
        owner += np.where(matches.neutral[:, None], _NEUTRAL, [0, 1])
    elif scope == MEETINGS:
        owner = index.team.astype(np.int64) * len(matches.teams) + index.team[:, ::-1]
    elif scope == ANY_LEAGUE:
        owner = index.team
    results = Results(owner[index.results])
    latest = results.latest(owner.ravel(), index.known.repeat(2)).reshape(-1, 2)
    earlier = results.previous()
    if scope in (MEETINGS, ANY_LEAGUE) or this_season:
        return FormHistory(latest, earlier)
    # A club brings its last season with it, wherever that was played.
    origins = (moves.origin[:, None] * _VENUES + np.arange(_VENUES)).ravel()
    brought = results.latest(origins, moves.known.repeat(_VENUES))
    brought = np.where(origins < 0, -1, brought)[owner]
    return FormHistory(
        np.where(latest < 0, brought, latest),
        np.where(earlier < 0, brought[index.results].ravel(), earlier),
    )
