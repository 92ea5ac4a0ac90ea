"""The third part of a model: which answers are backed. Every model's bets are chosen here."""

from collections.abc import Iterator, Mapping
from math import nan
from typing import NamedTuple

import numpy as np

from backtester.engine.bets import Forecast
from backtester.market.arrays import Bools, Floats, Ints
from backtester.strategies.models.answer_sheet import AnswerSheet


class PossibleBets:
    """A run of a sheet's entries. The tables have a row for each answer, and a column for each
    entry. An unanswered entry has no pick and no probability, so it is never backed.
    """

    def __init__(self, sheet: AnswerSheet, start: int, stop: int) -> None:
        self.question, self.start = sheet.question, start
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


class ChosenBets(NamedTuple):
    """Bets as columns, by entry and then by answer."""

    entries: Ints
    answers: Ints  # indexes into the question's `among`
    probabilities: Floats  # to stake on; NaN where there is none

    def rows(self) -> Iterator[tuple[int, int, float]]:
        entries, answers, probabilities = self
        return zip(entries.tolist(), answers.tolist(), probabilities.tolist(), strict=True)


class BettingRule(NamedTuple):
    min_edge: float | None  # back every answer with this edge; None backs the picks
    own_edges: bool = False  # measure the edge by the raw probability, not the calibrated one
    confirm: bool = False  # bet only where the calibrated probability has an edge as well

    def choose(self, possible: PossibleBets) -> ChosenBets:
        prices, staked = possible.prices, possible.staked
        if self.min_edge is None:
            backed = possible.picked & ~np.isnan(prices)
        else:
            chances = possible.own if self.own_edges else staked
            backed = chances * prices > 1 + self.min_edge
        if self.confirm:
            backed &= staked * prices > 1
        places, answers = backed.T.nonzero()
        return ChosenBets(possible.start + places, answers, staked[answers, places])
