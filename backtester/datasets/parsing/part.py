"""The matches that one table or price history holds, before they are merged with others."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from backtester.datasets.faults import Fault, Notice
from backtester.datasets.parsing.values.season_labels import UNKNOWN
from backtester.market.arrays import Array, Bools, Floats, Ints, Times
from backtester.market.file_columns import FileColumn
from backtester.market.quotes import QuoteKey, Quotes, of_matches
from backtester.market.selections import STATISTICS
from backtester.market.table import Column, Table


@dataclass(frozen=True, eq=False)
class Part:
    """Matches in their file's order, perhaps with repeats.

    The table has the columns of `fixture_table`, and any statistics, text columns and
    `score_groups`, as in `Matches`. If its rows are snapshots of prices, each of which ends the
    quotes that it lacks, the column `odds_time` says when they were taken.
    """

    name: str
    line_word: str  # what messages call a row
    table: Table
    quotes: Mapping[QuoteKey, Quotes]
    faults: list[Fault] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    # Whether its quotes' times were counted back from `kickoff`, and so move when that does.
    relative_times: bool = False
    columns: tuple[FileColumn, ...] = ()  # how the file's columns were read
    file_name: str = ""  # of a table's file; empty for a DataFrame
    sheet: str = ""  # in a workbook of several
    usual_league: str = ""  # for rows that name none, unless another league has their teams
    mixed: bool = False  # whether its leagues are only names for matches that no other table places

    lines = Column[Ints]()
    league = Column[Ints]()
    sides = Column[Ints]()
    kickoff = Column[Times]()
    timed = Column[Bools]()
    goals = Column[Floats]()
    averaged = Column[Bools]()

    @property
    def leagues(self) -> tuple[str, ...]:
        return self.table.names["league"]

    @property
    def teams(self) -> tuple[str, ...]:
        return self.table.names["sides"]

    @property
    def statistics(self) -> Mapping[str, Floats]:
        return self.table.select(STATISTICS).columns

    @property
    def days(self) -> tuple[str, str]:
        """The dates of the first match and the last."""
        return str(self.kickoff.min())[:10], str(self.kickoff.max())[:10]

    def place(self, row: int) -> str:
        return f"{self.name}, {self.line_word} {self.lines[row]}"

    def with_columns(self, **columns: Array) -> Part:
        return replace(self, table=self.table.with_columns(columns))

    def with_labels(self, column: str, names: Iterable[str], index: Ints) -> Part:
        return replace(self, table=self.table.with_columns({column: index}, **{column: names}))

    def with_leagues(self, name_of_row: list[str]) -> Part:
        leagues, league = np.unique(name_of_row, return_inverse=True)
        return self.with_labels("league", leagues.tolist(), league)

    def where(self, keep: Bools) -> Part:
        if keep.all():
            return self
        gone = {self.place(row) for row in np.flatnonzero(~keep).tolist()}
        return replace(
            self,
            table=self.table.take(keep),
            quotes=of_matches(self.quotes, keep),
            faults=[fault for fault in self.faults if fault.place not in gone],
        )


def fixture_table(lines: Ints, teams: Iterable[str], sides: Ints, kickoff: Times) -> Table:
    """The columns that every part has, for unplayed matches of no stated league or season."""
    count = len(lines)
    columns: dict[str, Array] = {
        "lines": lines,  # each row's number in its file
        "sides": sides,  # home and away
        "kickoff": kickoff,
        "timed": np.ones(count, bool),
        "league": np.zeros(count, int),
        "season": UNKNOWN.repeat(count),
        "neutral": np.zeros(count, bool),
        "status": np.zeros(count, np.int8),
        "goals": np.full((count, 2), np.nan),
        "averaged": np.zeros(count, bool),  # whether the file has its own average or best prices
    }
    return Table(columns, {"sides": tuple(teams), "league": ("",)})
