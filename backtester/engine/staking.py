"""Staking plans: how much to put on each bet of a slate."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from math import inf
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from backtester.engine.orders import KINDS, SINGLE
from backtester.engine.parameters import Configurable, configured, defaults
from backtester.engine.slates import Slate
from backtester.errors import BacktestError, unknown
from backtester.market.joint_kelly import joint_kelly
from backtester.market.money import kelly
from backtester.market.selections import CODES, DUTCH, MULTIPLE

# What a trade makes depends on the closing price, of which a probability says nothing.
_BY_RESULT = (SINGLE, MULTIPLE, DUTCH)


class StakingPlan(Configurable):
    """Sizes a slate's bets. The bankroll then applies their weights, its limits and the cash."""

    # Whether stakes follow the bank. Returns are then measured as shares of it.
    compounds: ClassVar[bool] = True
    needs_probability: ClassVar[bool] = False
    # Whether each stake depends on its own bet alone, so that all can be asked for at once.
    _ignores_bank: ClassVar[bool] = False
    # Whether a stake is all that its selection is worth, so that two strategies must share it.
    _whole_selection: ClassVar[bool] = False
    sizes: ClassVar[Collection[str]] = KINDS  # the kinds of bet that it can size
    # The largest share of the cash for one slate. A slate that asks for more is scaled down.
    slate_cap: ClassVar[float | None] = None

    def stakes(self, slate: Slate, cash: float) -> ArrayLike:
        """A stake for each bet, or one number for them all."""
        raise NotImplementedError("A staking plan needs a method stakes(self, slate, cash).")

    def __str__(self) -> str:
        for name, plan in PLANS.items():
            if plan is type(self):
                return ":".join([name, *(f"{getattr(self, key):.12g}" for key in _numbers(name))])
        given = ",".join(f"{key}={value}" for key, value in self._given[1].items())
        return f"{type(self).__name__}:{given}" if given else type(self).__name__


@dataclass(frozen=True)
class Fixed(StakingPlan):
    amount: float = 1
    compounds = False
    _ignores_bank = True

    def stakes(self, slate: Slate, cash: float) -> float:
        return self.amount


@dataclass(frozen=True)
class ToWin(StakingPlan):
    amount: float = 1
    compounds = False
    _ignores_bank = True

    def stakes(self, slate: Slate, cash: float) -> ArrayLike:
        return np.asarray(self.amount / (slate.odds - 1))


@dataclass(frozen=True)
class Percent(StakingPlan):
    percent: float = 1
    slate_cap = 1.0

    def stakes(self, slate: Slate, cash: float) -> float:
        return cash * self.percent / 100


@dataclass(frozen=True)
class Kelly(StakingPlan):
    fraction: float = 0.25
    needs_probability = True
    _whole_selection = True
    sizes = _BY_RESULT
    slate_cap = 0.25

    def stakes(self, slate: Slate, cash: float) -> ArrayLike:
        return cash * self.fraction * kelly(slate.probability, slate.odds)


@dataclass(frozen=True)
class UnitKelly(StakingPlan):
    compounds = False
    _ignores_bank = True
    needs_probability = True
    _whole_selection = True
    sizes = _BY_RESULT

    def stakes(self, slate: Slate, cash: float) -> ArrayLike:
        return kelly(slate.probability, slate.odds)


@dataclass(frozen=True)
class JointKelly(StakingPlan):
    fraction: float = 0.25
    needs_probability = True
    _whole_selection = True
    sizes = (SINGLE,)  # it gives each selection a stake of its own, on independent matches
    slate_cap = 1.0

    def stakes(self, slate: Slate, cash: float) -> ArrayLike:
        selection = np.array([CODES[name] for name in slate.selection])
        bets = slate.match, selection, slate.line, slate.side == "lay"
        shares = joint_kelly(*bets, slate.probability, slate.odds)
        return cash * self.fraction * shares


PLANS: dict[str, type[StakingPlan]] = {
    "fixed": Fixed,
    "kelly": Kelly,
    "unit-kelly": UnitKelly,
    "joint-kelly": JointKelly,
    "percent": Percent,
    "to-win": ToWin,
}
_GREATEST = {"kelly": 1, "joint-kelly": 1, "percent": 100}


@cache
def _numbers(name: str) -> tuple[str, ...]:
    """The names of a built-in plan's parameters."""
    return tuple(defaults(PLANS[name]))


@cache
def parse_plan(text: str) -> StakingPlan:
    """Read a plan such as `fixed:1` or `kelly`."""
    name, _, typed = (part.strip() for part in text.lower().partition(":"))
    if amount := re.fullmatch(r"\W?(\d*\.?\d+) ?(%?)", name):
        plan = "percent" if amount[2] else "fixed"
        raise BacktestError(f'A stake of "{text}" needs its plan: {plan}:{amount[1]}')
    if name not in PLANS:
        raise unknown("staking plan", name, PLANS)
    usual = PLANS[name]()
    if not typed:
        return usual
    try:
        number = float(typed.removesuffix("%") if name == "percent" else typed)
    except ValueError:
        number = inf
    greatest, parameters = _GREATEST.get(name, 1e12), _numbers(name)
    if not (parameters and 0 < number <= greatest):
        takes = f"a number above 0 and up to {greatest:,.0f}" if parameters else "no number"
        raise BacktestError(f'"{text}" is not a staking plan. {name} takes {takes}, like {usual}.')
    return configured(PLANS[name], dict.fromkeys(parameters, number))
