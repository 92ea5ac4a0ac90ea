"""What has been tried, and which of it a run's verdict must allow for.

Runs, sweeps and searches all `note` their tries here. Saving a run keeps those that bear on it.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from backtester.datasets.home import home
from backtester.strategies.rules.rule import shape_of

WALK_FORWARD = ", chosen on past seasons"  # ends the name of such a run
_REAL_BETS = "tips"


@dataclass(frozen=True)
class Subject:
    """What was tried, and where."""

    strategy: str  # its name, without parameters
    parts: frozenset[str]  # leagues' seasons, as in Scope.parts

    @classmethod
    def of(cls, name: str, parts: set[str]) -> Subject:
        if re.match("(back|lay) ", name, re.IGNORECASE):  # a rule, which is its own name
            return cls(shape_of(name.removesuffix(WALK_FORWARD)), frozenset(parts))
        return cls(re.split("[:,]", name)[0], frozenset(parts))

    def competes_with(self, other: Subject) -> bool:
        """A list of real bets was not picked from among backtests, only from among other lists."""
        return self.strategy != _REAL_BETS or other.strategy == _REAL_BETS

    def answers_for(self, other: Subject) -> bool:
        """Whether tries of the other count: the same strategy anywhere, or any on these matches."""
        same_matches = not self.parts.isdisjoint(other.parts)
        return self.strategy == other.strategy or (same_matches and self.competes_with(other))

    def bearing(self, tries: Tries) -> Tries:
        return {other: keys for other, keys in tries.items() if self.answers_for(other)}


# For each subject, a key for each different thing tried, and how many tries that stands for:
# 1 for the digest of a run's bets, or any number for the digest of a whole search.
Tries = dict[Subject, dict[str, int]]
# Like the saved tries, those of this process belong to one BACKTESTER_HOME.
_noted: defaultdict[Path, Tries] = defaultdict(dict)


def note(subject: Subject, tries: Mapping[str | None, int]) -> None:
    """Count these for the rest of the process. A repeat of a key is no new try, nor is None."""
    known = _noted[home()].setdefault(subject, {})
    known.update((key, number) for key, number in tries.items() if key)


def noted(subject: Subject) -> Tries:
    """The tries of this process that bear on a subject."""
    return subject.bearing(_noted[home()])


def count_others(key: str | None, *records: Tries) -> int:
    """The different tries in these records, but for the one with this key."""
    distinct: dict[str | None, int] = {}
    for record in records:
        for keys in record.values():
            distinct.update(keys.items())
    return sum(distinct.values()) - distinct.get(key, 0)
