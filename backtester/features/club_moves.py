"""Following clubs from season to season, and between the divisions of their country."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from backtester.datasets.site_names import LEAGUES
from backtester.features.result_index import ResultIndex
from backtester.market.arrays import Bools, Floats, Ints, gather, groups
from backtester.market.offers import Offers


class Division(NamedTuple):
    country: str
    tier: int


_STANDINGS = {code: Division(league.country, league.tier) for code, league in LEAGUES.items()}


class Move(IntEnum):
    """How a club came to be in a division."""

    FOUNDER = 0  # it is the league's first season in the data
    STAYED = 1
    UP = 2
    DOWN = 3
    UNKNOWN = 4  # it is new, and nothing tells whether from above or from below


@dataclass(frozen=True, eq=False)
class Arrivals:
    """Some clubs at their first fixtures of a season, and the finished tables that they draw on.

    A table is a division as one of its results left it, with the clubs that had played by then.
    """

    known: int  # how many results must be learnt first
    spell: Ints
    move: Ints
    lower: Bools  # whether the new division is known to be below the top one
    former: Ints  # the club's row when it was last in this league, or −1
    years_since: Ints  # since that season began
    origin: Ints  # the club's row in the table that it left last season, or −1
    left: Ints  # that table, or −1
    joined: Ints  # last season's table of the league that it joins, or −1
    last_results: Ints  # of each table
    members: Ints  # the rows of the tables' clubs, table by table
    sizes: Ints

    @cached_property
    def _table(self) -> Ints:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def averages(self, members: Floats, counted: Bools | None = None) -> Floats:
        """Each table's average of its members' numbers."""
        weight = np.ones(len(members)) if counted is None else counted
        sums = [np.bincount(self._table, column * weight) for column in members.T]
        return np.transpose(sums / np.bincount(self._table, weight))

    def weakest_quarter(self, members: Floats, merit: Floats) -> Floats:
        """Each table's average over the quarter of its members with the least merit."""
        place = np.empty(len(merit), int)
        place[np.lexsort((merit, self._table))] = np.arange(len(merit))
        end = self.sizes.cumsum() - self.sizes + np.maximum(self.sizes // 4, 1)
        return self.averages(members, place < end[self._table])


class ClubMoves:
    """For each spell, how the club arrived, by the results that were known at the time.

    Ratings are only ever copied from one spell to the next, so two clubs of one name stay apart.
    """

    def __init__(self, index: ResultIndex) -> None:
        self.index, matches, opener = index, index.matches, index.opener
        self.known, self.division = index.known[opener], index.division[opener]
        self.members = groups(self.division)
        # After how many results each spell has one of its own.
        self.begun = np.full(len(opener), len(index.results) + 1)
        played = index.spell[index.results].ravel()
        np.minimum.at(self.begun, played, np.arange(len(played)) // 2 + 1)
        self._leagues, self._years = (
            matches.league[opener].tolist(),
            matches.season[opener].tolist(),
        )
        self._standings = [_STANDINGS.get(matches.leagues[league]) for league in self._leagues]
        self.lower = np.array([bool(each and each.tier > 1) for each in self._standings])
        self.move, self.origin, self.before, self.former = np.array(list(self._follow())).T

    @classmethod
    def of(cls, offers: Offers) -> ClubMoves:
        return offers.cached(cls, lambda: cls(ResultIndex.of(offers)))

    def _follow(self) -> Iterator[tuple[Move, int, int, int]]:
        """Each spell's move, the club's spell of last season, the league's division before this,
        and the club's latest spell in this league. Each is −1 if there is none.
        """
        divisions, begun = self.division.tolist(), self.begun.tolist()
        opened = [self.begun[members].min() for members in self.members]
        latest: dict[int, int] = {}
        before: dict[int, int] = {}
        spells: dict[int, dict[int, int]] = defaultdict(dict)  # each club's latest in each league
        seen: set[Division | None] = set()
        arrivals = zip(self.index.spell_team.tolist(), self.known.tolist(), strict=True)
        for spell, (team, known) in enumerate(arrivals):
            division, league = divisions[spell], self._leagues[spell]
            if division not in before:
                before[division], latest[league] = latest.get(league, -1), division
                seen.add(self._standings[spell])
            last = before[division]
            past = {where: old for where, old in spells[team].items() if begun[old] <= known}
            if last < 0 or opened[last] > known:
                yield Move.FOUNDER, -1, -1, -1
            elif league in past and divisions[past[league]] == last:
                yield Move.STAYED, past[league], last, past[league]
            else:
                yield *self._newcomer(spell, past, seen), last, past.get(league, -1)
            spells[team][league] = spell

    def _newcomer(
        self, spell: int, past: dict[int, int], seen: set[Division | None]
    ) -> tuple[Move, int]:
        here = self._standings[spell]
        for old in past.values():
            there = self._standings[old]
            abroad = here and there and here.country != there.country
            if self._years[old] == self._years[spell] - 1 and not abroad:
                # Where the leagues' names give no tiers: it is the strong who go up.
                rose = there.tier > here.tier if here and there else self._was_strong(old, spell)
                return Move.UP if rose else Move.DOWN, old
        # It played last season in no loaded division, so it came from one that is not loaded.
        if here and (here.tier == 1 or (here.country, here.tier - 1) in seen):
            return Move.UP, -1
        if here and (here.country, here.tier + 1) in seen:
            return Move.DOWN, -1
        if (left := past.get(self._leagues[spell])) is not None:  # it returns the way that it went
            return Move.DOWN if self._was_strong(left, spell) else Move.UP, -1
        return Move.UNKNOWN, -1

    def _was_strong(self, old: int, new: int) -> bool:
        """Whether a club had scored more than it conceded in one spell, when another began."""
        index = self.index
        start, stop = index.by_spell.span(old, self.known[new])
        result, side = np.divmod(index.by_spell.order[start:stop], 2)
        home, away = (goals[index.results[result]] for goals in index.matches.tally("goals"))
        return bool(np.where(side, away - home, home - away).sum() > 0)

    @cached_property
    def arrivals(self) -> list[Arrivals]:
        """Every spell's arrival, in few batches: a spell begins once its inputs are all known."""
        divisions = gather(self.division, self.origin, -1), self.before
        tables = np.array([self.index.by_division.latest(d, self.known) for d in divisions])
        order = np.argsort(tables.max(axis=0), kind="stable")
        needed, due = (
            tables.max(axis=0)[order],
            np.minimum.accumulate(self.known[order][::-1])[::-1],
        )
        batches, start = [], 0
        while start < len(order):
            spells = order[start : needed.searchsorted(due[start])]
            batches.append(self._batch(int(due[start]), spells, tables[:, spells]))
            start += len(spells)
        return batches

    def played_by(self, result: int) -> Ints:
        """The spells of a result's division that had played once it was known."""
        members: Ints = self.members[self.index.division[self.index.results[result]]]
        return members[self.begun[members] <= result + 1]

    def _batch(self, known: int, spells: Ints, tables: Ints) -> Arrivals:
        rows, last_results = self.index.club_rows, np.unique(tables[tables >= 0])
        left, joined = np.where(tables < 0, -1, last_results.searchsorted(tables))
        members = [self.played_by(result) for result in last_results.tolist()]
        sizes, origin = np.array([len(each) for each in members], int), self.origin[spells]
        years = self.index.matches.season[self.index.opener]
        return Arrivals(
            known,
            spells,
            self.move[spells],
            self.lower[spells],
            self.index.by_spell.latest(self.former[spells], tables[1] + 1),
            years[spells] - years[self.former[spells]],
            np.where(origin < 0, -1, rows(origin, tables[0] + 1)),
            left,
            joined,
            last_results,
            rows(np.concatenate([spells[:0], *members]), np.repeat(last_results + 1, sizes)),
            sizes,
        )
