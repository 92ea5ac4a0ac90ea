"""Pairing a file's rows with stored bets, one to one, since two rows alike are two bets."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from backtester.datasets.bets.recorded_bet import ADVISED, DELETED, RecordedBet
from backtester.datasets.bets.references import intact
from backtester.runs.journal.identity import Identity, Relation, day_number, size, stated_system
from backtester.runs.journal.stored import Version

_WEEKS_APART = range(-2, 3)  # as far as the dates of one bet can be


class Pair(NamedTuple):
    row: int  # its place among the rows
    bet: RecordedBet  # the stored version that it is paired with
    relation: Relation


def _signature(bet: RecordedBet) -> Hashable:
    """Equal for a row and the bet that was made of it."""
    said = bet.bookmaker, bet.placed, bet.row_date, bet.reference, bet.event, bet.words
    return bet.legs, bet.stake, bet.free_stake, bet.stated_profit, stated_system(bet.strategy), said


def _earlier_versions(versions: Sequence[Version]) -> Iterator[RecordedBet]:
    """What files once said of a bet, with what has been learnt of it since."""
    latest = versions[-1].bet
    for _, bet in versions[:-1]:
        if bet.event:
            learnt = ("bookmaker", "placed", "row_date", "reference")
            known = {name: getattr(bet, name) or getattr(latest, name) for name in learnt}
            yield bet._replace(**known, strategy=latest.strategy)


class Pairing:
    """`pairs` are certain. `doubts` are every way to pair the rows that may be stored bets."""

    def __init__(
        self, rows: Sequence[RecordedBet], stored: Collection[Sequence[Version]], identity: Identity
    ) -> None:
        self._rows, self._identity = rows, identity
        self._unpaired, self._taken = dict.fromkeys(range(len(rows))), set[int]()
        self.pairs: list[Pair] = []
        # A bet that was deleted stays so, if its file is imported again.
        latest = [versions[-1].bet for versions in stored if versions[-1].bet.state != ADVISED]
        latest = [bet for bet in latest if bet.state != DELETED or bet.event]
        latest.sort(key=lambda bet: bet.state == DELETED)
        self._pair_identical(latest)
        related = self._related(latest)
        self._pair_same(related)
        earlier = [bet for versions in stored for bet in _earlier_versions(versions)]
        self._pair_same(self._related(earlier))
        self.take(self._free(p for p in related if p.relation is Relation.CORRECTION))
        # A row can have been edited only in a file that was imported before.
        files = {pair.bet.file for pair in self.pairs} & {row.file for row in rows}
        self._doubts = [
            pair
            for pair in related
            if pair.bet.state != DELETED
            and (pair.relation is not Relation.EDITED or pair.bet.file in files)
        ]

    @property
    def doubts(self) -> list[Pair]:
        return self._free(self._doubts)

    @property
    def new_rows(self) -> list[RecordedBet]:
        return [self._rows[row] for row in self._unpaired]

    def _free(self, pairs: Iterable[Pair]) -> list[Pair]:
        return [p for p in pairs if p.row in self._unpaired and p.bet.id not in self._taken]

    def _add(self, pair: Pair) -> None:
        del self._unpaired[pair.row]
        self._taken.add(pair.bet.id)
        self.pairs.append(pair)

    def take(self, pairs: Sequence[Pair]) -> None:
        """Accept the pairs whose row and bet have no other partner among these."""
        rows, bets = Counter(p.row for p in pairs), Counter(p.bet.id for p in pairs)
        for pair in pairs:
            if rows[pair.row] == bets[pair.bet.id] == 1:
                self._add(pair)

    def _pair_identical(self, stored: Sequence[RecordedBet]) -> None:
        waiting = defaultdict(list)
        for bet in reversed(stored):
            waiting[_signature(bet)].append(bet)
        for row in list(self._unpaired) if waiting else ():
            if alike := waiting.get(_signature(self._rows[row])):
                self._add(Pair(row, alike.pop(), Relation.SAME))

    def _pair_same(self, related: Iterable[Pair]) -> None:
        """As many as can be: a vague row must not take the only bet that an exact row fits."""
        same = [pair for pair in related if pair.relation is Relation.SAME]
        surer: list[Callable[[RecordedBet, RecordedBet], object]] = [
            lambda row, bet: intact(row.reference) and intact(bet.reference),
            lambda row, bet: row.placed and row.placed == bet.placed,
            lambda row, bet: True,
        ]
        for agree in surer:
            pairs = [pair for pair in self._free(same) if agree(self._rows[pair.row], pair.bet)]
            self.take(pairs)
            for pair in _largest_matching(self._free(pairs)):
                self._add(pair)

    def _keys(self, bet: RecordedBet, is_row: bool) -> Iterator[Hashable]:
        """Two related records share at least one of these, or an id."""
        leg, terms = bet.legs[0], (round(bet.odds or 0, 2), round(size(bet), 2))
        week, unread = day_number(leg) // 7, not leg.selection
        weeks = [week + near for near in _WEEKS_APART] if is_row else [week]
        for fixture in self._identity.fixtures(bet):
            yield fixture, leg.selection, leg.line
            # A record that is not understood may be any bet on its match.
            if is_row:
                yield fixture, "any" if unread else "unread"
            else:
                yield from ((fixture, kind) for kind in (["any", "unread"] if unread else ["any"]))
        teams = [self._identity.team(team) for team in (leg.home, leg.away) if team]
        # A misspelt match has the start of one of its teams. A multiple's row may have neither.
        starts = [team[:3] + re.sub(r"\D", "", team) for team in teams]
        if bet.is_multiple or unread:
            starts.append("row of a multiple" if bet.is_multiple == is_row else "multiple")
        yield from ((terms, start, each) for start in starts for each in weeks)
        if "T" in (time := bet.placed or bet.row_date or ""):
            yield from ((time[:16], part) for part in (*teams, terms))

    def _related(self, stored: Iterable[RecordedBet]) -> list[Pair]:
        by_key: dict[Hashable, dict[str, list[RecordedBet]]] = defaultdict(
            lambda: defaultdict(list)
        )
        by_id = defaultdict(list)
        for bet in stored if self._unpaired else ():
            if bet.id not in self._taken:
                by_id[intact(bet.reference)].append(bet)
                for key in self._keys(bet, is_row=False):
                    by_key[key][stated_system(bet.strategy)].append(bet)
        by_id.pop("", None)
        pairs = []
        for number in self._unpaired if by_key else ():
            row, system = self._rows[number], stated_system(self._rows[number].strategy)
            near = {id(bet): bet for bet in by_id.get(intact(row.reference), ())}
            for systems in filter(None, map(by_key.get, self._keys(row, is_row=True))):
                lists = (
                    [systems.get(system, []), systems.get("", [])] if system else systems.values()
                )
                near |= {id(bet): bet for bets in lists for bet in bets}
            for bet in near.values():
                if relation := self._identity.relation(row, bet):
                    pairs.append(Pair(number, bet, relation))
        return pairs


def _largest_matching(pairs: Sequence[Pair]) -> list[Pair]:
    if not pairs:
        return []
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import maximum_bipartite_matching

    edges = {(pair.row, pair.bet.id): pair for pair in pairs}
    graph = csr_matrix((np.ones(len(edges)), tuple(np.array(list(edges)).T)))
    partners = maximum_bipartite_matching(graph, perm_type="column").tolist()
    return [edges[row, bet] for row, bet in enumerate(partners) if bet >= 0]
