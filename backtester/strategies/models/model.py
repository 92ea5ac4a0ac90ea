"""ModelStrategy: any scikit-learn estimator as a walk-forward strategy, in any market."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress, count
from math import isnan
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from backtester.engine.bets import Bet, Forecast
from backtester.engine.decision_columns import BetColumns
from backtester.engine.schedule import ModelColumns, Progress, Schedule
from backtester.engine.strategy import Strategy
from backtester.engine.user_code import is_users
from backtester.errors import BacktestError
from backtester.features.texts import refuse_text
from backtester.market.arrays import Array, Bools, Floats, Ints
from backtester.market.fixtures import Fixture
from backtester.strategies.models import estimators, notes
from backtester.strategies.models.answer_sheet import from_goals
from backtester.strategies.models.betting_rule import BettingRule, PossibleBets
from backtester.strategies.models.calibrator import Calibrator
from backtester.strategies.models.forecaster import Forecaster
from backtester.strategies.models.history import Past, under_either_names
from backtester.strategies.models.inspection import FittedModel, ModelLog, importances
from backtester.strategies.models.questions import GOALS, Question, goal_questions, one_question
from backtester.strategies.models.walk_forward import Training, WalkForward

if TYPE_CHECKING:
    from pandas import DataFrame

# A subclass that overrides any of these is played slate by slate, like any other strategy.
_EVENT_HOOKS = ("on_result", "prepare", "forecast", "chances", "on_slate", "on_fixture")


class ModelStrategy(Strategy):
    """Fits `estimator` on past matches' `features`, again at each `refit`, and bets its picks.

    To change the model, override `fit` or `predict`. To change the bets, override `on_fixture`,
    in which `self.forecast(fixture)` and `self.chances(fixture)` give the model's view.

    Args:
        features: The features to learn from, as names or `Feature` classes.
        window: How many seasons before the current one to learn from, or None for all.
        pooled: Whether one model serves all leagues. If not, each league has its own.
        calibrate: Whether to stake on probabilities that are weighed against the market's.
        min_edge: Back every selection with this edge, like 0.05. None backs every pick.
        estimator: A scikit-learn classifier or regressor.
        target: What to learn and bet on: "result", a market, a selection, or "goals".
        line: The line of a market that has lines: a number or "main". With "goals", also "all".
        markets: With `target="goals"`, the markets to bet in, or "all".
        refit: How often to fit again: "season", "month", "week", "slate" or "never".
        min_history: How many matches are needed before the first fit.
    """

    window: int | None = 4
    pooled: bool = True
    calibrate: bool = True
    min_edge: float | None = None
    estimator: Any = None
    target: str = "result"
    line: float | str | None = None
    markets: Sequence[str] = ()
    refit: str = "season"
    min_history: int = 300

    # Whether calibration needs strong evidence to leave the market. For sound probabilities only.
    cautious: ClassVar[bool] = False
    # Whether the estimator takes NaN. If not, fixtures with a missing feature are passed over.
    takes_missing: ClassVar[bool] = False
    # A promise that `predict` treats each row by itself, and so may get many slates in one call.
    row_by_row: ClassVar[bool] = False
    models_kept: ClassVar[int] = 12  # the latest, or each league's, in `fitted_models`
    _tuned_on_real_seasons: ClassVar[bool] = False  # which flatters a backtest on those seasons

    # These are class attributes, not set in on_start, so that a subclass may have its own.
    _fitted_with_names = False
    _model_log = ModelLog(0)
    _saw_a_price = False
    _made_a_bet = False

    # The model

    def fit(self, past: Past) -> Any:
        """Return a model fitted on past matches, or None to wait for more matches."""
        self._fitted_with_names = True
        question = None if self._gives_goals else self.question
        return estimators.fitted(self.estimator, self.seed, past, question)

    def predict(self, model: Any, features: Floats, odds: Floats) -> tuple[Array, ...]:
        """Each fixture's pick, as an index into `question.among`, and the model's opinion.

        The opinion is a column of probabilities for each answer, or one flat array of scores. With
        `target = "goals"`, return the two sides' expected goals instead, and perhaps ρ.
        """
        wants_names = self._fitted_with_names or hasattr(model, "feature_names_in_")

        def ask(use: Callable[[Any], Any]) -> Any:
            if not wants_names:
                return use(features)
            with_names = partial(estimators.by_name, use, features)
            return under_either_names(with_names, self._model_log.features)

        if self._gives_goals:
            return tuple(np.ravel(ask(side.predict)) for side in model)
        question = self.question
        if hasattr(model, "classes_"):
            return tuple(ask(partial(estimators.classified, model, answers=len(question.among))))
        lines = features[:, -1] if isinstance(question.line, str) else question.line
        return question.decide(np.ravel(ask(model.predict)), lines)

    @property
    def question(self) -> Question:
        """What the model forecasts."""
        if self._gives_goals:
            return goal_questions(self.target, self.markets, self.line)[0]
        return one_question(self.target, self.markets, self.line)

    @property
    def _gives_goals(self) -> bool:
        return self.target == GOALS

    # Looking inside

    @property
    def fitted_models(self) -> list[FittedModel]:
        """The latest models, oldest first."""
        return self._model_log.models()

    def importances(self, repeats: int = 5, seed: int = 0) -> DataFrame:
        """How much worse the forecasts get when each feature is shuffled.

        Each of `fitted_models` is judged on the later matches that the model forecast.

        Args:
            repeats: How many times each feature is shuffled.
            seed: The seed of the shuffles.
        """
        with estimators.names_optional():
            return importances(self._model_log, self._answers, repeats, seed)

    def _answers(
        self, model: Any, features: Floats, odds: Floats, lines: Floats
    ) -> tuple[Ints, Floats]:
        predicted = self.predict(model, features, odds)
        if self._gives_goals:
            predicted = from_goals(self.question, lines, *predicted)
        picks, opinion = predicted
        return np.asarray(picks, int), np.asarray(opinion)

    def note_model(self, past: Past, text: str) -> None:
        """Describe the model being fitted, for the report, in case it meets a scored fixture."""
        first = past.upcoming
        when = first.season if self.refit == "season" else first.date
        league = None if self.pooled else first.league
        self._model_log.descriptions[league] = f"{league or ''} {when}: {text}".strip()

    # The hooks

    def prepare(self, fixtures: Sequence[Fixture]) -> None:
        slate = self._replay_schedule.feed.offers.clock.slate.item(fixtures[0].id)
        self._work_until(slate + 1)

    def forecast(self, fixture: Fixture) -> Forecast | None:
        return self._forecaster.forecast(fixture.id)

    def chances(self, fixture: Fixture) -> dict[str, float]:
        """The probability to stake each answer on; empty until the model can give one."""
        return self._forecaster.chances(fixture.id)

    def on_fixture(self, fixture: Fixture) -> Iterator[Bet]:
        chances = self.chances(fixture) if "chances" in self._own_hooks else None
        if "chances" in self._own_hooks and not hasattr(chances, "get"):
            raise BacktestError(f"chances must return a dict of probabilities, not {chances!r}.")
        for sheet in self._forecaster.betting:
            if not (entries := sheet.answered(fixture.id)):
                continue
            first = entries.start
            possible = PossibleBets(sheet, first, entries.stop)
            if "forecast" in self._own_hooks and sheet is self._forecaster.main and sheet.is_scored:
                forecast = self.forecast(fixture)
                if forecast != sheet.forecast(first):
                    possible.use_forecast(forecast)
            if chances is not None:
                possible.use_chances(chances)
            for place, backed in enumerate(self._choose(possible).T.tolist()):
                for answer in compress(count(), backed):
                    chance, line = possible.staked.item(answer, place), sheet.line(first + place)
                    probability = None if isnan(chance) else chance
                    yield Bet(sheet.question.among[answer], probability, line=line)

    def on_end(self) -> None:
        schedule = self._replay_schedule
        is_real = schedule.feed.matches.truth is None
        if self._tuned_on_real_seasons and is_real and self._saw_a_price:
            first_season = schedule.feed.matches.season[schedule.on_offer].min()
            if first_season < notes.FIRST_UNSEEN_SEASON:
                self.note(notes.FLATTERED)
        for text in self._forecaster.notes():
            self.note(text)
        for text in notes.coverage_notes(self._forecaster, schedule, self.calibrate):
            self.note(text)
        self._lacks_record = self.calibrate and notes.lacks_record(self._forecaster)
        if self._betting_rule().own_edges and self._saw_a_price and not self._made_a_bet:
            self.note(notes.NO_EDGE)

    # The three parts

    def _make_forecaster(self, schedule: Schedule) -> Forecaster:
        training = Training(
            fit=self.fit,
            predict=self.predict,
            note=self.note,
            gives_goals=self._gives_goals,
            row_by_row=self.row_by_row or self._known_to_go_row_by_row(),
            takes_missing=self.takes_missing,
            refit=self.refit,
            window=self.window,
            min_history=self.min_history,
            pooled=self.pooled,
        )
        if not self.features:
            raise BacktestError('It needs features, like: features = ["odds_home", "form_gap"].')
        main, bet_on = self.question, [self.question]
        if self._gives_goals:
            offers = schedule.feed.offers
            main, bet_on = goal_questions(self.target, self.markets, self.line, offers)
        return WalkForward(schedule, main, bet_on, training, self._model_log)

    def _known_to_go_row_by_row(self) -> bool:
        """Whether a call to `predict` may hold several slates. A later fixture's features tell of
        earlier results, so code that is not known to keep the rows apart gets one slate at a time.
        """
        kinds = type(self).__mro__[:-1]
        ours = [kind for kind in kinds if not is_users(kind)]
        our_methods = {name for kind in ours for name, v in vars(kind).items() if callable(v)}
        users_names = {name for kind in kinds if kind not in ours for name in vars(kind)}
        harmless = {*_EVENT_HOOKS, "on_start", "on_end", "__init__"}
        overridden = users_names & our_methods
        return overridden <= harmless and estimators.goes_row_by_row(self.estimator)

    def _betting_rule(self) -> BettingRule:
        return BettingRule(self.min_edge)

    def _work_until(self, slate: int, progress: Progress | None = None) -> None:
        """Forecast and calibrate the slates before this one."""
        only_picks, last = self.min_edge is None, slate >= self._replay_schedule.slates
        for sheet, entries in self._forecaster.answer_until(slate, progress).items():
            if self.calibrate:
                self._stake_calibrator.calibrate(sheet, entries, only_picks, last)
            else:
                sheet.staked[:, entries] = sheet.own[:, entries]

    def _choose(self, possible: PossibleBets) -> Bools:
        backed = self._betting_rule().choose(possible)
        self._saw_a_price = self._saw_a_price or not np.isnan(possible.prices).all()
        self._made_a_bet = self._made_a_bet or bool(backed.any())
        return backed

    # What the engine calls

    def _take_schedule(self, schedule: Schedule) -> None:
        if self.window is not None and self.window < 0:
            raise BacktestError(f"window is a number of seasons, or none, not {self.window}.")
        refuse_text(schedule.feed.offers, schedule.feed.labels)
        self._replay_schedule, self._model_log = schedule, ModelLog(self.models_kept)
        self._forecaster = self._make_forecaster(schedule)
        self._stake_calibrator = Calibrator(
            schedule.feed.offers, self.pooled, self.window, self.cautious
        )
        self._saw_a_price = self._made_a_bet = False
        self._own_hooks = {
            hook
            for hook in _EVENT_HOOKS
            if getattr(getattr(self, hook), "__func__", None) is not getattr(ModelStrategy, hook)
        }

    def _play_in_columns(self, progress: Progress | None) -> ModelColumns | None:
        if self._own_hooks:
            return None
        self._work_until(self._replay_schedule.slates, progress)
        parts = []
        for sheet in self._forecaster.betting:
            possible = PossibleBets(sheet, 0, len(sheet.rows))
            possible.keep((sheet.pick >= 0) & self._replay_schedule.on_offer[sheet.rows])
            entries, answers = self._choose(possible).T.nonzero()
            codes, probabilities = sheet.question.codes[answers], sheet.staked[answers, entries]
            parts.append((sheet.rows[entries], codes, probabilities, sheet.lines[entries]))
        rows, codes, probabilities, lines = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort((rows, self._replay_schedule.feed.offers.clock.slate[rows]))
        bets = BetColumns.backs(codes[order], probabilities[order], lines[order])
        return ModelColumns(rows[order], bets, *self._forecaster.main.all_forecasts())

    def _drop_schedule(self) -> None:
        self._model_log.held_out = self._forecaster.held_out()
        del self._replay_schedule, self._forecaster, self._stake_calibrator
