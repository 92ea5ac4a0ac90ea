"""The settings of a run, checked as they are given."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from math import inf
from numbers import Integral
from typing import Any, TypedDict, TypeVar

from backtester.engine.bankroll import Bankroll
from backtester.engine.limits import Cap, Limits
from backtester.engine.staking import StakingPlan
from backtester.errors import BacktestError, unknown
from backtester.market.clock import At, seconds_before
from backtester.market.seasons import Seasons
from backtester.market.sources import Source

Share = float | str  # 0.05 or "5%"
Function = TypeVar("Function", bound=Callable[..., Any])
_GREATEST_AMOUNT = 1e15


def _number(value: Share) -> float:
    try:
        text = str(value).strip()
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return inf


def _share(name: str, value: Share, whole_allowed: bool = False) -> float:
    share = _number(value)
    if not (0 <= share < 1 or (whole_allowed and share == 1)):
        raise BacktestError(f'{name} is a share, like 5% or 0.05, and "{value}" is not one.')
    return share


def _amount(name: str, value: Share | None, otherwise: float) -> float:
    if value is None:
        return otherwise
    if "%" in str(value) or not 0 < _number(value) <= _GREATEST_AMOUNT:
        raise BacktestError(
            f'{name} is an amount above 0 and up to 1e15, and "{value}" is not one.'
        )
    return _number(value)


def _cap(name: str, value: Share | None) -> Cap:
    if str(value).strip().endswith("%"):
        return Cap(share=_share(name, str(value), whole_allowed=True))
    return Cap(amount=_amount(name, value, inf))


@dataclass(frozen=True)
class Settings:
    """Everything about a run but the strategy, the matches and the staking plan.

    Args:
        odds: The source of prices: "avg", "max" or a bookmaker's code. Several codes give
            their mean, and "best:B365,BW" gives their best price.
        closing: Whether to bet at closing prices.
        at: How long before kick-off to bet, like "24h". Needs timed prices.
        seasons: The seasons to bet on and score, like "2010-2016". Earlier seasons are still learnt
            from.
        bank: The starting bank. By default 1,000, or more if level stakes need more.
        seed: The seed of everything random.
        commission: The share of net winnings that is charged, like "2%". By default 5% at an
            exchange.
        slippage: The share by which every price is worse than its quote, like "1%".
        shrink: How far the strategy's probabilities are moved towards the market's, from 0 to 1.
        min_stake: A smaller stake is refused.
        max_stake: A larger stake is cut to this amount.
        stake_step: Stakes are rounded down to a multiple of this amount.
        max_match: The cap on one match's stakes: an amount, or a share of the cash like "5%".
        max_slate: The cap on one slate's stakes, given likewise.
        stop_loss: The loss that ends a calendar month's betting: an amount, or a share of the bank.
    """

    odds: str | Sequence[str] = "avg"
    closing: bool = False
    at: str | None = None
    seasons: str | int | None = None
    bank: float | None = None
    seed: int = 0
    commission: Share | None = None
    slippage: Share = 0
    shrink: Share = 0
    min_stake: float | None = None
    max_stake: float | None = None
    stake_step: float | None = None
    max_match: Share | None = None
    max_slate: Share | None = None
    stop_loss: Share | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Settings:
        names = [field.name for field in fields(cls)]
        for name in given.keys() - names:
            raise unknown("setting", name, names)
        return cls(**given)

    def __post_init__(self) -> None:
        if not (isinstance(self.seed, Integral) and 0 <= self.seed < 2**32):
            raise BacktestError(f"The seed is a whole number from 0 to {2**32 - 1}.")
        if not isinstance(self.odds, str):
            object.__setattr__(self, "odds", ",".join(self.odds or ()))
        _ = (
            self.moment,
            self.source,
            self.scored_seasons,
            self.price_cut,
            self.bankroll(StakingPlan()),
        )

    @property
    def source(self) -> Source:
        rate = None if self.commission is None else _share("Commission", self.commission)
        return Source.parse(self.odds, rate)

    @property
    def moment(self) -> At:
        if self.at is None:
            return "closing" if self.closing else "usual"
        if self.closing:
            raise BacktestError("--at and --closing each say when to bet. Give one of them.")
        return seconds_before(self.at)

    @property
    def scored_seasons(self) -> Seasons | None:
        return None if self.seasons is None else Seasons.parse(self.seasons)

    @property
    def price_cut(self) -> float:
        return _share("Slippage", self.slippage)

    def bankroll(self, plan: StakingPlan) -> Bankroll:
        limits = Limits(
            _amount("The minimum stake", self.min_stake, 0),
            _amount("The maximum stake", self.max_stake, inf),
            _amount("The stake step", self.stake_step, 0),
            _cap("The cap on a match", self.max_match),
            _cap("The cap on a round of fixtures", self.max_slate),
            _cap("The stop-loss", self.stop_loss),
        )
        if limits.min_stake > limits.max_stake:
            raise BacktestError(
                "The minimum stake is above the maximum, so no bet could be placed."
            )
        bank = _amount("The bank", self.bank, 0) or None
        return Bankroll(plan, bank, limits, _share("Shrink", self.shrink, whole_allowed=True))


class Keywords(TypedDict, total=False):
    """The fields of Settings in the form that editors read for `**`. Each function has its `at`."""

    odds: str | Sequence[str]
    closing: bool
    seasons: str | int | None
    bank: float | None
    seed: int
    commission: Share | None
    slippage: Share
    shrink: Share
    min_stake: float | None
    max_stake: float | None
    stake_step: float | None
    max_match: Share | None
    max_slate: Share | None
    stop_loss: Share | None


def shows_settings(function: Function, *others: inspect.Parameter) -> Function:
    """Spell out a function's `**settings` in its signature and docstring, for `help`."""
    signature = inspect.signature(function)
    own = {name: p for name, p in signature.parameters.items() if p.kind is not p.VAR_KEYWORD}
    settings = inspect.signature(Settings).parameters.values()
    more = [p.replace(kind=p.KEYWORD_ONLY) for p in settings if p.name not in own]
    vars(function)["__signature__"] = signature.replace(parameters=[*own.values(), *more, *others])
    meanings = re.findall(r"(?m)^    (\w+)(: .*(?:\n        .*)*)", inspect.getdoc(Settings) or "")
    spelt_out = "\n".join(f"    {name}{meaning}" for name, meaning in meanings if name not in own)
    function.__doc__ = (inspect.getdoc(function) or "").replace("    **settings", spelt_out)
    return function
