"""The first part of a model: the source of its picks and raw probabilities."""

from abc import ABC, abstractmethod

import numpy as np

from backtester.engine.bets import Forecast
from backtester.engine.schedule import Progress
from backtester.market.arrays import Ints
from backtester.market.matches import Matches
from backtester.strategies.models.answer_sheet import AnswerSheet
from backtester.strategies.models.inspection import HeldOut


def pools_of(matches: Matches, pooled: bool) -> Ints:
    """Each match's pool: the matches that share a fitted model and a calibration."""
    return np.zeros(len(matches), np.int8) if pooled else matches.league


class Forecaster(ABC):
    """Writes answers on sheets, one sheet for each question, as the slates go by."""

    def __init__(self, main: AnswerSheet, betting: list[AnswerSheet]) -> None:
        self.main = main  # the sheet whose answers are scored as forecasts
        self.betting = betting  # the sheets that are bet on
        self.sheets = list(dict.fromkeys([main, *betting]))

    @abstractmethod
    def answer_until(self, slate: int, progress: Progress | None) -> dict[AnswerSheet, Ints]:
        """Answer the slates before this one, and return each sheet's newly answered entries.

        Within a pool, the entries are whole slates, in order.
        """

    def notes(self) -> list[str]:
        """What the report should say once the last slate has been answered."""
        return []

    def held_out(self) -> list[HeldOut]:
        """Each fitted model, with the decided matches that the model went on to forecast."""
        return []

    def forecast(self, row: int) -> Forecast | None:
        """A match's forecast at its main line."""
        entries = self.main.answered(row)
        return self.main.forecast(entries.start) if entries and self.main.is_scored else None

    def chances(self, row: int) -> dict[str, float]:
        """A match's probabilities to stake on, from every sheet, at the main line."""
        chances: dict[str, float] = {}
        for sheet in reversed(self.sheets):
            if entries := sheet.answered(row):
                chances |= sheet.chances(entries.start)
        return chances
