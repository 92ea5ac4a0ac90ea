"""One question, asked of every match at each of its lines: its prices, and a model's answers."""

from __future__ import annotations

import numpy as np

from backtester.engine.bets import SLACK, Forecast
from backtester.engine.decision_columns import ForecastColumns, answer_codes
from backtester.errors import BacktestError
from backtester.market.arrays import Array, Bools, Floats, Ints, firsts, gather
from backtester.market.offers import Offers
from backtester.market.prices import terms_of
from backtester.market.score_grids import ScoreGrids
from backtester.market.selections import SELECTIONS, by_selection, shares_by_result
from backtester.market.settlement import shares_won
from backtester.strategies.models.calibration import log_odds
from backtester.strategies.models.questions import EVERY_LINE, Question

NO_PICK = -1
_BLOCK = 2000  # grids at a time, whose chances of each count serve all the answers


def matches_and_lines(offers: Offers, question: Question, everywhere: bool) -> tuple[Ints, Floats]:
    """The matches and lines at which a question is put, the main line first.

    `everywhere` includes the matches that have no quote, as a forecast needs none.
    """
    market, count = question.market, len(offers.matches)
    rows, lines, book = np.arange(count), np.full(count, np.nan), offers.book(market)
    if market.lines is None:
        built = shares_by_result(SELECTIONS[question.codes[0]]) is not None
        kept = book.priced | everywhere | (built & offers.priced)
        return rows[kept], lines[kept]
    if not isinstance(question.line, str):
        lines[:] = question.line
    else:
        lines = gather(book.lines, book.main, market.lines.usual or np.nan)
    kept = everywhere | (book.find(rows, lines) >= 0)
    others = np.flatnonzero((book.lines != lines[book.rows]) & (question.line == EVERY_LINE))
    return np.append(rows[kept], book.rows[others]), np.append(lines[kept], book.lines[others])


