"""The rows of many tables end to end, with one list of teams and one of leagues."""

from collections.abc import Iterable

import numpy as np

from backtester.datasets.parsing.formats.tables import shown
from backtester.datasets.parsing.part import Part
from backtester.market.arrays import Array, Floats, Ints, Times
from backtester.market.table import Column, Table


class StackedRows:
    """`table` has the columns that tell matches apart. `join` stacks others, only on request."""

    sides = Column[Ints]()
    league = Column[Ints]()
    kickoff = Column[Times]()
    goals = Column[Floats]()

    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts
        sizes = [len(part.table) for part in parts]
        self.starts: list[int] = np.cumsum([0, *sizes[:-1]]).tolist()
        self.part = np.repeat(np.arange(len(parts)), sizes)
        self.table = self.join("sides", "league", "kickoff", "goals", "odds_time")
        self.teams, self.leagues = self.table.names["sides"], self.table.names["league"]
        self.day = self.kickoff.astype("datetime64[D]").astype(np.int64)
        self.played = ~np.isnan(self.goals[:, 0])
        if "odds_time" in self.table:
            self.odds_time = self.table["odds_time"]
        else:
            self.odds_time = np.full(len(self), "NaT", "datetime64[s]")

    def __len__(self) -> int:
        return len(self.part)

    def each_part(self) -> Iterable[tuple[int, Part]]:
        """Each part, after the number of its first row."""
        return zip(self.starts, self.parts, strict=True)

    def join(self, *columns: str) -> Table:
        """Some columns of all the parts. A column that no part has is left out."""
        return Table.join([part.table for part in self.parts], columns)

    def column(self, name: str) -> Array:
        return self.join(name)[name]

    def place(self, row: int) -> str:
        n = int(self.part[row])
        return self.parts[n].place(row - self.starts[n])

    def describe(self, row: int) -> str:
        home, away = (shown(self.teams[side]) for side in self.sides[row])
        return f"{home} v {away} on {self.kickoff[row].astype('datetime64[D]')}"
