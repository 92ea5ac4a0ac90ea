"""ModelStrategy: any scikit-learn estimator as a walk-forward strategy, in any market."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from functools import partial
from heapq import heappop, heappush
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from backtester.engine.column_model import EVENT_HOOKS, Progress
from backtester.engine.fixture_feed import FixtureFeed
from backtester.errors import BacktestError, unknown
from backtester.market.arrays import Array, Bools, Floats, Ints, groups
from backtester.strategies.models import estimators, inspection
from backtester.strategies.models.answer_sheet import AnswerSheet, asked_of, from_goals
from backtester.strategies.models.calibrated import CalibratedStrategy
from backtester.strategies.models.history import PERIODS, History, Past, Walk
from backtester.strategies.models.inspection import FittedModel, HeldOut
from backtester.strategies.models.questions import goal_questions, one_question
from backtester.strategies.models.targets import GOALS, Target

if TYPE_CHECKING:
    from pandas import DataFrame


class ModelStrategy(CalibratedStrategy):
    """Fits `estimator` on past matches' `features`, again at each `refit`, and bets its picks.

    To change the model, override `fit` or `predict`. To change the bets, override `on_fixture`,
    in which `self.forecast(fixture)` and `self.chances(fixture)` give the model's view.
    """

    estimator: Any = None
    target: str = "result"  # result, a market, a selection, or goals
    line: float | str | None = None  # a number or main; with expected goals, also all
    markets: Sequence[str] = ()  # what expected goals are bet in: some markets, or all
    refit: str = "season"  # season, month, week, slate or never
    min_history: int = 300  # matches needed before the first fit
    # Whether the estimator takes NaN. If not, fixtures with a missing feature are passed over.
    takes_missing: ClassVar[bool] = False
    # A promise that `predict` treats each row by itself. It then gets many slates in one call.
    row_by_row: ClassVar[bool] = False
    models_kept: ClassVar[int] = 12  # the latest, or each league's, in `fitted_models`

    def fit(self, past: Past) -> Any:
        """Return a model fitted on past matches, or None to wait for more of them."""
        self._named = True
        question = None if self._gives_goals else self.question
        return estimators.fitted(self.estimator, self.seed, past, question)

    def predict(self, model: Any, features: Floats, odds: Floats) -> tuple[Array, ...]:
        """Each fixture's pick, as an index into `question.among`, and the model's opinion.

        That is a column of probabilities for each answer, or one flat array of scores. With
        `target = "goals"`, it gives the two sides' expected goals instead, and perhaps ρ.
        """
        names = self._names if self._named or hasattr(model, "feature_names_in_") else None
        ask = partial(estimators.by_name, features=features, names=names)
        if self._gives_goals:
            return tuple(np.ravel(ask(side.predict)) for side in model)
        question = self.question
        if hasattr(model, "classes_"):
            return tuple(ask(partial(estimators.classified, model, answers=len(question.among))))
        lines = features[:, -1] if isinstance(question.line, str) else question.line
        return question.decide(np.ravel(ask(model.predict)), lines)

    @property
    def question(self) -> Target:
        """What it forecasts."""
        if self._gives_goals:
            return goal_questions(self.target, self.markets, self.line)[0]
        return one_question(self.target, self.markets, self.line)

    @property
    def fitted_models(self) -> list[FittedModel]:
        """The latest models, oldest first."""
        return sorted((each for kept in self._fitted for each in kept), key=lambda m: m.date)

    def importances(self, repeats: int = 5, seed: int = 0) -> DataFrame:
        """How much worse the forecasts get when each feature is shuffled.

        Each of `fitted_models` is judged on the matches that it forecast, which it had not seen.
        """
        with estimators.names_optional():
            return inspection.importances(self._held_out, self._ask, self._names, repeats, seed)

    def note_model(self, past: Past, text: str) -> None:
        """Describe the model being fitted. The report prints that if it meets a scored fixture."""
        first = past.upcoming
        when = first.season if self.refit == "season" else first.date
        self._unreported[self._pool_of[first.id]] = (
            f"{'' if self.pooled else first.league} {when}: {text}".strip()
        )

    def on_end(self) -> None:
        if not (self._main.pick >= 0).any():
            self.note(
                f"It never began: it needs {self.min_history} earlier matches with all its "
                f"features{self._also_needs}. Load more seasons."
            )
        super().on_end()

    # These are class attributes, not set in on_start, so that a subclass may have its own.
    _named = False
    _names: tuple[str, ...] = ()
    _fitted: Sequence[deque[FittedModel]] = ()
    _held_out: Sequence[HeldOut] = ()

    @property
    def _gives_goals(self) -> bool:
        return self.target == GOALS

    @property
    def _also_needs(self) -> str:
        plain = self._gives_goals or self.question.label
        return "" if plain else f", and a result in {self.question.market.name}"

    def _make_sheets(self) -> tuple[AnswerSheet, list[AnswerSheet]]:
        offers, main, bet_on = self._feed.offers, self.question, [self.question]
        if self._gives_goals:
            main, bet_on = goal_questions(self.target, self.markets, self.line, offers)
        sheets = {
            question: AnswerSheet(offers, question, *asked_of(offers, question, question == main))
            for question in dict.fromkeys([main, *bet_on])
        }
        return sheets[main], [sheets[question] for question in bet_on]

    def _open(self, feed: FixtureFeed, on_offer: Bools, slates: int) -> None:
        if self.refit not in PERIODS:
            raise unknown("refit period", self.refit, PERIODS)
        if self.min_history < 1:
            raise BacktestError(f"min_history is 1 or more, not {self.min_history}.")
        if not self.features:
            raise BacktestError('It needs features, like: features = ["odds_home", "form_gap"].')
        super()._open(feed, on_offer, slates)
        question, order = self._main.question, feed.offers.clock.offer_order
        moving = bool(question.market.lines) and isinstance(question.line, str)
        self._history = history = History(feed, self._main, moving and not self._gives_goals)
        self._names = history.names
        needed = history.features[:, len(feed.names) if self.takes_missing else 0 :]
        usable = np.asarray(np.isfinite(needed).all(axis=1))
        period = PERIODS[self.refit](feed.offers)
        self._walks = [
            Walk(feed.offers, order[these], usable, period, self.window)
            for these in groups(self._pool_of[order])
        ]
        self._queue = sorted((walk.slates[0], n) for n, walk in enumerate(self._walks))
        self._fitted = [deque(maxlen=self.models_kept) for _ in self._walks]
        self._unreported: dict[int, str] = {}
        self._far = self.row_by_row or self._goes_row_by_row()

    def _goes_row_by_row(self) -> bool:
        """Whether a call to `predict` may hold several slates. A later fixture's features tell of
        earlier results, so code that is not known to keep the rows apart gets one slate at a time.
        """
        kinds = type(self).__mro__
        ours = [kind for kind in kinds if kind.__module__.startswith("backtester.")]
        changed = {
            name
            for kind in kinds[:-1]
            for name in vars(kind)
            if kind not in ours and any(callable(vars(base).get(name)) for base in ours)
        }
        harmless = {*EVENT_HOOKS, "on_start", "on_end", "__init__"}
        return changed <= harmless and estimators.goes_row_by_row(self.estimator)

    def _answer_until(self, slate: int, progress: Progress | None) -> None:
        """Every league's model takes its turns in the order of the clock."""
        ends = self._feed.offers.clock.slate_ends
        with estimators.names_optional():
            while self._queue and self._queue[0][0] < slate:
                now, number = heappop(self._queue)
                self._take_turn(walk := self._walks[number], self._fitted[number])
                if walk.turn < len(walk.slates):
                    heappush(self._queue, (walk.slates[walk.turn], number))
                if progress:
                    progress(int(ends[now]), int(ends[-1]))

    def _take_turn(self, walk: Walk, fitted: deque[FittedModel]) -> None:
        history = self._history
        if walk.due and (lessons := walk.lessons(self.min_history)) is not None:
            past = history.past(lessons, walk.upcoming)
            if (model := self.fit(past)) is not None:
                walk.model, first = model, past.upcoming
                about = None if self.pooled else first.league, first.season, first.date
                fitted.append(FittedModel(model, *about, len(lessons), past.names))
        rows = walk.step(self._far and walk.model is not None, self._slates)
        if walk.model is None or not len(rows):
            return
        if fitted:
            fitted[-1]._met.append(rows)
        if self._on_offer[rows].any() and self._pool_of[rows[0]] in self._unreported:
            self.note(self._unreported.pop(self._pool_of[rows[0]]))
        said = self.predict(walk.model, history.features[rows], history.odds[rows])
        for sheet in self._sheets:
            entries, owner = sheet.entries(rows)
            if self._gives_goals:
                goals = [np.asarray(values)[owner] for values in said]
                sheet.answer(entries, *from_goals(sheet.question, sheet.lines[entries], *goals))
            else:
                sheet.answer(entries, *said)
            self._answered(sheet, entries)

    def _ask(
        self, model: Any, features: Floats, odds: Floats, lines: Floats
    ) -> tuple[Ints, Floats]:
        said = self.predict(model, features, odds)
        picks, opinion = from_goals(self.question, lines, *said) if self._gives_goals else said
        return np.asarray(picks, int), np.asarray(opinion)

    def _close(self) -> None:
        sheet, history, self._held_out = self._main, self._history, []
        for each in (each for each in self.fitted_models if each._met):
            rows = np.concatenate(each._met)
            happened = sheet.shares[:, sheet.first[rows]].T > 0
            if (decided := happened.any(axis=1)).any():
                rows = rows[decided]
                tables = history.features, history.odds, sheet.lines[sheet.first[rows]]
                self._held_out.append(HeldOut(each.model, rows, *tables, happened[decided]))
        del self._history, self._walks
        super()._close()
