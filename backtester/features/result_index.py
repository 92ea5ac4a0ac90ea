"""Which results each offer may know of, for features that are computed a column at a time."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from backtester.market.arrays import Ints, gather
from backtester.market.offers import Offers


def _narrow(keys: Ints) -> Ints:
    """The keys in 16 bits if they fit, since NumPy then sorts them several times sooner."""
    return keys.astype(np.int16) if np.abs(keys).max(initial=0) < 2**15 else keys


class Results:
    """Results grouped by owner, such as a club or a league, each in the order of the clock."""

    def __init__(self, owners: Ints) -> None:
        """`owners` has a row for each result. A place is an index into it, once flattened."""
        self.order = np.argsort(_narrow(owners), axis=None, kind="stable").astype(np.int32)
        self._width, self._stride = int(np.prod(owners.shape[1:])), len(owners) + 1
        self._owners = owners.ravel()[self.order]
        self._keys = self._owners.astype(np.int64) * self._stride + self.order // self._width

    def span(self, owner: Ints | int, known: Ints | int) -> tuple[Ints, Ints]:
        """Where in `order` an owner's results lie, among the first `known` of all results."""
        first = np.asarray(owner, np.int64) * self._stride
        return self._keys.searchsorted(first), self._keys.searchsorted(first + known)

    def latest(self, owner: Ints, known: Ints) -> Ints:
        """The place of each owner's last result among the first `known`, or −1."""
        wanted = owner.astype(np.int64) * self._stride + known
        # Searches made in order stay in the processor's cache, which more than repays the sort.
        order, last = wanted.argsort(), np.empty_like(wanted)
        last[order] = self._keys.searchsorted(wanted[order]) - 1
        return np.where(gather(self._owners, last, -1) == owner, gather(self.order, last, -1), -1)

    def previous(self) -> Ints:
        """For each place, the place of the same owner's previous result, or −1."""
        previous = np.full(len(self.order), -1, np.int32)
        same = self._owners[1:] == self._owners[:-1]
        previous[self.order[1:][same]] = self.order[:-1][same]
        return previous


class ResultIndex:
    """A division is one season of one league, and a spell is one club's time in one division.

    Both are numbered in the order of their first offers, and results in the order of the clock.
    A rating keeps a table of clubs, with a row for each side after each result and then one for
    the start of each spell. Its table of leagues has a row after each result, and a last one for
    the start of them all. No row changes once written, so an offer reads the rows that it may know.
    """

    def __init__(self, offers: Offers) -> None:
        matches, clock = offers.matches, offers.clock
        self.matches = matches
        self.results, self.offer_order = clock.result_order, clock.offer_order
        self.known = clock.results_known(clock.offered)  # for each match's offer
        self.team = np.column_stack([matches.home, matches.away])
        names, season = matches.seasons()
        self.division, _ = self._as_offered(matches.league.astype(np.int64) * len(names) + season)
        self.spell, first = self._as_offered(
            self.division[:, None].astype(np.int64) * len(matches.teams) + self.team
        )
        self.opener = first // 2  # each spell's first match
        self.spell_team = self.team.ravel()[first]
        self.by_spell = Results(self.spell[self.results])
        self.by_division = Results(self.division[self.results])
        self.by_league = Results(matches.league[self.results])
        self.first_entry = 2 * len(self.results)

    @classmethod
    def of(cls, offers: Offers) -> ResultIndex:
        return offers.cached(cls, lambda: cls(offers))

    def _as_offered(self, keys: Ints) -> tuple[Ints, Ints]:
        """Number the keys in the order of their first offers. Also give each key's first place."""
        places = np.arange(keys.size).reshape(keys.shape)[self.offer_order].ravel()
        offered = _narrow(keys.ravel()[places])
        _, first, which = np.unique(offered, return_index=True, return_inverse=True)
        numbers = np.empty(keys.size, np.int32)
        numbers[places] = first.argsort().argsort()[which]
        return numbers.reshape(keys.shape), places[np.sort(first)]

    def club_rows(self, spell: Ints, known: Ints) -> Ints:
        """The rows that hold these spells' numbers after so many results."""
        latest = self.by_spell.latest(spell, known)
        return np.where(latest < 0, self.first_entry + spell, latest)

    @cached_property
    def at_offer(self) -> tuple[Ints, Ints, Ints]:
        """For each match, the rows of its host, its guest and its league as it is offered."""
        host, guest = (self.club_rows(spell, self.known) for spell in self.spell.T)
        return host, guest, self.by_league.latest(self.matches.league, self.known)

    @cached_property
    def at_result(self) -> Ints:
        """For each result, the same three rows as they stood just before it."""
        previous = self.by_spell.previous().reshape(-1, 2)
        clubs = np.where(previous < 0, self.first_entry + self.spell[self.results], previous)
        return np.column_stack([clubs, self.by_league.previous()])
