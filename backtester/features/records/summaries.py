"""The ways to sum up a history. Each takes anything that is counted, over any scope."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from backtester.errors import BacktestError
from backtester.features.records.counted import COUNTS, EVENTS, LINE_EVENTS, Counted, Entries
from backtester.features.records.history import SCOPES, FormHistory
from backtester.features.records.sides import SideFeature, for_sides
from backtester.market.arrays import Array, Floats
from backtester.market.offers import Offers

MOST_MATCHES = 1000
_USUAL = {"form_points": 1.35, "form_scored": 1.3, "form_conceded": 1.3}  # in an average match


def whole_matches(matches: float) -> int:
    if not (1 <= matches <= MOST_MATCHES and matches == int(matches)):
        raise BacktestError(f"Give from 1 to {MOST_MATCHES:,} whole matches, not {matches}.")
    return int(matches)


class _Summary(SideFeature):
    wording: str  # of its names, with {} for what is counted
    counted: Mapping[str, Counted]
    line = np.nan

    def __init_subclass__(cls) -> None:
        cls.names = for_sides(*cls._parts())
        kind = "COUNT" if cls.counted is COUNTS else "EVENT"
        words = LINE_EVENTS if cls.counted is LINE_EVENTS else [kind]
        cls.pattern = ", ".join(f"{cls.wording.format(word)}_SIDE" for word in words)

    @classmethod
    def _parts(cls) -> dict[str, tuple[str, str]]:
        parts = ((scope, what) for scope in SCOPES for what in cls.counted)
        return {scope + cls.wording.format(what): (scope, what) for scope, what in parts}

    def sides(self, offers: Offers, stem: str) -> Floats:
        scope, what = self._parts()[stem]
        values = self.counted[what](Entries(offers, self.line))
        return self.summary(FormHistory.of(offers, scope), values, _USUAL.get(stem))

    def summary(self, history: FormHistory, values: Array, usual: float | None) -> Floats:
        """`usual` stands in for the matches that a new club has yet to play."""
        raise NotImplementedError


class Form(_Summary):
    """The mean of a count over a side's last matches, once it has played that many."""

    wording, counted = "form_{}", COUNTS

    def __init__(self, matches: int = 6) -> None:
        self.matches = whole_matches(matches)

    def summary(self, history: FormHistory, values: Array, usual: float | None) -> Floats:
        total = history.total(np.nan_to_num(values), self.matches)
        lacking = self.matches - history.played(self.matches)
        if usual is not None:
            return (total + lacking * usual) / self.matches
        counted = history.total(~np.isnan(values), self.matches)
        return total / np.where((lacking == 0) & (counted > 0), counted, np.nan)


class Last(_Summary):
    """A count in a side's last match. last_points is 3 after a win, 1 after a draw, and else 0."""

    wording, counted = "last_{}", COUNTS

    def summary(self, history: FormHistory, values: Array, usual: float | None) -> Floats:
        return history.last(values)


class Run(_Summary):
    """In how many of a side's last matches in a row an event happened."""

    wording, counted = "{}_run", EVENTS

    def summary(self, history: FormHistory, values: Array, usual: float | None) -> Floats:
        return history.run(values)


class Share(Form):
    """The share of a side's last matches in which an event happened, from 0 to 1."""

    wording, counted = "{}_share", EVENTS


class LineRun(Run):
    """A run of matches whose total goals were over or under a line."""

    counted = LINE_EVENTS

    def __init__(self, line: float = 2.5) -> None:
        self.line = line


class LineShare(Share):
    """The share of matches whose total goals were over or under a line."""

    counted = LINE_EVENTS

    def __init__(self, matches: int = 6, line: float = 2.5) -> None:
        super().__init__(matches)
        self.line = line
