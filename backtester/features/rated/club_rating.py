"""The base class of ratings, which carries a club's numbers across seasons and divisions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from backtester.features.club_moves import Arrivals, ClubMoves, Move
from backtester.features.feature import ColumnFeature
from backtester.learning.loops import Loop
from backtester.market.arrays import Floats, Ints, gather
from backtester.market.offers import Offers

# A rating of something that a league's files have lacked for this many results counts as missing.
STALE_AFTER = 50
_KEPT_ON_MOVING = 0.5
_BLOCK = 4096  # matches at a time, whose rows fit the processor's cache
Rows = Floats  # one row of a table for each match, transposed so that an index picks a column


def sides_and_gap(name: str) -> tuple[str, str, str]:
    return f"{name}_home", f"{name}_away", f"{name}_gap"


def at_home(offers: Offers) -> Floats:
    """For each match, 1 if the home side has the advantage of its ground, and otherwise 0."""
    return 1.0 - offers.matches.neutral


def lead(offers: Offers, tally: str = "goals") -> Floats:
    return np.subtract(*offers.matches.tally(tally))


def _at_results(columns: Sequence[Floats], results: Ints) -> Floats:
    table = np.empty((len(results), len(columns)))
    for place, column in enumerate(columns):
        table[:, place] = column[results]
    return table


class CarriedOver(ColumnFeature):
    """Numbers that a club takes with it from one season to the next."""

    names: tuple[str, ...] = ()
    start: tuple[float, ...] = (0.0,)  # in a league's first season
    kept: float = 1.0  # the share of its distance from the average that a club keeps each summer

    def merit(self, clubs: Floats) -> Floats:
        """A sort key for the clubs, which is highest for the strongest."""
        return np.asarray(clubs.sum(axis=1))

    def carried(self, arrivals: Arrivals, clubs: Floats) -> Floats:
        """The numbers that clubs begin a season with.

        A promoted club starts like the weakest quarter of its new division, and a relegated one
        like the strongest. A club that moves keeps half of its distance from its former peers.
        """
        members, move = clubs[arrivals.members], arrivals.move[:, None]
        merit, average = self.merit(members), arrivals.averages(members)
        weakest = arrivals.weakest_quarter(members, merit)
        strongest = arrivals.weakest_quarter(members, -merit)

        def typical(table: Ints, if_up: Floats, if_down: Floats) -> Floats:
            up, down, usual = (gather(each, table) for each in (if_up, if_down, average))
            return np.where(move == Move.UP, up, np.where(move == Move.DOWN, down, usual))

        apart = clubs[arrivals.origin] - typical(arrivals.left, strongest, weakest)
        kept = np.where(move == Move.STAYED, self.kept, _KEPT_ON_MOVING)
        carried = typical(arrivals.joined, weakest, strongest) + kept * np.nan_to_num(apart)
        return np.where(move == Move.FOUNDER, self.start, carried)


class ClubRating(CarriedOver):
    """Numbers for each club and each league, in the two tables that `ResultIndex` describes.

    `learn(start, stop, rows, evidence, settings, clubs, leagues)` goes through some results. For
    result n it reads the rows `rows[n]` of the host, the guest and the league, and writes the rows
    2n and 2n + 1 of `clubs` and the row n of `leagues`.
    """

    learn: ClassVar[Loop]
    league_start: tuple[float, ...] = (0.0,)
    settings: Any  # a float, or a tuple of them

    def evidence(self, offers: Offers) -> Sequence[Floats]:
        """Columns with a number for each match, which `learn` gets once its result is known."""
        raise NotImplementedError

    def read(self, host: Rows, guest: Rows, league: Rows, at_home: Floats) -> Sequence[Floats]:
        """A column for each of `names`, from the numbers as they stand at each offer."""
        return host[0], guest[0], host[0] - guest[0]

    def enter(self, arrivals: Arrivals, clubs: Floats, leagues: Floats) -> Floats:
        return self.carried(arrivals, clubs)

    def columns(self, offers: Offers) -> Sequence[Floats]:
        moves = ClubMoves.of(offers)
        index, results = moves.index, moves.index.results
        evidence = _at_results(self.evidence(offers), results)
        clubs = np.zeros((index.first_entry + len(moves.move), len(self.start)))
        leagues = np.zeros((len(results) + 1, len(self.league_start)))
        leagues[-1] = self.league_start
        learn, learnt = self.learn.for_size(len(results)), 0
        tables = index.at_result, evidence, self.settings, clubs, leagues
        for arrivals in moves.arrivals:
            learn(learnt, arrivals.known, *tables)
            clubs[index.first_entry + arrivals.spell] = self.enter(arrivals, clubs, leagues)
            learnt = arrivals.known
        learn(learnt, len(results), *tables)
        found, hosted = np.empty((len(self.names), len(offers.matches))), at_home(offers)
        for start in range(0, len(hosted), _BLOCK):
            block = slice(start, start + _BLOCK)
            host, guest, league = (
                table.take(rows[block], 0).T
                for table, rows in zip((clubs, clubs, leagues), index.at_offer, strict=True)
            )
            found[:, block] = self.read(host, guest, league, hosted[block])
        return list(found)
