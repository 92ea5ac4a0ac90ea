"""The third part of a model: which answers are backed. Every model's bets are chosen here."""

from collections.abc import Mapping
from math import nan
from typing import NamedTuple

import numpy as np

from backtester.engine.bets import Forecast
from backtester.market.arrays import Bools
from backtester.strategies.models.answer_sheet import AnswerSheet


class PossibleBets:
    """A run of a sheet's entries. The tables have a row for each answer, and a column for each
    entry. An unanswered entry has no pick and no probability, so it is never backed.
    """

    def __init__(self, sheet: AnswerSheet, start: int, stop: int) -> None:
        self.question = sheet.question
        self.picked = sheet.picked[:, start:stop]
        self.own = sheet.own[:, start:stop]
        self.staked = sheet.staked[:, start:stop]
        self.prices = sheet.prices[:, start:stop]  # NaN where there can be no bet
        if len(self.question.backed) < len(self.question.among):
            self.keep(self.question.bet_on[:, None])

    def keep(self, allowed: Bools) -> None:
        """Rule out the bets that are not allowed."""
        self.prices = np.where(allowed, self.prices, nan)

    def use_forecast(self, forecast: Forecast | None) -> None:
        """Put a subclass's forecast in place of the model's, in the first entry."""
        pick, stated = None, {}
        if forecast is not None:
            pick = forecast.pick
            stated = dict(zip(forecast.among, forecast.probabilities or (), strict=False))
        self.picked, self.own = self.picked.copy(), self.own.copy()
        self.picked[:, 0] = [name == pick for name in self.question.among]
        self.own[:, 0] = [stated.get(name, nan) for name in self.question.among]

    def use_chances(self, chances: Mapping[str, float]) -> None:
        """Put a subclass's chances in place of the model's, in the first entry."""
        self.staked = self.staked.copy()
        self.staked[:, 0] = [chances.get(name, nan) for name in self.question.among]


class BettingRule(NamedTuple):
    min_edge: float | None  # back every answer with this edge; None backs the picks
    own_edges: bool = False  # measure the edge by the raw probability, not the calibrated one
    confirm: bool = False  # bet only where the calibrated probability has an edge as well

    def choose(self, possible: PossibleBets) -> Bools:
        """Whether each answer of each entry is backed."""
        prices, staked = possible.prices, possible.staked
        if self.min_edge is None:
            backed: Bools = possible.picked & ~np.isnan(prices)
        else:
            chances = possible.own if self.own_edges else staked
            backed = chances * prices > 1 + self.min_edge
        if self.confirm:
            backed &= staked * prices > 1
        return backed
