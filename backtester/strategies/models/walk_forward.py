"""The forecaster that fits a model on the past, forecasts until the next fit, and fits again."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Any

import numpy as np

from backtester.engine.schedule import Progress, Schedule
from backtester.errors import BacktestError, unknown
from backtester.market.arrays import Array, Bools, Floats, Ints, firsts, groups
from backtester.market.offers import Offers
from backtester.strategies.models.answer_sheet import AnswerSheet, from_goals, matches_and_lines
from backtester.strategies.models.estimators import names_optional
from backtester.strategies.models.forecaster import Forecaster, pools_of
from backtester.strategies.models.history import Past, TrainingData, under_either_names
from backtester.strategies.models.inspection import FittedModel, HeldOut, ModelLog
from backtester.strategies.models.questions import Question
from backtester.strategies.models.result_order import ResultOrder

# For each match, the number of the period that the match belongs to. Weeks begin on Tuesday.
PERIODS: dict[str, Callable[[Offers], Ints]] = {
    "season": lambda offers: offers.matches.season,
    "month": lambda offers: offers.matches.kickoff.astype("datetime64[M]").astype(int),
    "week": lambda offers: (offers.matches.date.astype(int) + 2) // 7,
    "slate": lambda offers: offers.clock.slate,
    "never": lambda offers: np.zeros(len(offers.matches), int),
}


@dataclass(frozen=True)
class Training:
    """How a model is fitted and asked. The fields are those of `ModelStrategy`."""

    fit: Callable[[Past], Any]
    predict: Callable[[Any, Floats, Floats], tuple[Array, ...]]
    note: Callable[[str], None]
    gives_goals: bool  # whether `predict` gives expected goals, and not answers
    row_by_row: bool  # whether one call of `predict` may hold several slates
    takes_missing: bool
    refit: str
    window: int | None
    min_history: int
    pooled: bool

    def __post_init__(self) -> None:
        if self.refit not in PERIODS:
            raise unknown("refit period", self.refit, PERIODS)
        if self.min_history < 1:
            raise BacktestError(f"min_history is 1 or more, not {self.min_history}.")


class WalkForward(Forecaster):
    """Fits a model for each pool of matches. The pools take turns in the order of the clock."""

    def __init__(
        self,
        schedule: Schedule,
        main: Question,
        bet_on: list[Question],
        training: Training,
        log: ModelLog,
    ) -> None:
        feed, offers = schedule.feed, schedule.feed.offers
        sheets = {
            question: AnswerSheet(
                offers, question, *matches_and_lines(offers, question, question == main)
            )
            for question in dict.fromkeys([main, *bet_on])
        }
        super().__init__(sheets[main], [sheets[question] for question in bet_on])
        self._schedule, self._training, self._log = schedule, training, log

        line_varies = bool(main.market.lines) and isinstance(main.line, str)
        self._data = TrainingData(feed, self.main, line_varies and not training.gives_goals)
        log.features = self._data.names
        first_needed = len(feed.names) if training.takes_missing else 0
        usable = np.asarray(np.isfinite(self._data.features[:, first_needed:]).all(axis=1))

        order, period = offers.clock.offer_order, PERIODS[training.refit](offers)
        self._walks = [
            Walk(offers, order[pool], usable, period, training.window)
            for pool in groups(pools_of(offers.matches, training.pooled)[order])
        ]
        # A heap of each walk's next slate, and the walk's index.
        self._queue = sorted((walk.slates[0], index) for index, walk in enumerate(self._walks))

    def answer_until(self, slate: int, progress: Progress | None) -> dict[AnswerSheet, Ints]:
        slate_ends = self._schedule.feed.offers.clock.slate_ends
        answered: dict[AnswerSheet, list[Ints]] = defaultdict(list)
        with names_optional():
            while self._queue and self._queue[0][0] < slate:
                now, index = heappop(self._queue)
                walk = self._walks[index]
                if walk.due:
                    self._fit(walk)
                for sheet, entries in self._forecast(walk).items():
                    if len(entries):
                        answered[sheet].append(entries)
                if walk.turn < len(walk.slates):
                    heappush(self._queue, (walk.slates[walk.turn], index))
                if progress:
                    progress(int(slate_ends[now]), int(slate_ends[-1]))
        return {sheet: np.concatenate(parts) for sheet, parts in answered.items()}

    def _fit(self, walk: Walk) -> None:
        rows = walk.training_rows(self._training.min_history)
        if rows is None:
            return

        def fit(headings: tuple[str, ...]) -> tuple[Past, Any]:
            past = self._data.past(rows, walk.upcoming, headings)
            return past, self._training.fit(past)

        past, model = under_either_names(fit, self._data.names)
        if model is not None:
            first = past.upcoming
            league = None if self._training.pooled else first.league
            walk.fitted = FittedModel(
                model, league, first.season, first.date, len(rows), past.names
            )
            self._log.add(walk.fitted)

    def _forecast(self, walk: Walk) -> dict[AnswerSheet, Ints]:
        """Move a walk on, and answer the matches that are passed."""
        training, fitted = self._training, walk.fitted
        rows = walk.step(training.row_by_row and fitted is not None, self._schedule.slates)
        if fitted is None or not len(rows):
            return {}
        fitted._forecast_rows.append(rows)
        if fitted.league in self._log.descriptions and self._schedule.on_offer[rows].any():
            training.note(self._log.descriptions.pop(fitted.league))
        predicted = training.predict(fitted.model, self._data.features[rows], self._data.odds[rows])
        answered = {}
        for sheet in self.sheets:
            entries, places = sheet.entries(rows)
            if training.gives_goals:
                goals = [np.asarray(values)[places] for values in predicted]
                sheet.answer(entries, *from_goals(sheet.question, sheet.lines[entries], *goals))
            else:
                sheet.answer(entries, *predicted)
            answered[sheet] = entries
        return answered

    def notes(self) -> list[str]:
        if (self.main.pick >= 0).any():
            return []
        needs = f"{self._training.min_history} earlier matches with all its features"
        if not (self._training.gives_goals or self.main.question.label):
            needs += f", and a result in {self.main.question.market.name}"
        return [f"It never began: it needs {needs}. Load more seasons."]

    def held_out(self) -> list[HeldOut]:
        sheet, data, held_out = self.main, self._data, []
        for fitted in self._log.models():
            if not fitted._forecast_rows:
                continue
            rows = np.concatenate(fitted._forecast_rows)
            happened = sheet.shares[:, sheet.first[rows]].T > 0
            decided = happened.any(axis=1)
            if decided.any():
                rows, happened = rows[decided], happened[decided]
                lines = sheet.lines[sheet.first[rows]]
                held_out.append(
                    HeldOut(fitted.model, rows, data.features, data.odds, lines, happened)
                )
        return held_out


class Walk:
    """One pool's way through its matches, with a turn for each slate that has any of them."""

    def __init__(
        self, offers: Offers, rows: Ints, usable: Bools, period: Ints, window: int | None
    ) -> None:
        """`rows` are in the order of the offers. Only `usable` matches reach the model."""
        clock, matches = offers.clock, offers.matches
        starts = firsts(clock.slate[rows])
        self.fitted: FittedModel | None = None
        self.turn = 0
        self.slates: list[int] = clock.slate[rows[starts]].tolist()
        self._rows, self._usable, self._starts = rows, usable, [*starts.tolist(), len(rows)]
        self._periods = np.maximum.accumulate(np.maximum.reduceat(period[rows], starts)).tolist()
        seasons = np.maximum.accumulate(np.maximum.reduceat(matches.season[rows], starts))
        self._since = np.zeros_like(seasons) if window is None else seasons.astype(int) - window

        played = np.sort(rows[usable[rows] & matches.played[rows]])
        results = ResultOrder(clock.known[played], matches.season[played])
        self._played, self._season = played[results.order], results.season
        self._oldest = results.first(self._since).tolist()
        self._known = results.count(clock.offered[rows[starts]]).tolist()

    @property
    def due(self) -> bool:
        """Whether to fit before this turn."""
        return self.fitted is None or self._periods[self.turn] > self._periods[self.turn - 1]

    @property
    def upcoming(self) -> int:
        """The first match of this turn."""
        return int(self._rows[self._starts[self.turn]])

    def training_rows(self, least: int) -> Ints | None:
        """The matches of the window whose results are known at this turn, if there are enough."""
        span = slice(self._oldest[self.turn], self._known[self.turn])
        if span.stop - span.start < least:
            return None
        season = self._season[span]
        order = np.argsort(season, kind="stable")
        order = order[season[order] >= self._since[self.turn]]
        return self._played[span][order] if len(order) >= least else None

    def step(self, to_next_fit: bool, slates: int) -> Ints:
        """Move on by one turn, or up to the next fit. Return the usable matches that are passed."""
        first, self.turn = self.turn, self.turn + 1
        if to_next_fit:
            next_fit = bisect_right(self._periods, self._periods[first])
            self.turn = min(next_fit, bisect_left(self.slates, slates))
        rows = self._rows[self._starts[first] : self._starts[self.turn]]
        return rows[self._usable[rows]]
