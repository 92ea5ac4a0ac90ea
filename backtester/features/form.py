"""Rolling form."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from backtester.features.club_moves import ClubMoves
from backtester.features.feature import ColumnFeature
from backtester.features.timeline import Timeline
from backtester.market.arrays import Floats

_USUAL = (1.35, 1.3, 1.3)


class Form(ColumnFeature):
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

    def columns(self, offers: Timeline) -> Sequence[Floats]:
        moves = ClubMoves.of(offers)
        index = moves.index
        goals = np.transpose(offers.matches.tally("goals"))[index.results]
        scored, conceded = goals.ravel(), goals[:, ::-1].ravel()
        each = np.column_stack([3 * (scored > conceded) + (scored == conceded), scored, conceded])
        each = np.vstack([each, _USUAL])
        # The result that a row stands for: its own, or at the start of a spell last season's last.
        brought = index.by_spell.latest(moves.origin, moves.known)
        result = np.append(np.arange(index.first_entry), brought)
        earlier = np.append(result[index.at_result[:, :2].ravel()], -1)
        recent = result[np.array(index.at_offer[:2])]
        totals, left = np.zeros((*recent.shape, len(_USUAL))), self.matches
        while left and recent.max() >= 0:
            totals += each[recent]
            recent, left = earlier[recent], left - 1
        for _ in range(left):
            totals += _USUAL
        return list(np.hstack(list(totals)).T / self.matches)
