from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from backtester.datasets.merging.aliases import read_aliases
from backtester.datasets.parsing.side_table import SideTable, read_side_tables
from backtester.datasets.predictions import TRAINED_UNTIL, learnt_by, stated_in, unread_columns
from backtester.engine.column_model import Progress
from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Floats, Ints, firsts, gather, group_numbers, groups
from backtester.market.market import Market
from backtester.market.selections import MARKETS
from backtester.strategies.models.answer_sheet import AnswerSheet
from backtester.strategies.models.calibrated import OwnEdges
from backtester.strategies.models.targets import Target, target_named

_SHOWN = 3
_AS_PARAMETERS = (
    " For predictions, these options are parameters, like "
    "predictions:file=FILE,date_order=dmy,columns=home:Heim+away:Gast."
)


class _Rows(NamedTuple):
    """What the tables say of one market."""

    source: Ints  # the table, and the row in it
    match: Ints
    line: Floats
    learnt: Ints  # in seconds
    chances: Floats  # a column for each of the market's outcomes; NaN where none is given


class Predictions(OwnEdges):
    """Backs the edges in probabilities that were made elsewhere, calibrated like any model's."""

    file: Any = ""  # with date, home, away and columns like p_home. In Python, also a DataFrame.
    min_edge: float | None = 0.0
    columns: tuple[str, ...] = ()  # each NAME:HEADER
    aliases: str | None = None  # beyond those that the matches were loaded with
    date_order: str | None = None

    def _make_sheets(self) -> tuple[AnswerSheet, list[AnswerSheet]]:
        if isinstance(self.file, str) and not self.file:
            raise BacktestError("It needs a file of probabilities: predictions:file=FILE.")
        said: dict[Market, list[_Rows]] = defaultdict(list)
        try:
            tables = self._tables()
            for number, table in enumerate(tables):
                self._read(table, number, said)
        except BacktestError as error:
            raise BacktestError(f"{error}{_AS_PARAMETERS * ('--' in str(error))}") from None
        self._chances: dict[AnswerSheet, Floats] = {}
        for market in (market for market in MARKETS.values() if market in said):
            self._add_sheet(
                market, _Rows(*map(np.concatenate, zip(*said[market], strict=True))), tables
            )
        if not (sheets := list(self._chances)):
            raise BacktestError(" ".join(["None of its predictions can be used.", *self._notes]))
        self._told = 0
        return next((sheet for sheet in sheets if sheet.forecasts), sheets[0]), sheets

    def _tables(self) -> list[SideTable]:
        return read_side_tables(
            self.file,
            columns=dict(str(pair).partition(":")[::2] for pair in self.columns),
            date_order=self.date_order,  # type: ignore[arg-type]
            aliases={**self._feed.matches.aliases, **read_aliases(self.aliases)},
        )

    def _read(self, table: SideTable, number: int, said: dict[Market, list[_Rows]]) -> None:
        stated, match = list(stated_in(table)), table.rows_in(self._feed.matches)
        if not len(table):
            self.note(f"{table.name} has no row with a date and two teams.")
        if unread := unread_columns(table):
            self.note(f"Columns that name no selection, and are not bet on: {', '.join(unread)}.")
        if faults := list(map(str, table.rows.faults)):
            self.note(f"Rows with a fault: {len(faults):,} ({' '.join(faults[:_SHOWN])})")
        fix = "Check their dates, or map team names with --aliases."
        self._report(table, match < 0, "that match no fixture in the data", fix)
        learnt, allowed = self._on_the_clock(table, match)
        for each in stated:
            given = np.isfinite(list(each.chances.values()))
            partly = allowed & given.any(axis=0) & ~given.all(axis=0)
            self._report(table, partly, f"left out of {each.market.name} for an empty cell")
            rows, blank = np.flatnonzero(allowed & given.all(axis=0)), np.full(len(table), np.nan)
            chances = np.column_stack([each.chances.get(n, blank) for n in each.market.outcomes])
            source = np.column_stack([np.full(len(rows), number), rows])
            if len(rows):
                columns = match, each.lines, learnt, chances
                said[each.market].append(_Rows._make([source, *(each[rows] for each in columns)]))

    def _on_the_clock(self, table: SideTable, match: Ints) -> tuple[Ints, Bools]:
        """Until when each row learnt, and whether it stands for a match offered no sooner."""
        offered = self._feed.offers.clock.offered
        if (learnt := learnt_by(table, match, self._feed.matches.date, offered)) is None:
            self.note(
                f"{table.name} has no column {TRAINED_UNTIL}, so nothing shows that its "
                "probabilities were made before their matches were offered."
            )
            return np.zeros(len(table), np.int64), match >= 0
        in_time = learnt <= offered[match]
        fix = (
            f"{TRAINED_UNTIL} is empty or later than that. A date alone covers its whole day, and "
            "a weekend's matches are usually offered as Friday begins. Train on the rows of "
            "feature_table whose result_known is no later than the first offered to be forecast."
        )
        self._report(table, (match >= 0) & ~in_time, "refused for learning after the offer", fix)
        return learnt.astype(np.int64), (match >= 0) & in_time

    def _report(self, table: SideTable, which: Bools, what: str, fix: str = "") -> None:
        if len(rows := np.flatnonzero(which)):
            examples = "; ".join(f"{table.place(r)}, {table.describe(r)}" for r in rows[:_SHOWN])
            self.note(f"Rows {what}: {len(rows):,} ({examples}). {fix}".strip())

    def _add_sheet(self, market: Market, rows: _Rows, tables: list[SideTable]) -> None:
        offers, rows = self._feed.offers, _latest(rows, tables)
        question, chances = _completed(market, rows.chances)
        book = offers.book(market)
        # In the sheet's own order, with the line that is nearest to the main one first.
        off_main = np.abs(rows.line - gather(book.lines, book.main[rows.match]))
        order = np.lexsort((off_main, rows.match, offers.clock.slate[rows.match]))
        order = order[~np.isnan(chances[order]).any(axis=1)]
        if lacking := len(chances) - len(order):
            self.note(f"Rows left out of {market.name} for lack of a selection: {lacking:,}.")
        if len(order):
            sheet = AnswerSheet(offers, question, rows.match[order], rows.line[order])
            self._chances[sheet] = chances[order]
            unpriced = np.isnan(sheet.prices).all(axis=0) & self._on_offer[sheet.rows]
            if 0 < unpriced.sum() < len(order):
                self.note(f"Predictions of {market.name} with no price: {unpriced.sum():,}.")

    def _answer_until(self, slate: int, progress: Progress | None) -> None:
        if not self._told:
            slates = self._feed.offers.clock.slate
            self._slates_of = {sheet: slates[sheet.rows] for sheet in self._sheets}
        for sheet, chances in self._chances.items():
            entries = np.arange(*self._slates_of[sheet].searchsorted([self._told, slate]))
            sheet.answer(entries, chances[entries].argmax(axis=1), chances[entries])
            for pool in groups(self._pool_of[sheet.rows[entries]]):
                self._answered(sheet, entries[pool])
        self._told = slate

    def _close(self) -> None:
        self._chances, self._slates_of = {}, {}
        super()._close()


