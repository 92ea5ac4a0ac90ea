"""Gathering a strategy's bets as it gives them, slate by slate."""

from collections.abc import Iterable

import numpy as np

from backtester.engine.bets import Bet, Multiple
from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Ints
from backtester.market.fixtures import Fixture
from backtester.market.offers import Offers


class BetSlip:
    def __init__(self) -> None:
        self.legs: list[Bet] = []
        self.slate_ends: list[int] = []  # in `legs`
        self._rows: list[int] = []
        self._later_legs: list[int] = []  # those that follow the first of a multiple

    def add(self, given: Iterable[tuple[Fixture, Bet] | Multiple]) -> None:
        rows, legs = self._rows, self.legs
        for pair in given:
            if type(pair) is not tuple:
                self._add_multiple(pair)
                continue
            fixture, bet = pair
            if not isinstance(bet, Bet):
                fix = (
                    'yield Bet("home")'
                    if type(bet) is not Multiple
                    else "yield that from on_slate, alone"
                )
                raise BacktestError(f"It gave a {type(bet).__name__} where a Bet is due: {fix}.")
            rows.append(fixture.id)
            legs.append(bet)

    def _add_multiple(self, multiple: object) -> None:
        if not isinstance(multiple, Multiple):
            raise BacktestError(
                'on_slate must yield pairs, like: yield fixture, Bet("home"). Or a Multiple.'
            )
        first = len(self.legs)
        self.add(multiple.legs)
        self.legs[first] = self.legs[first]._replace(weight=multiple.weight)
        self._later_legs += range(first + 1, len(self.legs))

    def starts(self) -> Ints:
        """Each bet's first leg."""
        every = np.arange(len(self.legs))
        return np.delete(every, self._later_legs) if self._later_legs else every

    def rows(self) -> Ints:
        return np.fromiter(self._rows, int, len(self._rows))

    def checked_rows(self, offers: Offers, on_offer: Bools) -> Ints:
        """The match of each leg, which must be one of those on offer when the bet was made."""
        rows = self.rows()
        slate = np.repeat(np.arange(len(self.slate_ends)), np.diff(self.slate_ends, prepend=0))
        if (late := ~on_offer[rows] | (offers.clock.slate[rows] != slate)).any():
            sides = offers.matches.describe(rows[late.argmax()])
            raise BacktestError(
                f"It bet on {sides}, which was not on offer in that round of fixtures."
            )
        return rows
