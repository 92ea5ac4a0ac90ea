"""One setting of a sweep, replayed in a worker and summed up in a few numbers."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from typing import Any

import numpy as np

from backtester.analysis import outlook
from backtester.analysis.metrics import defined, fair_variance, ratio, returns
from backtester.analysis.resampling import blocks
from backtester.engine.parameters import with_parameters
from backtester.engine.staking import StakingPlan
from backtester.engine.strategy import Strategy
from backtester.engine.user_code import blaming
from backtester.errors import BacktestError
from backtester.market.arrays import Floats, Ints, Times, sums_by
from backtester.market.matches import Matches
from backtester.market.money import sharpe
from backtester.runs.bet_keys import key_of_all
from backtester.runs.result import RunResult
from backtester.runs.run import Backtest, Choices, seal_for
from backtester.runs.scope import digest
from backtester.runs.seal import Seal
from backtester.runs.settings import Settings
from backtester.strategies.loading.origin import is_built_in, may_be_users
from backtester.strategies.loading.specs import anchored, load_plan, load_strategy
from backtester.studies.criteria import Criterion, OwnFunction, Stages, load_criterion
from backtester.studies.grid import Without, describe


def season_openings(backtest: Backtest) -> tuple[Ints, Times]:
    """The years in which the scored seasons began, and the first offer of each."""
    years, offered = backtest.offers.matches.season, backtest.offers.clock.offered
    scored = np.unique(years[backtest.scored])
    opens = [offered[backtest.scored & (years == year)].min() for year in scored]
    return scored, np.maximum.accumulate(np.array(opens))


def season_figures(
    result: RunResult, matches: Matches, year: int
) -> tuple[str, int, float, float | None, float | None]:
    """The name of the season that began in a year, and a run's bets, profit, ROI and outlook."""
    (names, named), ledger = matches.seasons(), result.bet_table
    its = ledger.take(matches.season[ledger["match"]] == year)
    profit, staked = float(its["profit"].sum()), float(its["stake"].sum())
    judged = its
    if (level := result.level_table) is not None:
        judged = level.take(matches.season[level["match"]] == year)
    expected = None if result.outlook is None else outlook.of_ledger(judged)
    name = names[named[matches.season == year].max()]
    return name, len(its), profit, ratio(profit, staked), expected


@dataclass(frozen=True, eq=False)
class Trial:
    setting: dict[str, Any]
    bets: int
    roi: float | None
    sharpe: float | None
    rating: float | None
    outlook: float | None
    key: str | None  # equal for settings that placed the same bets
    returns: Floats  # summed over each block of time
    fair_spread: float  # the standard deviation of their total, were every bet at break-even
    record: Floats  # as the sweep's criterion made it
    question: str | None = None  # what it forecast, if the criterion scores that
    unpriced: bool = False  # whether it made picks, of which none has a price

    @property
    def fingerprint(self) -> str:
        """Equal for trials that came out the same, but for the rounding of a threaded sum."""
        return digest(self.key or "", self.record.astype(np.float32))


@dataclass(eq=False)
class Bench:
    """What each worker needs. A user's file travels as its path, and is loaded on arrival."""

    strategy_spec: Any
    plan_spec: Any
    matches: Matches
    settings: Settings
    seal: Seal | None
    criterion_spec: str | OwnFunction = "rating"

    def __getstate__(self) -> dict[str, Any]:
        from joblib import wrap_non_picklable_objects

        # A class from a script or a notebook has no file to load, so its code is sent.
        specs = {
            name: anchored(spec)
            if isinstance(spec, str)
            else wrap_non_picklable_objects([spec], keep_wrapper=False)
            for name, spec in vars(self).items()
            if name.endswith("_spec")
        }
        return {**specs, "matches": self.matches, "settings": self.settings, "seal": self.seal}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({k: v[0] if isinstance(v, list) else v for k, v in state.items()})

    @cached_property
    def strategy(self) -> Strategy:
        return load_strategy(self.strategy_spec)

    @cached_property
    def plan(self) -> StakingPlan:
        return load_plan(self.plan_spec)

    @cached_property
    def criterion(self) -> Criterion:
        return load_criterion(self.criterion_spec)

    def is_built_in(self, settings: Iterable[dict[str, Any]]) -> bool:
        """Whether only our code runs, on the matches alone, so that every input is known."""
        values = (value for setting in settings for value in setting.values())
        given = [self.criterion_spec, *(each for each in values if not isinstance(each, Without))]
        return is_built_in(self.strategy) and is_built_in(self.plan) and not may_be_users(given)

    @cached_property
    def backtest(self) -> Backtest:
        return Backtest.of(self.matches, self.settings, seal_for([self.strategy], self.seal))

    @cached_property
    def seasons(self) -> tuple[Ints, Times]:
        return season_openings(self.backtest)

    @cached_property
    def _block(self) -> Ints:
        block = np.zeros(len(self.matches), np.int16)
        block[self.backtest.scored] = blocks(self.backtest.offers.clock.slate[self.backtest.scored])
        return block

    @cached_property
    def _blocks(self) -> int:
        return int(self._block.max()) + 1

    @cached_property
    def stages(self) -> Stages:
        return Stages(self.backtest, self.plan, self.seasons[1])

    def choose(self, setting: dict[str, Any]) -> Choices:
        with blaming(type(self.strategy).__name__):
            choices = self.backtest.choose(with_parameters(self.strategy, setting))
        if choices.other_events:
            raise BacktestError(
                "A sweep goes season by season, and some of this list's bets are on no match of "
                "the data. Use run, or leave those bets out with --league."
            )
        return choices

    def trial(self, setting: dict[str, Any]) -> Trial:
        try:
            choices = self.choose(setting)
            ledger = self.backtest.ledger(choices, self.plan)
            record = self.criterion.record(ledger, choices, self.stages)
        except BacktestError as error:
            raise BacktestError(f"With {describe(setting)}: {error}") from error.__cause__
        made, stake = returns(ledger, self.plan.compounds), ledger["stake"]
        size = stake / ledger["cash"] if self.plan.compounds else stake
        ratio_of_returns = defined(sharpe(made))
        return Trial(
            setting,
            len(ledger),
            ratio(float(ledger["profit"].sum()), float(stake.sum())),
            ratio_of_returns,
            ratio_of_returns and sqrt(len(ledger)) * ratio_of_returns,
            outlook.of_ledger(ledger),
            key_of_all(ledger),
            sums_by(self._block.take(ledger["match"]), self._blocks, made)[1],
            sqrt(fair_variance(ledger, size)),
            record,
            self.criterion.question(choices),
            choices.unpriced is not None,
        )

    def attempt(self, setting: dict[str, Any]) -> Trial | str:
        """A trial, or else why the strategy cannot do without a feature that was dropped."""
        try:
            return self.trial(setting)
        except BacktestError as error:
            if isinstance(features := setting.get("features"), Without) and features.dropped:
                return f"Left out. {error}"
            raise


def run_trials(bench: Bench, settings: list[dict[str, Any]]) -> list[Trial | str]:
    """The trials, without their settings: the caller has those, and they may be any objects."""
    with redirect_stdout(sys.stderr):  # a worker shares the command's output
        return [with_setting(bench.attempt(setting), {}) for setting in settings]


def with_setting(attempt: Trial | str, setting: dict[str, Any]) -> Trial | str:
    return attempt if isinstance(attempt, str) else replace(attempt, setting=setting)
