"""Finding the names that stand for one club, from who played whom on which days.

A team cannot play two matches at once, so the opponents that two files give it on one day are one
club. Each such pair leads to more. Where no name is common to the files, a start is made from two
names whose whole schedules agree.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from backtester.datasets.teams.likeness import LEAST_LIKENESS, likeness
from backtester.datasets.teams.schedules import Agreement, Schedules

_LEAST_SHARE = 0.75  # of two names' matches that must agree; the rest may have been moved
_PROOF = 12  # matches among a pair's opponents, which two leagues do not share by chance
_CLEARLY_MORE_ALIKE = 0.1


class _Candidate(NamedTuple):
    evidence: int
    likeness: float
    clubs: tuple[int, int]


class TeamPairing:
    def __init__(self, schedules: Schedules, teams: Sequence[str]) -> None:
        self._schedules, self._teams = schedules, teams
        self.matches: Counter[int] = Counter()  # by name, those that speak for its pairing

    def join_all(self) -> None:
        schedules = self._schedules
        self._follow(list(schedules.names))
        for club in range(len(self._teams)):
            alone = schedules.names.get(club) == {club}
            if alone and all(len(game.files) == 1 for game in schedules.games[club]):
                others = schedules.lookalikes(club, _LEAST_SHARE)
                starts = (self._start(club, other) for other in others)
                self._follow(self._join_best(filter(None, starts)))

    def _follow(self, clubs: list[int]) -> None:
        """Join the opponents of some clubs, and then theirs."""
        schedules = self._schedules
        while clubs:
            pairs = {pair for club in clubs for pair in schedules.opponents_at_once(club)}
            clubs = self._join_best(
                _Candidate(len(agreed.twins), self._likeness(*pair), pair)
                for pair in pairs
                if schedules.may_be_one(*pair) and _holds(agreed := schedules.agreement(*pair, {}))
            )

    def _start(self, first: int, second: int) -> _Candidate | None:
        """Two names are one if that pairs their opponents in a way that those bear out."""
        schedules, club = self._schedules, self._schedules.club
        if not _holds(agreed := schedules.agreement(first, second, {})):
            return None
        pairs = {(club[ours.opponent], club[theirs.opponent]) for ours, theirs in agreed.twins}
        pairs = {(ours, theirs) for ours, theirs in pairs if ours != theirs} | {(first, second)}
        supposed = dict(pairs) | {theirs: ours for ours, theirs in pairs}
        others = [schedules.agreement(*pair, supposed) for pair in pairs]
        twins = [twin for each in others for twin in each.twins]
        if not _holds(Agreement(twins, sum(each.possible for each in others))):
            return None
        proof = sum(club[ours.opponent] in supposed for ours, _ in twins) // 2 - len(agreed.twins)
        # A few matches fit many pairings. Then the names decide, and their opponents' must agree.
        alike = sum(self._likeness(*pair) >= LEAST_LIKENESS for pair in pairs)
        if proof < _PROOF and alike < max(2, _LEAST_SHARE * len(pairs)):
            return None
        mean = sum(self._likeness(*pair) for pair in pairs) / len(pairs)
        return _Candidate(len(twins), mean, (first, second))

    def _join_best(self, candidates: Iterable[_Candidate]) -> list[int]:
        """Gives the clubs that have gained a name."""
        schedules, club = self._schedules, self._schedules.club
        ranked, joined = sorted(candidates, reverse=True), []
        for each in ranked:
            first, second = (club[n] for n in each.clubs)
            if schedules.may_be_one(first, second) and not any(
                self._tied(each, other) for other in ranked
            ):
                count = len(schedules.agreement(first, second, {}).twins)
                self.matches |= Counter(dict.fromkeys(each.clubs, count))
                schedules.join(first, second)
                joined.append(first)
        return list({club[n] for n in joined})

    def _tied(self, ours: _Candidate, theirs: _Candidate) -> bool:
        """Whether another pair would exclude this one, and is as likely."""
        if theirs.evidence < ours.evidence:
            return False
        schedules = self._schedules
        own, other = ({schedules.club[n] for n in each.clubs} for each in (ours, theirs))
        if len(own ^ other) != 2 or schedules.may_be_one(*own ^ other):
            return False
        if not schedules.may_be_one(*other):
            return False
        return ours.likeness < max(LEAST_LIKENESS, theirs.likeness + _CLEARLY_MORE_ALIKE)

    def _likeness(self, first: int, second: int) -> float:
        return likeness(self._teams[first], self._teams[second])


def _holds(agreement: Agreement) -> bool:
    return len(agreement.twins) >= max(1, _LEAST_SHARE * agreement.possible)
