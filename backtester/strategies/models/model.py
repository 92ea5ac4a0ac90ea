"""ModelStrategy: any scikit-learn estimator as a walk-forward strategy."""

from __future__ import annotations

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from backtester.engine.bets import Bet, Forecast
from backtester.engine.strategy import Strategy
from backtester.errors import BacktestError, unknown
from backtester.market.arrays import Floats, Ints
from backtester.market.fixtures import Fixture, Result
from backtester.strategies.models.calibration import Calibration, log_odds
from backtester.strategies.models.history import Batch, History, Past
from backtester.strategies.models.targets import TARGETS, Target

_PERIODS: dict[str, Callable[[Fixture], int]] = {
    "season": lambda fixture: int(fixture.season[:4]),
    "month": lambda fixture: fixture.date.year * 12 + fixture.date.month,
    "week": lambda fixture: (fixture.date.toordinal() - 2) // 7,  # from Tuesday, as slates run
    "slate": lambda fixture: fixture.id,
    "never": lambda fixture: 0,
}


class ModelStrategy(Strategy):
    """Fits `estimator` on past matches' `features`, again at each `refit`, and bets its picks.

    To change the model, override `fit` or `predict`. To change the bets, override `on_fixture`,
    in which `self.forecast(fixture)` and `self.chances(fixture)` give the model's view.
    """

    estimator: Any = None
    target: str = "result"  # one of TARGETS
    refit: str = "season"  # season, month, week, slate or never
    window: int | None = 4  # how many seasons before the current one to learn from
    min_history: int = 300  # matches needed before the first fit
    pooled: bool = True  # one model for all leagues, or one for each
    calibrate: bool = True  # stake on probabilities weighed against the market's
    min_edge: float | None = None  # back every selection with this edge, instead of the pick
    # Whether the estimator takes NaN. If not, fixtures with a missing feature are passed over.
    takes_missing: ClassVar[bool] = False
    # Whether calibration needs strong evidence to leave the market. For sound probabilities only.
    cautious: ClassVar[bool] = False

    def fit(self, past: Past) -> Any:
        """Return a model fitted on past matches, or None to wait for more of them."""
        from sklearn.base import clone, is_regressor

        if self.estimator is None:
            raise BacktestError("It needs an estimator, like: estimator = LogisticRegression().")
        model = clone(self.estimator)
        unseeded = [k for k, v in model.get_params().items() if "random_state" in k and v is None]
        model.set_params(**dict.fromkeys(unseeded, self.seed))
        if is_regressor(model):
            return model.fit(past.features, past.lead)
        labels = self.question.labels(past.lead)
        return model.fit(past.features, labels) if labels.min() < labels.max() else None

    def predict(self, model: Any, features: Floats, odds: Floats) -> tuple[Ints, Floats]:
        """Each fixture's pick, as an index into `question.among`, and the model's opinion.

        That is a column of probabilities for each answer, or one flat array of scores.
        """
        if not hasattr(model, "classes_"):
            lead = np.ravel(model.predict(features))
            return self.question.labels(lead), lead
        picks = model.predict(features)
        if hasattr(model, "predict_proba"):
            probabilities = np.zeros((len(features), len(self.question.among)))
            probabilities[:, model.classes_] = model.predict_proba(features)
            return picks, probabilities
        binary = len(self.question.among) == 2 and hasattr(model, "decision_function")
        return picks, model.decision_function(features) if binary else picks.astype(float)

    def chances(self, fixture: Fixture) -> dict[str, float]:
        """The probability to stake each answer on; empty until the model can give one."""
        return self._chances.get(fixture.id, {})

    def forecast(self, fixture: Fixture) -> Forecast | None:
        return self._forecasts.get(fixture.id)

    def on_fixture(self, fixture: Fixture) -> Iterator[Bet]:
        forecast, chances = self.forecast(fixture), self.chances(fixture)
        if self.min_edge is None:
            if forecast and forecast.pick in self.question.backed:
                yield Bet(forecast.pick, chances.get(forecast.pick))
            return
        for selection in self.question.backed:
            if chances.get(selection, 0) * fixture.net_price(selection) > 1 + self.min_edge:
                yield Bet(selection, chances[selection])

    @property
    def question(self) -> Target:
        if self.target not in TARGETS:
            raise unknown("target", self.target, TARGETS)
        return TARGETS[self.target]

    # These are class attributes, not set in on_start, so that a subclass may have its own.
    _histories: dict[str, History] = {}
    _forecasts: dict[int, Forecast] = {}
    _chances: dict[int, dict[str, float]] = {}
    _began: dt.date | None = None
    _calibrated: dt.date | None = None

    def _pool(self, league: str) -> str:
        """The name of the history, and so of the model, that a league's matches belong to."""
        return "" if self.pooled else league

    def on_result(self, result: Result) -> None:
        if history := self._histories.get(self._pool(result.league)):
            history.settle(result)
            lead = result.home_goals - result.away_goals
            outcome = 0 if lead > 0 else 1 if lead == 0 else 2
            history.calibration.settle(result, self.question.covers[:, outcome])

    def prepare(self, fixtures: Sequence[Fixture]) -> None:
        if self.refit not in _PERIODS:
            raise unknown("refit period", self.refit, _PERIODS)
        if self.window is not None and self.window < 0:
            raise BacktestError(f"window is a number of seasons, or none, not {self.window}.")
        if self.min_history < 1:
            raise BacktestError(f"min_history is 1 or more, not {self.min_history}.")
        if not self.features:
            raise BacktestError('It needs features, like: features = ["odds_home", "form_gap"].')
        self._forecasts, self._chances = {}, {}
        groups = defaultdict(list)
        for fixture in fixtures:
            groups[self._pool(fixture.league)].append(fixture)
        for league, group in groups.items():
            if league not in self._histories:
                calibration = Calibration(self.window, self.cautious, self.question.exclusive)
                self._histories = {**self._histories, league: History(calibration)}
            self._prepare(self._histories[league], group)

    def _prepare(self, history: History, fixtures: list[Fixture]) -> None:
        period = max(map(_PERIODS[self.refit], fixtures))
        season = max(map(_PERIODS["season"], fixtures))
        since = 0 if self.window is None else season - self.window
        if history.model is None or period > history.period or self.refit == "slate":
            history.period = period
            if history.count(since) >= self.min_history:
                model = self.fit(history.past(since, fixtures[0]))
                history.model = history.model if model is None else model

        batch = history.offer(fixtures, self.takes_missing)
        if history.model is None or not batch.fixtures:
            return
        picks, opinion = self.predict(history.model, batch.features, batch.odds)
        question, stated = self.question, opinion.ndim == 2
        scores = log_odds(opinion) if stated else np.outer(opinion, [1] * len(question.among))
        if self.calibrate:
            chances = history.calibration.offer(
                batch.fixtures,
                scores,
                batch.market @ question.covers.T,
                self._backable(batch, picks),
            )
        else:
            chances = opinion if stated else np.full(scores.shape, np.nan)
        self._began = self._began or fixtures[0].date
        own = opinion.tolist() if stated and question.exclusive else [None] * len(picks)
        for fixture, pick, raw, chance in zip(
            batch.fixtures, picks.tolist(), own, chances.tolist(), strict=True
        ):
            self._forecasts[fixture.id] = Forecast(question.among[pick], raw, question.among)
            if chance[0] == chance[0]:
                self._chances[fixture.id] = dict(zip(question.among, chance, strict=True))
                self._calibrated = self._calibrated or fixture.date

    def _backable(self, batch: Batch, picks: Ints) -> Floats:
        """The net price of each answer that it may back, and NaN for the others."""
        question = self.question
        backable = np.array([name in question.backed for name in question.among])
        if self.min_edge is None:
            backable = backable & (picks[:, None] == np.arange(len(backable)))
        prices = np.array([list(map(f.net_price, question.among)) for f in batch.fixtures])
        return np.where(backable & (prices > 1), prices, np.nan)

    def on_end(self) -> None:
        if self._began is None:
            self.note(
                f"It never began: it needs {self.min_history} earlier matches with all its "
                "features. Load more seasons."
            )
        elif not self.calibrate:
            lack = " Uncalibrated, its estimator gives no probabilities." * (not self._calibrated)
            self.note(f"It began on {self._began}.{lack}")
        else:
            when = f"from {self._calibrated}" if self._calibrated else "not yet"
            self.note(f"It began on {self._began}, with probabilities to stake on {when}.")
