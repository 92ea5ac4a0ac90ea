"""The best rules at the end of a period, with near copies shown once."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from backtester.market.arrays import Array, Floats, Ints
from backtester.strategies.rules.names import for_home_side
from backtester.strategies.rules.sides import side_words
from backtester.studies.discover.scoring import RuleSearch

# Two rules are near copies if this share of the smaller one's bets are the other's too.
NEAR_COPY = 0.6
_CANDIDATES = 3000


class Candidate(NamedTuple):
    rule: str
    score: float


def _count(packed: Array) -> int:
    return int(np.bitwise_count(packed).sum())


class Shortlist:
    def __init__(
        self,
        search: RuleSearch,
        bets: Sequence[str],
        scores: Floats,
        winners: Ints,
        extras: Collection[str],
    ) -> None:
        """`scores` and `winners` are those of `RuleSearch.real`. `extras` names columns."""
        self._extras = extras
        self._search, self._bets, self._scores, self._winners = search, bets, scores, winners
        self.first_period = int(search.period.min())  # that has any result to go by
        axes = search.space.axes
        self._ready = np.array([axis.ready for axis in axes])[search.space.triples].max(axis=1)
        self._holds = cache(lambda axis, alternative: np.packbits(axes[axis].holds(alternative)))

    def best(self, period: int, top: int) -> list[Candidate]:
        search, space = self._search, self._search.space
        scores = np.where(self._ready[:, None] <= period, self._scores[period], -np.inf)
        placed = [np.packbits((g.placed > 0) & (search.period <= period)) for g in search.gains]
        found: list[Candidate] = []
        taken: list[list[tuple[Array, int]]] = [[] for _ in placed]
        for place in np.argsort(-scores, axis=None, kind="stable")[:_CANDIDATES].tolist():
            triple, bet = divmod(place, len(placed))
            if len(found) == top or scores[triple, bet] == -np.inf:
                break
            conditions = space.alternatives(triple, int(self._winners[period, triple, bet]))
            bets = reduce(np.bitwise_and, (self._holds(*c) for c in conditions), placed[bet])
            size = _count(bets)
            if all(_count(bets & old) < NEAR_COPY * min(size, n) for old, n in taken[bet]):
                taken[bet].append((bets, size))
                text = " and ".join(space.axes[axis].texts[n] for axis, n in conditions)
                if not side_words(self._bets[bet]):
                    text = for_home_side(text, self._extras)
                rule = f"{self._bets[bet]} if {text}" if text else self._bets[bet]
                found.append(Candidate(rule, float(scores[triple, bet])))
        return found
