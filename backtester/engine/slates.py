"""What a staking plan is shown of the bets. It holds no later result or price."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from backtester.engine.orders import KINDS, Orders
from backtester.engine.settled import Settled
from backtester.market.arrays import Array, Floats, Times
from backtester.market.money import net_odds
from backtester.market.selections import NAMES, SIDES
from backtester.market.settlement import risk_odds


@dataclass(frozen=True, eq=False)
class Sizing:
    """The columns of all the bets, each worked out only if the plan reads it."""

    bets: Orders
    shrink: float  # how far a strategy's probabilities are moved towards the market's

    @cached_property
    def odds(self) -> Floats:
        return net_odds(self.bets.odds, self.bets.commission)

    @cached_property
    def probability(self) -> Floats:
        own = self.bets.chance(self.bets.legs.probability)
        return own + self.shrink * (self.market_probability - own)

    @cached_property
    def market_probability(self) -> Floats:
        # Without a market price to shrink towards, the bet's own price is the market's word.
        legs = self.bets.legs
        winning = legs.winning(legs.market_probability)
        winning = np.where(np.isnan(winning), 1 / risk_odds(legs.odds, legs.lay), winning)
        return self.bets.winning(winning)

    @cached_property
    def selection(self) -> Array:
        first = np.array(NAMES, object)[self.bets.legs.selection[self.bets.starts]]
        return np.where(self.bets.sizes > 1, self.kind, first)

    @cached_property
    def line(self) -> Floats:
        return np.where(self.bets.is_multiple, np.nan, self.bets.legs.line[self.bets.starts])

    @cached_property
    def side(self) -> Array:
        sides: Array = np.array(SIDES, object)[self.bets.lay.astype(int)]
        return sides

    @cached_property
    def kind(self) -> Array:
        return np.array(KINDS, object)[self.bets.kind]

    @cached_property
    def match(self) -> Array:
        return self.bets.row


class _SlateColumn:
    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, slate: Slate, _: type) -> Array:
        part: Array = getattr(slate._sizing, self._name)[slate._start : slate._stop]
        part.flags.writeable = False
        return part


@dataclass(slots=True, repr=False, eq=False)
class Slate:
    """The bets that are sized together, as read-only arrays.

    A stake is the money at risk, so a lay, a multiple and a dutch are shown as any bet is: by what
    a unit at risk returns if it wins, and by the chance that it does.
    """

    _sizing: Sizing
    _start: int
    _stop: int
    _offered: Times  # of all the bets
    _settled: Callable[[], Settled]

    odds = _SlateColumn()  # after slippage and commission
    probability = _SlateColumn()  # after shrinking; NaN where the strategy gave none
    market_probability = _SlateColumn()
    selection = _SlateColumn()
    line = _SlateColumn()
    side = _SlateColumn()
    kind = _SlateColumn()  # one of KINDS
    match = _SlateColumn()  # equal for the bets on one fixture; a multiple's is its first leg's

    @property
    def date(self) -> dt.datetime:
        """The moment of the offer."""
        return cast(dt.datetime, self._offered[self._start].item())

    @property
    def settled(self) -> Settled:
        """The plan's own bets whose results are known by now."""
        return self._settled()

    def __len__(self) -> int:
        return self._stop - self._start
