"""What has been tried, and which of it a run's verdict must allow for.

Runs, picks, breakdowns, sweeps and searches all `note` their tries here. Saving a run keeps those
that bear on it.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from math import inf
from operator import attrgetter
from pathlib import Path
from time import time_ns
from typing import NamedTuple

import numpy as np

from backtester.datasets.home import home
from backtester.market.arrays import Ints
from backtester.runs.scope import Scope
from backtester.strategies.rules.rule import shape_of

WALK_FORWARD = ", chosen on past seasons"  # ends the name of such a run
_REAL_BETS = "tips"


class TryKind(StrEnum):
    RUN = "run"
    VALIDATION = "validation"
    BREAKDOWN = "breakdown"
    CONDITIONS = "conditions"  # a rule without each of its conditions, as its report shows it
    SEARCH = "search"  # of rules
    SERIES = "series"  # runs that are one try: a system's weekly picks, or an evolution's winners


_OF_A_STRATEGY = (TryKind.RUN, TryKind.SEARCH, TryKind.SERIES)


@dataclass(frozen=True)
class Subject:
    """What was tried, and where."""

    strategy: str  # its name; but for a validation, without parameters
    parts: frozenset[str]  # leagues' seasons, as in Scope.parts
    kind: TryKind = TryKind.RUN

    @classmethod
    def of(cls, name: str, scope: Scope) -> Subject:
        """The subject of a run."""
        if scope.validation:
            # Validations of the same years count against each other, whatever their leagues.
            data = "simulated" if scope.simulated else "real"
            years = {f"validation of {data} {n[:4]}" for ns in scope.seasons.values() for n in ns}
            return cls(name, frozenset(scope.parts | years), TryKind.VALIDATION)
        if re.match("(back|lay|dutch) ", name, re.IGNORECASE):  # a rule, which is its own name
            return cls(shape_of(name.removesuffix(WALK_FORWARD)), frozenset(scope.parts))
        return cls(re.split("[:,]", name)[0], frozenset(scope.parts))

    @property
    def is_real_bets(self) -> bool:
        return self.strategy == _REAL_BETS

    def competes_with(self, other: Subject) -> bool:
        """A list of real bets was not picked from among backtests, only from among other lists."""
        return not self.is_real_bets or other.is_real_bets

    def shares_matches(self, other: Subject) -> bool:
        return not self.parts.isdisjoint(other.parts)

    def answers_for(self, other: Subject) -> bool:
        """Whether tries of the other count: any on these matches, or the same strategy's runs."""
        if self.shares_matches(other) and self.competes_with(other):
            return True
        both_runs = self.kind is TryKind.RUN and other.kind in _OF_A_STRATEGY
        return both_runs and self.strategy == other.strategy


class Try(NamedTuple):
    number: int  # of tries that it stands for, like the rows of a breakdown
    time: int  # in nanoseconds, when it was first noted
    series: str  # the key of its search or series; empty for other kinds


@dataclass
class Tries:
    """For each subject, a key for each different thing tried, like the digest of a run's bets."""

    by_subject: dict[Subject, dict[str, Try]] = field(default_factory=dict)
    # For each search, the keys of the bets of each rule that it listed.
    listed: dict[str, Sequence[Ints]] = field(default_factory=dict)
    version: int = 0  # the time of the latest note

    def bearing_on(self, subjects: Sequence[Subject]) -> Tries:
        kept = {
            other: keys
            for other, keys in self.by_subject.items()
            if any(subject.answers_for(other) for subject in subjects)
        }
        series = {each.series for keys in kept.values() for each in keys.values()}
        return Tries(kept, {key: bets for key, bets in self.listed.items() if key in series})


# Like the saved tries, those of this process belong to one BACKTESTER_HOME.
_noted: defaultdict[Path, Tries] = defaultdict(Tries)
_latest = 0


def noted() -> Tries:
    """The tries of this process."""
    return _noted[home()]


def note(subject: Subject, numbers: Mapping[str | None, int], series: str = "") -> None:
    """Count these for the rest of the process. A repeat of a key is no new try, nor is None."""
    global _latest
    _latest = max(time_ns(), _latest + 1)  # a coarse clock must not hide which came first
    tries = noted()
    tries.version = _latest
    known = tries.by_subject.setdefault(subject, {})
    for key, number in numbers.items():
        if key:
            known.setdefault(key, Try(number, _latest, series))


def note_series(subject: Subject, keys: Iterable[str | None], series: str) -> None:
    """Count these runs as one try, with any others of that series."""
    note(replace(subject, kind=TryKind.SERIES), dict.fromkeys(keys, 1), series)


def note_conditions(subject: Subject, rule: str, without_each: Iterable[str | None]) -> None:
    """Count these against a later run that is one of them, since it was chosen among them."""
    keys = (f"{rule}:{key}" for key in without_each if key)
    note(replace(subject, kind=TryKind.CONDITIONS), dict.fromkeys(keys, 1))


def _shown_beside(own: str, conditions: Mapping[str, Try]) -> dict[str, Try]:
    """The tries in every table of conditions that showed a run's own figures."""
    rules = {key.partition(":")[0] for key in conditions if key.endswith(f":{own}")}
    pairs = ((key.partition(":"), each) for key, each in conditions.items()) if rules else ()
    return {key: each for (rule, _, key), each in pairs if rule in rules}


@dataclass(frozen=True, eq=False)
class Contender:
    """A run, as far as the count of tries needs to know it."""

    subject: Subject
    key: str | None
    is_rule: bool
    bets_in: Callable[[frozenset[str]], Ints]  # the keys of its bets in some leagues' seasons
    _follows: dict[str, bool] = field(default_factory=dict)

    def count_others(self, *records: Tries) -> int:
        """The different tries in these records that bear on the run, but for the run itself."""
        bearing = [
            (subject, keys)
            for record in records
            for subject, keys in record.by_subject.items()
            if self.subject.answers_for(subject)
        ]
        own = self.key or ""
        began = min((keys[own].time for _, keys in bearing if own in keys), default=inf)
        distinct: dict[str, Try] = {}
        series: dict[str, str] = {}  # of the tries whose whole series counts as one
        conditions: dict[str, Try] = {}
        for subject, keys in bearing:
            if subject.kind in (TryKind.BREAKDOWN, TryKind.CONDITIONS):
                shown = distinct if subject.kind is TryKind.BREAKDOWN else conditions
                shown.update({key: each for key, each in keys.items() if each.time < began})
                continue
            distinct |= keys
            if subject.kind in (TryKind.SEARCH, TryKind.SERIES):
                series |= {
                    key: each.series
                    for key, each in keys.items()
                    if not self._answers_in_full(subject, each.series, records)
                }
        distinct = _shown_beside(own, conditions) | distinct
        for key in (own, *series):
            distinct.pop(key, None)
        as_one = set(series.values()) - {series.get(own)}
        return sum(map(attrgetter("number"), distinct.values())) + len(as_one)

    def _answers_in_full(self, other: Subject, search: str, records: Sequence[Tries]) -> bool:
        """A search counts in full against rules, and against a run that copies a listed rule."""
        if other.kind is not TryKind.SEARCH or not self.subject.shares_matches(other):
            return False
        if not self.is_rule and search not in self._follows:
            own = self.bets_in(other.parts)
            rules = (bets for record in records for bets in record.listed.get(search, ()))
            self._follows[search] = any(np.isin(own, bets).sum() > len(own) / 2 for bets in rules)
        return self.is_rule or self._follows[search]