def _latest(rows: _Rows, tables: list[SideTable]) -> _Rows:
    """For each match and line, the row that learnt the most."""
    same = group_numbers(rows.match, rows.line)
    order = np.lexsort((-rows.learnt, same))
    kept = order[firsts(same[order])]
    agrees = np.isclose(rows.chances, rows.chances[kept[same]], equal_nan=True).all(axis=1)
    if (clash := ~agrees & (rows.learnt == rows.learnt[kept[same]])).any():
        (number, row), (other, its_row) = rows.source[[kept[same[clash.argmax()]], clash.argmax()]]
        raise BacktestError(
            f"{tables[number].place(row)} and {tables[other].place(its_row)} give different "
            f"probabilities for {tables[number].describe(row)}. Keep one of them."
        )
    return _Rows._make(column[kept] for column in rows)


def _completed(market: Market, chances: Floats) -> tuple[Target, Floats]:
    """The question that the given selections answer, and the probabilities of its answers.

    One answer may be left to follow from the others. It is forecast, but not bet on.
    """
    columns = dict(zip(market.outcomes, chances.T, strict=True))
    given = tuple(name for name, column in columns.items() if not np.isnan(column).all())
    question = target_named(given[0]) if len(given) == 1 else Target.of(market)
    if not question.exclusive or len(question.among) > len(given) + 1:
        question = Target(given, given, exclusive=False)
        return question, np.column_stack([columns[name] for name in given])
    blank = np.full(len(chances), np.nan)
    table = np.column_stack([columns.get(name, blank) for name in question.among])
    rest = np.maximum(1 - np.nansum(table, axis=1, keepdims=True), 0)
    table = np.where(np.isnan(table) & (np.isnan(table).sum(axis=1) == 1)[:, None], rest, table)
    return replace(question, backed=given), table / table.sum(axis=1, keepdims=True)
