"""Who played whom on which days, by file, and how far two names' matches are the same ones."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from backtester.datasets.merging.match_identity import DAYS_APART, match_numbers
from backtester.datasets.merging.stacked_rows import StackedRows
from backtester.market.matches import Status

_NO_SCORE = -1
_day = attrgetter("day")
_NEARLY_AS_MANY, _MOST_LOOKALIKES = 0.8, 40


class Game(NamedTuple):
    """A match, from one of its sides."""

    day: int
    opponent: int
    at_home: bool
    score: int  # a number for its goals and then the opponent's
    files: frozenset[int]

    def may_be(self, other: "Game") -> bool:
        scores_fit = self.score == other.score or _NO_SCORE in (self.score, other.score)
        return scores_fit and self.files.isdisjoint(other.files)


class Agreement(NamedTuple):
    twins: list[tuple[Game, Game]]  # the first club's game and the second's
    possible: int  # the games of the one that has fewer, in the period that both cover


class Schedules:
    """Names are numbers. Those that have been joined are one club, under the number of one."""

    def __init__(self, rows: StackedRows) -> None:
        self.club = list(range(len(rows.teams)))
        self.names = {name: {name} for name in self.club}
        self.games = _games(rows)
        self._rivals = _rivals(rows)
        every = sorted((g.day, g.at_home, g.score, n) for n in self.games for g in self.games[n])
        self._day, self._at_home, self._score, self._name = np.array(every).T.copy()

    def join(self, kept: int, other: int) -> None:
        kept, other = self.club[kept], self.club[other]
        for name in self.names[other]:
            self.club[name] = kept
        self.names[kept] |= self.names.pop(other)
        self._rivals[kept] |= self._rivals.pop(other)
        self.games[kept] = sorted(self.games[kept] + self.games.pop(other), key=_day)

    def may_be_one(self, first: int, second: int) -> bool:
        """Two clubs cannot, if one file has them both playing within a day."""
        return first != second and self._rivals[first].isdisjoint(self.names[second])

    def near(self, club: int, first_day: int, last_day: int) -> list[Game]:
        games = self.games[club]
        start = bisect_left(games, first_day - DAYS_APART, key=_day)
        return games[start : bisect_right(games, last_day + DAYS_APART, key=_day)]

    def opponents_at_once(self, club: int) -> Iterator[tuple[int, int]]:
        """The pairs of clubs that different files have it playing at the same time."""
        for game in self.games[club]:
            for other in self.near(club, game.day, game.day):
                first, second = self.club[game.opponent], self.club[other.opponent]
                if first < second and game.may_be(other):
                    yield first, second

    def lookalikes(self, club: int, least_share: float) -> list[int]:
        """The clubs that most often play when it does, on the same ground and to its score."""
        found = []
        for game in self.games[club]:
            near = slice(
                *self._day.searchsorted([game.day - DAYS_APART, game.day + DAYS_APART + 1])
            )
            alike = self._at_home[near] == game.at_home
            if game.score != _NO_SCORE:
                alike &= (self._score[near] == game.score) | (self._score[near] == _NO_SCORE)
            found.append(self._name[near][alike])
        names, hits = np.unique(np.concatenate(found), return_counts=True)
        counts: Counter[int] = Counter()
        for name, count in zip(names.tolist(), hits.tolist(), strict=True):
            if self.may_be_one(club, self.club[name]):
                counts[self.club[name]] += count
        best = counts.most_common(_MOST_LOOKALIKES)
        return [
            other
            for other, count in best
            if count >= _NEARLY_AS_MANY * best[0][1]
            and count >= least_share * min(map(len, self._meanwhile(club, other)))
        ]

    def _meanwhile(self, first: int, second: int) -> tuple[list[Game], list[Game]]:
        """Each club's games from the other's first to its last."""
        ours, theirs = self.games[first], self.games[second]
        return (
            self.near(first, theirs[0].day, theirs[-1].day),
            self.near(second, ours[0].day, ours[-1].day),
        )

    def agreement(self, first: int, second: int, supposed: Mapping[int, int]) -> Agreement:
        """`supposed` pairs clubs that are taken for one, both ways round."""
        ours, theirs = self._meanwhile(first, second)
        if len(ours) > len(theirs):
            twins, possible = self.agreement(second, first, supposed)
            return Agreement([(a, b) for b, a in twins], possible)
        twins = []
        for game in ours:
            others = self.near(second, game.day, game.day)
            if twin := next((each for each in others if self._same(game, each, supposed)), None):
                twins.append((game, twin))
        return Agreement(twins, len(ours))

    def _same(self, game: Game, other: Game, supposed: Mapping[int, int]) -> bool:
        first, second = self.club[game.opponent], self.club[other.opponent]
        if not game.may_be(other):
            return False
        if first == second or first in supposed or second in supposed:
            return second in (first, supposed.get(first))
        return game.at_home == other.at_home and self.may_be_one(first, second)


def _games(rows: StackedRows) -> dict[int, list[Game]]:
    match = match_numbers(rows)
    files: dict[int, set[int]] = defaultdict(set)
    for number, part in zip(match.tolist(), rows.part.tolist(), strict=True):
        files[number].add(part)
    scored = rows.played & (rows.column("status") == Status.NORMAL)
    scores = np.where(scored[:, None], 100 * rows.goals + rows.goals[:, ::-1], _NO_SCORE)
    order = np.lexsort((~scored, match))
    one_each = order[np.unique(match[order], return_index=True)[1]]
    one_each = one_each[np.argsort(rows.day[one_each], kind="stable")]
    columns = (
        each[one_each].tolist() for each in (match, rows.day, rows.sides, scores.astype(int))
    )
    games = defaultdict(list)
    for number, day, (home, away), score in zip(*columns, strict=True):
        listed_in = frozenset(files[number])
        games[home].append(Game(day, away, True, score[0], listed_in))
        games[away].append(Game(day, home, False, score[1], listed_in))
    return games


def _rivals(rows: StackedRows) -> dict[int, set[int]]:
    playing: dict[tuple[int, int], set[int]] = defaultdict(set)
    for part, day, sides in zip(
        rows.part.tolist(), rows.day.tolist(), rows.sides.tolist(), strict=True
    ):
        playing[part, day].update(sides)
    rivals: dict[int, set[int]] = defaultdict(set)
    for (part, day), names in playing.items():
        days = range(day - DAYS_APART, day + DAYS_APART + 1)
        others = names.union(*(playing.get((part, each), ()) for each in days))
        for name in names:
            rivals[name] |= others
    return rivals
