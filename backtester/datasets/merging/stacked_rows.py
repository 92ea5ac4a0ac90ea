"""The rows of many tables end to end, with one list of teams and one of leagues."""

from collections.abc import Iterable

import numpy as np

from backtester.datasets.parsing.formats.tables import shown
from backtester.datasets.parsing.reader import Part
from backtester.market.arrays import Array, Floats, Ints
from backtester.market.partial_scores import GROUPS_SHAPE


class StackedRows:
    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts
        sizes = [len(part.lines) for part in parts]
        self.starts: list[int] = np.cumsum([0, *sizes[:-1]]).tolist()
        self.part = np.repeat(np.arange(len(parts)), sizes)
        self.teams, self.sides = _renumbered((part.teams, part.sides) for part in parts)
        self.leagues, self.league = _renumbered((part.leagues, part.league) for part in parts)
        self.kickoff, self.goals = self.column("kickoff"), self.column("goals")
        self.day = self.kickoff.astype("datetime64[D]").astype(np.int64)
        self.played = ~np.isnan(self.goals[:, 0])
        self.odds_time = np.full(len(self), "NaT", "datetime64[s]")
        for start, part in self.each_part():
            if part.odds_time is not None:
                self.odds_time[start : start + len(part.lines)] = part.odds_time

    def __len__(self) -> int:
        return len(self.part)

    def each_part(self) -> Iterable[tuple[int, Part]]:
        """With the number of its first row."""
        return zip(self.starts, self.parts, strict=True)

    def column(self, name: str) -> Array:
        return np.concatenate([getattr(part, name) for part in self.parts])

    def statistic(self, name: str) -> Floats:
        values = np.full(len(self), np.nan)
        for start, part in self.each_part():
            if name in part.statistics:
                values[start : start + len(part.lines)] = part.statistics[name]
        return values

    def score_groups(self) -> Ints | None:
        if all(part.score_groups is None for part in self.parts):
            return None
        groups = np.zeros((len(self), *GROUPS_SHAPE), np.uint8)
        for start, part in self.each_part():
            if part.score_groups is not None:
                groups[start : start + len(part.lines)] = part.score_groups
        return groups

    def place(self, row: int) -> str:
        n = int(self.part[row])
        return self.parts[n].place(row - self.starts[n])

    def describe(self, row: int) -> str:
        home, away = (shown(self.teams[side]) for side in self.sides[row])
        return f"{home} v {away} on {self.kickoff[row].astype('datetime64[D]')}"


def _renumbered(columns: Iterable[tuple[list[str], Ints]]) -> tuple[tuple[str, ...], Ints]:
    """Several columns of indices, each into its own names, as one into the names that are used."""
    pairs = list(columns)
    names = sorted(
        {own[n] for own, index in pairs for n in np.bincount(index.ravel()).nonzero()[0]}
    )
    number = {name: n for n, name in enumerate(names)}
    return tuple(names), np.concatenate(
        [np.array([number.get(name, -1) for name in own], np.int32)[index] for own, index in pairs]
    )
