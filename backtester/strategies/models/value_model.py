"""The base of the built-in models that forecast every fixture and back the edges that they see."""

from __future__ import annotations

from typing import Any

from backtester.errors import BacktestError
from backtester.features.feature import Feature
from backtester.market.arrays import Floats, Ints
from backtester.strategies.models.calibrated import OwnEdges
from backtester.strategies.models.model import ModelStrategy
from backtester.strategies.models.result_model import ResultModel

_FIRST_UNSEEN_SEASON = 2019


class ValueModel(OwnEdges, ModelStrategy):
    min_edge: float | None = 0.05
    min_history: int = 100
    takes_missing = True

    def on_start(self) -> None:
        if self.estimator is not None:
            raise BacktestError("It brings its own estimator. For yours, subclass ModelStrategy.")
        self.features = [self.features] if isinstance(self.features, str) else self.features

    def bring(self, feature: Feature) -> None:
        """Add a feature that was made from the strategy's parameters."""
        self.features = (*self.features, feature)

    def on_end(self) -> None:
        if self._met and self._feed.matches.season[self._on_offer].min() < _FIRST_UNSEEN_SEASON:
            self.note(
                "Its settings were chosen on real seasons up to 2018/19, which flatters it on "
                f"those. For a fair test, use --seasons {_FIRST_UNSEEN_SEASON}-."
            )
        super().on_end()


class OutcomeModel(ValueModel, ResultModel):
    """It gives the probabilities of home, draw and away."""

    def outcomes(self, model: Any, features: Floats) -> Floats:
        raise NotImplementedError

    def on_start(self) -> None:
        super().on_start()
        if not self.question.exclusive:
            raise BacktestError(f"Its target is result, home, draw or away, not {self.target}.")

    def predict(self, model: Any, features: Floats, odds: Floats) -> tuple[Ints, Floats]:
        chances = self.outcomes(model, features) @ self.question.covers.T
        return chances.argmax(axis=1), chances
