"""Ratings that are solved for from all of a season's results so far."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from backtester.features.club_moves import ClubMoves, Move
from backtester.features.rated.club_rating import CarriedOver, sides_and_gap
from backtester.market.arrays import Floats, Ints, groups
from backtester.market.offers import Offers

_CARRIED_MATCHES = 6  # what the rating that a club brings into a season is worth
_USUAL_GOALS = 1.3
_CELLS_AT_ONCE = 1 << 18


class PairTotals(NamedTuple):
    """At each of some moments, totals for each club (the row) against each other club."""

    played: Floats
    scored: Floats
    won: Floats

    def schedule(self, more: float) -> Floats:
        """Massey's matrix: matches played plus `more` on the diagonal, less the meetings."""
        diagonal = self.played.sum(axis=2, keepdims=True) + more
        return np.asarray(diagonal * np.eye(self.played.shape[1]) - self.played)


def _net(totals: Floats) -> Floats:
    return np.asarray(totals.sum(axis=2) - totals.sum(axis=1))


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray((matrices @ vectors[..., None])[..., 0])


def _solved(matrices: Floats, vectors: Floats) -> Floats:
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]


def _meetings(sides: Ints, goals: Floats, counts: Ints) -> Iterator[tuple[Ints, PairTotals]]:
    """The totals after so many of a season's results, in batches, each with its places in `counts`.

    Clubs are numbered as they first play, and only those that have played are in the totals.
    """
    sizes = np.maximum.accumulate(sides.max(axis=1))[counts - 1] + 1
    amounts = np.array([np.ones_like(goals), goals, goals > goals[:, ::-1]])
    for same in groups(sizes):
        size = sizes[same[0]]
        for batch in np.array_split(
            same, min(len(same), 1 + len(same) * size**2 // _CELLS_AT_ONCE)
        ):
            played = sides[: counts[batch[-1]]]
            moment = counts[batch].searchsorted(np.arange(len(played)), "right")
            cells = ((moment[:, None] * size + played) * size + played[:, ::-1]).ravel()
            totals = (
                np.bincount(cells, amount[: len(played)].ravel(), len(batch) * size**2)
                for amount in amounts
            )
            yield batch, PairTotals._make(t.reshape(-1, size, size).cumsum(axis=0) for t in totals)


class TableRating(CarriedOver):
    """In a league's first season these are the textbook ratings. After that, the rating that a
    club brings counts as a few more matches, so that August's ratings mean something.
    """

    def solve(self, meetings: PairTotals, brought: Floats, worth: float) -> Floats:
        """The clubs' ratings at each moment."""
        raise NotImplementedError

    def columns(self, offers: Offers) -> Sequence[Floats]:
        moves = ClubMoves.of(offers)
        index = moves.index
        clubs = np.zeros((index.first_entry + len(moves.move), 1))
        brought = clubs[index.first_entry :, 0]
        for arrivals in moves.arrivals:
            finals = np.split(arrivals.members, arrivals.sizes.cumsum())
            for last, rows in zip(arrivals.last_results.tolist(), finals, strict=False):
                spells = moves.played_by(last)
                clubs[rows, 0] = self._after(moves, brought, spells, np.full(len(spells), last))
            brought[arrivals.spell] = self.carried(arrivals, clubs)[:, 0]
        ratings, last_known = (
            brought[index.spell],
            index.by_division.latest(index.division, index.known),
        )
        for rows in groups(index.division):
            if len(rows := rows[last_known[rows] >= 0]):
                found = self._after(
                    moves, brought, index.spell[rows].ravel(), last_known[rows].repeat(2)
                )
                ratings[rows] = found.reshape(-1, 2)
        home, away = (self.merit(side[:, None]) for side in ratings.T)
        return home, away, home - away

    def _after(self, moves: ClubMoves, brought: Floats, spells: Ints, last: Ints) -> Floats:
        """The ratings of some spells of one division, each just after one of its results."""
        index = moves.index
        span = index.by_division.span(moves.division[spells[0]], last.max() + 1)
        numbers = index.by_division.order[slice(*span)]
        rows = index.results[numbers]
        members, first, sides = np.unique(index.spell[rows], return_index=True, return_inverse=True)
        place = first.argsort().argsort()  # in the order in which they first played
        goals = np.column_stack([each[rows] for each in index.matches.tally("goals")])
        counts, moment = np.unique(numbers.searchsorted(last) + 1, return_inverse=True)
        worth = 0 if moves.move[members[0]] == Move.FOUNDER else _CARRIED_MATCHES
        starts = brought[members[first.argsort()]]
        solved = np.tile(starts, (len(counts), 1))
        for batch, meetings in _meetings(place[sides.reshape(-1, 2)], goals, counts):
            size = meetings.played.shape[1]
            solved[batch, :size] = self.solve(meetings, starts[:size], worth)
        member = np.minimum(members.searchsorted(spells), len(members) - 1)
        return np.where(members[member] == spells, solved[moment, place[member]], brought[spells])


class Massey(TableRating):
    """Massey ratings: the least-squares fit to this season's goal differences."""

    names = sides_and_gap("massey")

    def solve(self, meetings: PairTotals, brought: Floats, worth: float) -> Floats:
        matrix, lead = meetings.schedule(worth), _net(meetings.scored)
        if not worth:  # of all the best fits, the smallest is the one that sums to zero
            return _times(np.linalg.pinv(matrix, 1e-10, hermitian=True), lead)
        return _solved(matrix, lead + worth * (brought - brought.mean()))


class Colley(TableRating):
    """Colley ratings, around a half, from this season's wins and defeats and who they came from."""

    names = sides_and_gap("colley")
    start = (0.5,)

    def solve(self, meetings: PairTotals, brought: Floats, worth: float) -> Floats:
        record = 1 + _net(meetings.won) / 2 + worth * (brought - brought.mean() + 0.5)
        return _solved(meetings.schedule(2 + worth), record)


class Mhits(TableRating):
    """mHITS: offence over defence, each weighed by the opponents' other half. The mean is 1.

    A club's value is the logarithm of its rating, which keeps a carried rating positive.
    """

    names = sides_and_gap("mhits")
    epsilon = 0.001  # goals added to every pairing, so that no rating is zero

    def merit(self, clubs: Floats) -> Floats:
        return np.exp(clubs[:, 0])

    def solve(self, meetings: PairTotals, brought: Floats, worth: float) -> Floats:
        implied = _USUAL_GOALS * np.exp((brought[:, None] - brought) / 2)
        scored = meetings.scored + self.epsilon + implied * worth / len(brought)
        offence, defence = np.ones((2, *scored.shape[:2]))
        moving = np.arange(len(scored))
        for _ in range(500):
            last, goals = defence[moving], scored[moving]
            offence[moving] = _times(goals, 1 / last)
            defence[moving] = _times(goals.transpose(0, 2, 1), 1 / offence[moving])
            if not len(moving := moving[np.abs(defence[moving] / last - 1).max(axis=1) >= 1e-10]):
                break
        ratings = offence / defence
        return np.asarray(np.log(ratings / ratings.mean(axis=1, keepdims=True)))
