"""A user's table of things about matches, such as predictions, keyed by date and teams."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from backtester.datasets.files import Input, as_list, expand
from backtester.datasets.merging.match_identity import MatchKey, find_matches
from backtester.datasets.parsing.checks.bad_rows import without_bad_rows
from backtester.datasets.parsing.formats.tables import TextTable, read_tables, shown, tidy
from backtester.datasets.parsing.header.candidates import Candidates
from backtester.datasets.parsing.header.columns import KEYS, lacks, layout, named_columns, renames
from backtester.datasets.parsing.header.suggestions import for_keys, tables_or_advice
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.keyed_rows import KeyedRows, keyed_rows
from backtester.datasets.parsing.values import dates
from backtester.datasets.parsing.values.numbers import any_numbers
from backtester.datasets.parsing.values.team_names import read_aliases
from backtester.datasets.reading import Aliases, DateOrder, OddsFormat, Reading, Renames
from backtester.errors import BacktestError, unknown
from backtester.market.arrays import Bools, Floats, Ints, Times
from backtester.market.matches import Matches


@dataclass(frozen=True, eq=False)
class SideTable:
    """Columns are asked for by name, in any case and spacing. Every method gives a value a row."""

    rows: KeyedRows
    reading: Reading

    def __len__(self) -> int:
        return len(self.rows.table)

    @property
    def name(self) -> str:
        return self.rows.table.name

    @property
    def columns(self) -> list[str]:
        """The names of the columns other than the date and the teams."""
        keys = [self.rows.layout.fields[key] for key in KEYS]
        return [
            name for n, name in enumerate(self.rows.table.header) if squash(name) and n not in keys
        ]

    def find(self, *names: str) -> str | None:
        """The first of some usual names for a column that this table has."""
        return next((name for name in names if squash(name) in self._numbers()), None)

    def is_unnamed(self, heading: str) -> bool:
        """Whether the user gave a column no other name."""
        return all(squash(heading) != squash(theirs) for _, theirs in self.reading.columns)

    def match_keys(self) -> list[MatchKey]:
        """Each row's day and sides, whose case does not count."""
        teams = [name.casefold() for name in self.rows.teams]
        days = self.rows.kickoff.astype("datetime64[D]").tolist()
        return [
            (d, teams[h], teams[a])
            for d, (h, a) in zip(days, self.rows.sides.tolist(), strict=True)
        ]

    def rows_in(self, matches: Matches) -> Ints:
        """Each row's match, or -1."""
        return find_matches(matches, self.match_keys())

    def texts(self, column: str) -> list[str]:
        """Trimmed text, empty where there is no value."""
        texts, index = self.rows.table.distinct(self._number(column))
        tidied = list(map(tidy, texts))
        return [tidied[n] for n in index.tolist()]

    def numbers(self, column: str) -> Floats:
        """A column's numbers; NaN where there is no value."""
        return any_numbers(self.rows.table, self._number(column))

    def known_times(self, column: str, days: Times) -> tuple[Times, Bools]:
        """When each row's values were surely known, or NaT, and which rows state a time of day.

        A date alone has passed only when its day is over. `days` has the day of each row's match,
        which the row itself may put a day earlier.
        """
        table, found = self.rows.table, self.rows.layout
        columns = [self._number(column), found.fields["date"]]
        order = dates.date_order(table, columns, self.reading.date_order, found.site)
        moments, timed = dates.moments(table, columns[0], order, self.rows.zone)
        day = moments.astype("datetime64[D]")
        last_day = np.where(
            day >= self.rows.kickoff.astype("datetime64[D]"), np.fmax(day, days), day
        )
        return np.where(timed, moments, last_day + np.timedelta64(1, "D")), timed

    def place(self, row: int) -> str:
        """A row's file and line."""
        return self.rows.table.place(row)

    def describe(self, row: int) -> str:
        home, away = (shown(self.rows.teams[side]) for side in self.rows.sides[row])
        return f"{home} v {away} on {self.rows.kickoff[row].astype('datetime64[D]')}"

    def error(self, row: int, column: str, fault: str) -> BacktestError:
        """An error that reads: file, line: "the cell" and then the fault."""
        return self.rows.table.error(row, self._number(column), fault)

    def _numbers(self) -> dict[str, int]:
        return named_columns(tuple(self.rows.table.header), self.reading.columns)

    def _number(self, column: str) -> int:
        if "%" in column and column in self.rows.table.header:  # `Home %` is not `Home`
            return self.rows.table.header.index(column)
        if (number := self._numbers().get(squash(column))) is None:
            raise unknown(f"column in {self.name} named", column, map(shown, self.columns))
        return number


def read_side_tables(
    sources: Input | Iterable[Input],
    *,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    odds_format: OddsFormat | None = None,
    aliases: Aliases | None = None,
    zone: str | None = None,
) -> list[SideTable]:
    """A table for each file, sheet or DataFrame. `columns` may rename any column."""
    chosen = renames(columns, others=tuple(columns or ()))
    return side_tables(
        sources, Reading(chosen, date_order, odds_format, read_aliases(aliases), zone)
    )


def _side_table(table: TextTable, reading: Reading) -> SideTable:
    rows, bad_rows = without_bad_rows(table, partial(keyed_rows, reading=reading))
    return SideTable(replace(rows, faults=[*bad_rows, *rows.faults]), reading)


def side_tables(sources: Input | Iterable[Input], reading: Reading) -> list[SideTable]:
    def likely(table: TextTable, chosen: Renames) -> list[Candidates]:
        return for_keys(table, layout(tuple(table.header), chosen).fields)

    return [
        _side_table(table, reading)
        for source in expand(as_list(sources))
        for table in tables_or_advice(partial(read_tables, source), lacks, likely, reading.columns)
    ]
