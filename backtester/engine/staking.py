"""Staking plans: how much to put on each bet of a slate."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property
from math import inf
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from backtester.engine.orders import KINDS, SINGLE
from backtester.engine.parameters import Configurable, configured, defaults
from backtester.engine.settled import Settled
from backtester.engine.slates import Slate
from backtester.errors import BacktestError, unknown
from backtester.market.joint_kelly import joint_kelly
from backtester.market.money import kelly
from backtester.market.selections import CODES, DUTCH, MULTIPLE

# What a trade makes depends on the closing price, of which a probability says nothing.
_BY_RESULT = (SINGLE, MULTIPLE, DUTCH)
_LAST_STEP = 200  # of a progression: beyond any bank, and within a float
_LEVEL = 1e-9  # a slate's profit under this is rounding
_GOLDEN_RATIO = (1 + 5**0.5) / 2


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


class _Steps:
    """A progression's step after each slate. A slate counts with the results known so far."""

    def __init__(self, plan: Progression) -> None:
        self._after, self._read = plan.after, 0
        self._places: dict[object, int] = {}  # of the slates, by the time of their offer
        self._profits: list[float] = []
        self._steps = [0]

    def now(self, settled: Settled) -> int:
        new, self._read = slice(self._read, None), len(settled)
        for offered, profit in zip(settled.offered[new].tolist(), settled.profit[new], strict=True):
            if (place := self._places.setdefault(offered, len(self._places))) == len(self._profits):
                self._profits.append(0.0)
            self._profits[place] += profit
            del self._steps[place + 1 :]
        for profit in self._profits[len(self._steps) - 1 :]:
            self._steps.append(int(self._after(self._steps[-1], profit)))
        return self._steps[-1]


@dataclass(frozen=True)
class Progression(StakingPlan):
    """Goes a step up after a slate that lost, and back after one that won."""

    first: float = 1
    compounds = False
    steps_back: ClassVar[int]

    def units(self, step: Any) -> Any:
        """The multiple of the first stake at a step, or at an array of steps."""
        raise NotImplementedError

    def after(self, step: Any, profit: Any) -> Any:
        """The step that follows a slate's profit, for numbers or arrays."""
        moved = step + (profit < -_LEVEL) - self.steps_back * (profit > _LEVEL)
        return np.minimum(np.maximum(moved, 0), _LAST_STEP)

    @cached_property
    def _steps(self) -> _Steps:
        return _Steps(self)

    def stakes(self, slate: Slate, cash: float) -> float:
        return self.first * float(self.units(self._steps.now(slate.settled)))


@dataclass(frozen=True)
class Martingale(Progression):
    steps_back = _LAST_STEP

    def units(self, step: Any) -> Any:
        return 2.0**step


@dataclass(frozen=True)
class Fibonacci(Progression):
    steps_back = 2

    def units(self, step: Any) -> Any:
        return np.round(_GOLDEN_RATIO ** (step + 1) / 5**0.5)  # Binet's formula


PLANS: dict[str, type[StakingPlan]] = {
    "fixed": Fixed,
    "kelly": Kelly,
    "unit-kelly": UnitKelly,
    "joint-kelly": JointKelly,
    "percent": Percent,
    "to-win": ToWin,
    "martingale": Martingale,
    "fibonacci": Fibonacci,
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
