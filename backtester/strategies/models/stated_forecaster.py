"""The forecaster that reads probabilities which were made elsewhere."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from backtester.datasets.predictions import TRAINED_UNTIL, learnt_by, stated_in, unused_columns
from backtester.datasets.side_table import SideTable
from backtester.engine.schedule import Progress, Schedule
from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Floats, Ints, firsts, gather, group_numbers
from backtester.market.market import Market
from backtester.market.selections import MARKETS
from backtester.strategies.models.answer_sheet import AnswerSheet
from backtester.strategies.models.forecaster import Forecaster
from backtester.strategies.models.questions import Question, question_named

_SHOWN = 3


class _StatedRows(NamedTuple):
    """What the tables say of one market."""

    source: Ints  # the table, and the row in it
    match: Ints
    line: Floats
    learnt: Ints  # in seconds
    chances: Floats  # a column for each of the market's outcomes; NaN where none is given


class StatedForecaster(Forecaster):
    """Writes the probabilities that some tables state on the sheets, as the slates go by."""

    def __init__(self, chances: dict[AnswerSheet, Floats], schedule: Schedule) -> None:
        """`chances` has each sheet's probabilities, with a row for each entry."""
        sheets = list(chances)
        super().__init__(next((sheet for sheet in sheets if sheet.is_scored), sheets[0]), sheets)
        self._chances = chances
        self._slates = {sheet: schedule.feed.offers.clock.slate[sheet.rows] for sheet in sheets}
        self._next_slate = 0

    def answer_until(self, slate: int, progress: Progress | None) -> dict[AnswerSheet, Ints]:
        answered: dict[AnswerSheet, Ints] = {}
        for sheet, chances in self._chances.items():
            entries = np.arange(*self._slates[sheet].searchsorted([self._next_slate, slate]))
            if len(entries):
                sheet.answer(entries, chances[entries].argmax(axis=1), chances[entries])
                answered[sheet] = entries
        self._next_slate = slate
        return answered