def from_goals(question: Question, lines: Floats, *goals: Floats) -> tuple[Ints, Floats]:
    """The picks and probabilities that follow from two expected goals, and ρ if there is one."""
    if len(goals) not in (2, 3) or any(np.shape(each) != lines.shape for each in goals):
        raise BacktestError("predict must give two arrays: home and away expected goals.")
    if not np.isfinite(goals).all():
        raise BacktestError("Expected goals must be numbers, and some are missing or infinite.")
    grids = ScoreGrids.of(*[*goals, np.zeros(len(lines))][:3])
    chances = np.empty((len(lines), len(question.among)))
    for at_line, these in by_selection(np.zeros(len(lines), int), lines):
        for block in np.array_split(these, len(these) // _BLOCK + 1):
            part = grids.take(block)
            for answer, code in enumerate(question.codes):
                chances[block, answer] = part.chance(SELECTIONS[code]._replace(line=at_line.line))
    return chances.argmax(axis=1), chances


def _rounded(values: Floats) -> Floats:
    """The last digits depend on how many matches are multiplied at once, and must not show."""
    return np.where(np.abs(values) > 1e-6, values.round(12), values)


class AnswerSheet:
    """An entry is a match at one line. Entries are in the order of the offers.

    The tables have a row for each answer, and a column for each entry.
    """

    def __init__(self, offers: Offers, question: Question, rows: Ints, lines: Floats) -> None:
        order = np.lexsort((rows, offers.clock.slate[rows]))
        self.question, self.rows, self.lines = question, rows[order], lines[order]
        self.count = np.bincount(rows, minlength=len(offers.matches)).astype(np.int16)
        self.first = np.zeros(len(self.count), np.int32)
        self.first[self.rows[::-1]] = np.arange(len(rows))[::-1]
        tables = [np.full((len(question.among), len(rows)), np.nan) for _ in range(6)]
        # Net of slippage and commission; margin-free; and the share of a stake that won or lost.
        self.prices, self.market, self.shares = tables[:3]
        # The model's own probabilities, what calibration weighs, and the ones to stake on.
        self.own, self.scores, self.staked = tables[3:]
        self.pick = np.full(len(rows), NO_PICK, np.int8)
        self.picked = np.zeros(self.own.shape, bool)  # several classifiers may each pick one
        self.too_good = np.zeros(len(rows), bool)  # whether the forecasts before it were
        for answer, code in enumerate(question.codes):
            self._price(offers, answer, np.full(len(rows), code))

    def _price(self, offers: Offers, answer: int, codes: Ints) -> None:
        rows, lines, selection = self.rows, self.lines, SELECTIONS[self.question.codes[answer]]
        terms = terms_of(offers.book, rows, codes, lines, np.zeros(len(rows), bool))
        self.prices[answer] = terms.net_odds(offers.slippage, False)
        self.shares[answer] = shares_won(offers.matches, rows, codes, lines)
        self.market[answer] = offers.chances().of(rows, codes, lines)
        if shares_by_result(selection) is None:
            # Where the market is incomplete, the grid that other prices imply is no proof of value.
            book = offers.book(selection.market)
            lacking = np.isnan(gather(book.fair[:, 0], book.find(rows, lines)))
            self.market[answer, lacking] = np.fmin(self.market[answer], 1 / terms.odds)[lacking]

    def entries(self, rows: Ints) -> tuple[Ints, Ints]:
        """The entries of some matches, and for each entry its match's index in `rows`."""
        counts = self.count[rows]
        owner = np.repeat(np.arange(len(rows)), counts)
        entries = (self.first[rows] - counts.cumsum() + counts)[owner] + np.arange(len(owner))
        lined = ~np.isnan(self.lines[entries]) | (self.question.market.lines is None)
        return entries[lined], owner[lined]

    def answer(self, entries: Ints, picks: Array, opinion: Floats) -> None:
        """Write down what `ModelStrategy.predict` returns."""
        picks, opinion = np.asarray(picks), _rounded(np.asarray(opinion, float))
        self._check(len(entries), picks, opinion)
        if opinion.ndim == 2:
            self.own[:, entries], self.scores[:, entries] = opinion.T, log_odds(opinion.T)
        else:
            self.scores[:, entries] = opinion
        if picks.ndim == 2:
            self.pick[entries], self.picked[:, entries] = opinion.argmax(axis=1), picks.T
        else:
            self.pick[entries] = picks
            self.picked[self.pick[entries], entries] = True

    def _check(self, count: int, picks: Array, opinion: Floats) -> None:
        among = self.question.among
        shapes = (count,), (count, len(among))
        fits = picks.shape in shapes and opinion.shape in shapes and picks.dtype.kind in "biuf"
        if not (fits and ((picks >= 0) & (picks < len(among))).all()):
            raise BacktestError(
                f"For each of {count} fixtures, predict must give a pick, as an index into "
                f"{', '.join(among)}, and a probability for each of those or one score."
            )
        if opinion.ndim == 2:
            wrong = ~((opinion >= 0) & (opinion <= 1)).all(axis=1)
            wrong |= (np.abs(opinion.sum(axis=1) - 1) > SLACK) & self.question.exclusive
            if wrong.any():
                raise BacktestError(
                    f"{tuple(opinion[wrong.argmax()].tolist())} are not probabilities of "
                    f"{', '.join(among)}. Give one for each, from 0 to 1, that add up to 1."
                )

    @property
    def is_scored(self) -> bool:
        """Whether the answers are few enough to be scored as forecasts."""
        return 2 <= len(self.question.among) <= 3

    def answered(self, row: int) -> range:
        """A match's entries from the first that is answered, which is its main line's."""
        start = self.first.item(row)
        stop = start + self.count.item(row)
        while start < stop and self.pick.item(start) == NO_PICK:
            start += 1
        return range(start, stop)

    def line(self, entry: int) -> float | None:
        return self.lines.item(entry) if self.question.market.lines else None

    def forecast(self, entry: int) -> Forecast:
        among, own = self.question.among, tuple(self.own[:, entry].tolist())
        stated = own if self.question.exclusive and own[0] == own[0] else None
        fields = among[self.pick.item(entry)], stated, among, self.line(entry)
        return tuple.__new__(Forecast, fields)  # `answer` has checked them

    def chances(self, entry: int) -> dict[str, float]:
        staked = zip(self.question.among, self.staked[:, entry].tolist(), strict=True)
        return {name: chance for name, chance in staked if chance == chance}

    def all_forecasts(self) -> tuple[Ints, ForecastColumns]:
        """The answered matches, and each match's forecast at its main line."""
        if not self.is_scored:
            return np.empty(0, int), ForecastColumns.of([])
        question, answered = self.question, np.flatnonzero(self.pick >= 0)
        entries = answered[firsts(self.rows[answered])]
        chances = np.zeros((len(entries), 3))
        stated = self.own[:, entries].T if question.exclusive else np.nan
        chances[:, : len(question.among)] = stated
        chances[np.isnan(chances[:, 0]), 2] = 0
        among = np.broadcast_to(np.array(answer_codes(question.among), np.int16), chances.shape)
        picks = question.codes[self.pick[entries]]
        return self.rows[entries], ForecastColumns(picks, among, chances, self.lines[entries])

    def backable(self, entries: Ints, only_picks: bool) -> Floats:
        """The net price of each answer that may be backed, and NaN for the others."""
        prices, picked = self.prices.take(entries, 1), self.picked.take(entries, 1)
        allowed: Bools = self.question.bet_on[:, None] & (prices > 1)
        return np.where(allowed & (picked | (not only_picks)), prices, np.nan)
