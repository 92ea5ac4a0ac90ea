"""Many bets, or many forecasts, as columns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from math import isnan, nan

import numpy as np

from backtester.engine.bets import Bet, Forecast
from backtester.market.arrays import Bools, Floats, Ints
from backtester.market.selections import CODES, NAMES, SIDES

NO_ANSWER = len(NAMES)  # the third answer of a question that has two


@dataclass(frozen=True, eq=False)
class BetColumns:
    fields: Floats  # a row for each field of a Bet: the selection as its code, and None as NaN
    commission: Floats | None = None  # of bets at their own prices; NaN for the run's

    @classmethod
    def of(cls, bets: Sequence[Bet] | BetColumns) -> BetColumns:
        """A rule repeats a few bets, so each distinct one is read once."""
        if isinstance(bets, BetColumns):
            return bets
        numbers: dict[Bet, int] = defaultdict(count().__next__)
        which = np.fromiter(map(numbers.__getitem__, bets), np.intp, len(bets))
        fields = [(CODES[b.selection], *b[1:5], b.side == "lay", b.close) for b in numbers]
        return cls(np.array(fields, float).reshape(-1, len(Bet._fields)).T.take(which, axis=1))

    @classmethod
    def backs(cls, selection: Ints, probability: Floats, line: Floats) -> BetColumns:
        """Plain backs at the market's prices."""
        return cls(np.array(np.broadcast_arrays(selection, probability, 1.0, nan, line, 0, 0)))

    def __len__(self) -> int:
        return len(self.fields[0])

    def take(self, which: Bools) -> BetColumns:
        commission = None if self.commission is None else self.commission[which]
        return BetColumns(self.fields[:, which], commission)

    def __iter__(self) -> Iterator[Bet]:
        for code, *numbers, lay, close in self.fields.T.tolist():
            chance, weight, odds, line = (None if isnan(number) else number for number in numbers)
            yield Bet(NAMES[int(code)], chance, weight or 0, odds, line, SIDES[int(lay)], close)


def answer_codes(among: Sequence[str]) -> list[int]:
    return [*(CODES[name] for name in among), NO_ANSWER][:3]


@dataclass(frozen=True, eq=False)
class ForecastColumns:
    pick: Ints
    among: Ints  # three for each forecast
    probabilities: Floats  # three for each: NaN where none were stated, and 0 for NO_ANSWER
    line: Floats  # NaN for the main one

    @classmethod
    def of(cls, forecasts: Sequence[Forecast]) -> ForecastColumns:
        codes = {among: answer_codes(among) for among in {each.among for each in forecasts}}
        chances = [(*(each.probabilities or (nan, nan)), 0)[:3] for each in forecasts]
        return cls(
            np.array([CODES[each.pick] for each in forecasts], np.int16),
            np.array([codes[each.among] for each in forecasts], np.int16).reshape(-1, 3),
            np.array(chances, float).reshape(-1, 3),
            np.array([each.line for each in forecasts], float),
        )

    def __len__(self) -> int:
        return len(self.pick)

    def take(self, which: Bools) -> ForecastColumns:
        return ForecastColumns(*(values[which] for values in vars(self).values()))