class PredictionReader:
    """Matches the rows of tables to fixtures, and notes the rows that cannot be used."""

    def __init__(self, schedule: Schedule, note: Callable[[str], None]) -> None:
        self._schedule, self._note = schedule, note
        self._tables: list[SideTable] = []
        self._stated: dict[Market, list[_StatedRows]] = defaultdict(list)

    def read(self, table: SideTable) -> None:
        number = len(self._tables)
        self._tables.append(table)
        stated, match = list(stated_in(table)), table.rows_in(self._schedule.feed.matches)
        if not len(table):
            self._note(f"{table.name} has no row with a date and two teams.")
        if unused := unused_columns(table):
            self._note(unused)
        if faults := list(map(str, table.rows.faults)):
            self._note(f"Rows with a fault: {len(faults):,} ({' '.join(faults[:_SHOWN])})")
        self._report_unmatched(table, match < 0)
        learnt, allowed = self._on_the_clock(table, match)
        for each in stated:
            given = np.isfinite(list(each.chances.values()))
            if len(table) and not given.any():
                self._note(f"In {table.name}, every probability of {each.market.name} is empty.")
            partly = allowed & given.any(axis=0) & ~given.all(axis=0)
            self._report(table, partly, f"left out of {each.market.name} for an empty cell")
            rows, blank = np.flatnonzero(allowed & given.all(axis=0)), np.full(len(table), np.nan)
            chances = np.column_stack([each.chances.get(n, blank) for n in each.market.outcomes])
            source = np.column_stack([np.full(len(rows), number), rows])
            if len(rows):
                self._stated[each.market].append(
                    _StatedRows(source, match[rows], each.lines[rows], learnt[rows], chances[rows])
                )

    def sheets(self) -> dict[AnswerSheet, Floats]:
        """A sheet for each market with usable rows, and its entries' probabilities."""
        sheets = {}
        for market in MARKETS.values():
            if market in self._stated:
                rows = _StatedRows(*map(np.concatenate, zip(*self._stated[market], strict=True)))
                if made := self._sheet(market, _latest(rows, self._tables)):
                    sheet, chances = made
                    sheets[sheet] = chances
        return sheets

    def _report_unmatched(self, table: SideTable, unmatched: Bools) -> None:
        """A file that serves picks too has rows for fixtures that a backtest's data lacks."""
        last = self._schedule.feed.matches.date.max()
        later = unmatched & (table.rows.kickoff.astype("datetime64[D]") > last)
        fix = "Check their dates, or map team names with --aliases."
        self._report(table, unmatched & ~later, "that match no fixture in the data", fix)
        if later.any():
            self._note(f"Rows for matches after the data ends on {last}: {later.sum():,}.")

    def _on_the_clock(self, table: SideTable, match: Ints) -> tuple[Ints, Bools]:
        """Until when each row learnt, and whether the row's match was offered no sooner."""
        offered = self._schedule.feed.offers.clock.offered
        if (learnt := learnt_by(table, match, self._schedule.feed.matches.date, offered)) is None:
            self._note(
                f"{table.name} has no column {TRAINED_UNTIL}, so nothing shows that its "
                "probabilities were made before their matches were offered."
            )
            return np.zeros(len(table), np.int64), match >= 0
        in_time = learnt <= offered[match]
        fix = (
            f"{TRAINED_UNTIL} is empty or later than that. A date alone covers its whole day, and "
            "a weekend's matches are usually offered as Friday begins. Train on the rows of "
            "feature_table whose result_known is no later than the first offered to be forecast, "
            "and give that offered with its time."
        )
        self._report(table, (match >= 0) & ~in_time, "refused for learning after the offer", fix)
        return learnt.astype(np.int64), (match >= 0) & in_time

    def _report(self, table: SideTable, which: Bools, what: str, fix: str = "") -> None:
        if len(rows := np.flatnonzero(which)):
            examples = "; ".join(f"{table.place(r)}, {table.describe(r)}" for r in rows[:_SHOWN])
            self._note(f"Rows {what}: {len(rows):,} ({examples}). {fix}".strip())

    def _sheet(self, market: Market, rows: _StatedRows) -> tuple[AnswerSheet, Floats] | None:
        offers = self._schedule.feed.offers
        question, chances = _completed(market, rows.chances)
        book = offers.book(market)
        # In the sheet's own order, with the line that is nearest to the main one first.
        off_main = np.abs(rows.line - gather(book.lines, book.main[rows.match]))
        order = np.lexsort((off_main, rows.match, offers.clock.slate[rows.match]))
        order = order[~np.isnan(chances[order]).any(axis=1)]
        if lacking := len(chances) - len(order):
            self._note(f"Rows left out of {market.name} for lack of a selection: {lacking:,}.")
        if not len(order):
            return None
        sheet = AnswerSheet(offers, question, rows.match[order], rows.line[order])
        unpriced = np.isnan(sheet.prices).all(axis=0) & self._schedule.on_offer[sheet.rows]
        if 0 < unpriced.sum() < len(order):
            self._note(f"Predictions of {market.name} with no price: {unpriced.sum():,}.")
        return sheet, chances[order]


def _latest(rows: _StatedRows, tables: list[SideTable]) -> _StatedRows:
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
    return _StatedRows._make(column[kept] for column in rows)


def _completed(market: Market, chances: Floats) -> tuple[Question, Floats]:
    """The question that the given selections answer, and the probabilities of its answers.

    One answer may be left to follow from the others. It is forecast, but not bet on.
    """
    columns = dict(zip(market.outcomes, chances.T, strict=True))
    given = tuple(name for name, column in columns.items() if not np.isnan(column).all())
    question = question_named(given[0]) if len(given) == 1 else Question.of(market)
    if not question.exclusive or len(question.among) > len(given) + 1:
        question = Question(given, given, exclusive=False)
        return question, np.column_stack([columns[name] for name in given])
    blank = np.full(len(chances), np.nan)
    table = np.column_stack([columns.get(name, blank) for name in question.among])
    rest = np.maximum(1 - np.nansum(table, axis=1, keepdims=True), 0)
    table = np.where(np.isnan(table) & (np.isnan(table).sum(axis=1) == 1)[:, None], rest, table)
    return replace(question, backed=given), table / table.sum(axis=1, keepdims=True)
