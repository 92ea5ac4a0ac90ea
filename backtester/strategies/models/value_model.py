"""The base of the models that forecast every fixture and back the edges that they see."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from backtester.engine.bets import Bet, Multiple
from backtester.errors import BacktestError
from backtester.features.feature import Feature
from backtester.market.arrays import Floats, Ints
from backtester.market.fixtures import Fixture
from backtester.strategies.models.model import ModelStrategy

_FIRST_UNSEEN_SEASON = "2019"


class ValueModel(ModelStrategy):
    """Its own probabilities choose the bets, and calibrated ones are what Kelly stakes on."""

    min_edge: float | None = 0.05
    confirm: bool = False  # bet only where the calibrated probability has an edge as well
    min_history: int = 100
    takes_missing = True
    cautious = True

    def outcomes(self, model: Any, features: Floats) -> Floats:
        """The probabilities of home, draw and away."""
        raise NotImplementedError

    def on_start(self) -> None:
        if self.estimator is not None:
            raise BacktestError("It brings its own estimator. For yours, subclass ModelStrategy.")
        if not self.question.exclusive:
            raise BacktestError(f"Its target is result, home, draw or away, not {self.target}.")
        self._offered = self._backed = self._flattered = False
        self.features = [self.features] if isinstance(self.features, str) else self.features

    def bring(self, feature: Feature) -> None:
        """Add a feature that was made from the strategy's parameters."""
        self.features = (*self.features, feature)

    def predict(self, model: Any, features: Floats, odds: Floats) -> tuple[Ints, Floats]:
        chances = (self.outcomes(model, features)[:, None] * self.question.covers).sum(axis=2)
        return chances.argmax(axis=1), chances

    def on_fixture(self, fixture: Fixture) -> Iterator[Bet]:
        if (forecast := self.forecast(fixture)) and forecast.probabilities:
            chances, backed = self.chances(fixture), self.question.backed
            for selection, own in zip(forecast.among, forecast.probabilities, strict=True):
                if selection in backed:
                    bet = Bet(selection, chances.get(selection))
                    if self.backs(
                        bet, own, fixture.net_price(selection), selection == forecast.pick
                    ):
                        yield bet

    def on_slate(self, fixtures: Sequence[Fixture]) -> Iterator[tuple[Fixture, Bet] | Multiple]:
        self._flattered |= fixtures[0].season < _FIRST_UNSEEN_SEASON
        return super().on_slate(fixtures)

    def backs(self, bet: Bet, own: float, price: float, likeliest: bool) -> bool:
        """Whether to place a bet to which the model itself gives the probability `own`."""
        wanted = likeliest if self.min_edge is None else own * price > 1 + self.min_edge
        wanted = wanted and (not self.confirm or (bet.probability or 0) * price > 1)
        self._offered, self._backed = True, self._backed or wanted
        return wanted

    def on_end(self) -> None:
        super().on_end()
        if self._offered and self._flattered:
            self.note(
                "Its settings were chosen on real seasons up to 2018/19, which flatters it on "
                f"those. For a fair test, use --seasons {_FIRST_UNSEEN_SEASON}-."
            )
        if self._offered and not self._backed:
            self.note("It saw no edge at these prices. The best ones, --odds max, leave more room.")
