"""What a sweep chooses by: a figure for each setting as each season opens, and at the end."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from pathlib import Path

import numpy as np

from backtester.analysis.forecasts import Stated
from backtester.analysis.ledger import Ledger
from backtester.analysis.metrics import closing_line_values, returns
from backtester.engine.staking import StakingPlan
from backtester.engine.user_code import blaming
from backtester.errors import BacktestError, unknown
from backtester.market.arrays import Floats, Ints, Times, sums_by
from backtester.runs.result import RunResult
from backtester.runs.run import Backtest, Choices
from backtester.runs.scope import Scope
from backtester.strategies.loading.user_files import import_file

LEAST = 20  # bets or forecasts that a setting needs behind it to be chosen
OwnFunction = Callable[[RunResult], float | None]


@dataclass(frozen=True, eq=False)
class Stages:
    """The moments at which a choice is made: each season's opening, and then the end."""

    backtest: Backtest
    plan: StakingPlan
    openings: Times

    def __len__(self) -> int:
        return len(self.openings) + 1

    @cached_property
    def of_match(self) -> Ints:
        """The first stage at which each match's result is known."""
        return self.openings.searchsorted(self.backtest.offers.clock.known).astype(np.int16)

    @cached_property
    def _backtests(self) -> dict[int, Backtest]:
        whole = self.backtest
        known = {stage: whole.scored & (self.of_match <= stage) for stage in range(len(self) - 1)}
        return {
            stage: replace(whole, scored=scored, scope=Scope.of(whole.offers, scored))
            for stage, scored in known.items()
            if scored.any()
        }

    def run_until(self, stage: int, choices: Choices) -> RunResult | None:
        """A run as it stood at an opening. It has no `strategy`, which has seen all the results."""
        if stage not in self._backtests:
            return None
        bets, forecasts = choices.bets, choices.forecasts
        bets = bets.take(bets.over_legs(np.maximum, self.of_match[bets.legs.row]) <= stage)
        if len(forecasts):
            forecasts = forecasts.take(self.of_match[forecasts["match"]] <= stage)
        known = Choices(choices.name, None, bets, Counter(), forecasts)
        return self._backtests[stage].stake(known, self.plan)


@dataclass(frozen=True)
class Criterion:
    name: str
    title: str
    shown_as: str
    needs: str = "bets"
    sign: int = 1  # −1 where lower is better

    def record(self, ledger: Ledger, choices: Choices, stages: Stages) -> Floats:
        """What a worker sends back about one setting: unless `figures` needs more, its figures."""
        raise NotImplementedError

    def figures(self, records: Sequence[Floats], stages: Stages) -> Floats:
        """A row for each setting and a column for each stage; NaN where it cannot be chosen."""
        return np.array(records)

    def question(self, choices: Choices) -> str | None:
        """What a setting's figure is a score of, where that must be the same for all."""
        return None


@dataclass(frozen=True, kw_only=True)
class _OfBets(Criterion):
    # Two values for each bet, of which the first is NaN for a bet that does not count.
    values: Callable[[Ledger, StakingPlan], tuple[Floats, Floats]]
    summary: Callable[[Floats, Floats, Floats], Floats]  # of the bets' number, and those two sums

    def record(self, ledger: Ledger, choices: Choices, stages: Stages) -> Floats:
        columns, known = self.values(ledger, stages.plan), stages.of_match.take(ledger["match"])
        if np.isnan(columns[0].sum()):
            known[np.isnan(columns[0])] = len(stages)
        count, *sums = np.cumsum(sums_by(known, len(stages) + 1, *columns), axis=1)[:, :-1]
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(count >= LEAST, self.summary(count, *sums), np.nan)


@dataclass(frozen=True, kw_only=True)
class _OfForecasts(Criterion):
    """Some matches are harder to forecast than others, so all settings are scored on the same."""

    losses: Callable[[Stated], Floats]

    def record(self, ledger: Ledger, choices: Choices, stages: Stages) -> Floats:
        losses = np.full(len(stages.of_match), np.nan, np.float32)
        if stated := Stated.of(choices.forecasts):
            losses[stated.table["match"]] = self.losses(stated)
        return losses[stages.backtest.scored]

    def question(self, choices: Choices) -> str | None:
        stated = Stated.of(choices.forecasts)
        return stated.question if stated and np.isfinite(self.losses(stated)).any() else None

    def figures(self, records: Sequence[Floats], stages: Stages) -> Floats:
        figures = np.full((len(records), len(stages)), np.nan)
        known = stages.of_match[stages.backtest.scored]
        made = ~np.array([np.isnan(losses) for losses in records])
        for stage in range(len(stages)):
            so_far = made & (known <= stage)
            counts = so_far.sum(axis=1)
            # One that has only just begun would leave few matches to judge the others on.
            rivals = np.flatnonzero(counts >= counts.max() / 2).tolist()
            if (shared := so_far[rivals].all(axis=0)).sum() >= LEAST:
                figures[rivals, stage] = [records[n][shared].mean(dtype=float) for n in rivals]
        return figures


@dataclass(frozen=True, kw_only=True)
class _OfRuns(Criterion):
    function: OwnFunction

    def record(self, ledger: Ledger, choices: Choices, stages: Stages) -> Floats:
        result = stages.backtest.stake(choices, stages.plan)
        runs = (stages.run_until(stage, choices) for stage in range(len(stages) - 1))
        return np.array([*map(self._figure, runs), self._figure(result)])

    def _figure(self, run: RunResult | None) -> float:
        if run is None or max(run.bets, len(run.forecast_table)) < LEAST:
            return np.nan
        with blaming(f"Choosing by {self.title}"):
            figure = self.function(run)
            if not isinstance(figure, Real | None):
                raise BacktestError(
                    f"It must give a number or None, not a {type(figure).__name__}."
                )
        return np.nan if figure is None else float(figure)


def _returns(ledger: Ledger, plan: StakingPlan) -> tuple[Floats, Floats]:
    values = returns(ledger, plan.compounds)
    return values, values * values


def _rating(count: Floats, total: Floats, squares: Floats) -> Floats:
    spread = np.sqrt(np.maximum(squares - total * total / count, 0) / (count - 1))
    return np.asarray(total / np.sqrt(count) / np.maximum(spread, 1e-9))


def _money(ledger: Ledger, _: StakingPlan) -> tuple[Floats, Floats]:
    return ledger["profit"], ledger["stake"]


def _clv(ledger: Ledger, _: StakingPlan) -> tuple[Floats, Floats]:
    return closing_line_values(ledger), np.ones(len(ledger))


def _ratio(_: Floats, above: Floats, below: Floats) -> Floats:
    return above / below


_STATED = "forecasts with probabilities, on matches that the others forecast too"
RATING = _OfBets("rating", "√K·Sharpe", "+.2f", values=_returns, summary=_rating)
_BUILT_IN = (
    RATING,
    _OfBets("roi", "ROI", "+.1%", values=_money, summary=_ratio),
    _OfBets("clv", "CLV", "+.2%", "bets with a later closing price", values=_clv, summary=_ratio),
    _OfForecasts("rps", "RPS", ".5f", f"1X2 {_STATED}", -1, losses=Stated.rps),
    _OfForecasts("log_loss", "log loss", ".5f", _STATED, -1, losses=Stated.log_loss),
)


def _function_in(spec: str) -> OwnFunction:
    path, _, name = spec.rpartition(".py")
    module, name = import_file(Path(f"{path}.py").expanduser()), name.removeprefix(":")
    if not name:
        raise BacktestError(f"Say which function of {spec} to choose by, as FILE.py:FUNCTION.")
    functions = {key: value for key, value in vars(module).items() if callable(value)}
    if name not in functions:
        raise unknown(f"function in {path}.py called", name, functions)
    function: OwnFunction = functions[name]
    return function


def load_criterion(spec: str | OwnFunction) -> Criterion:
    """A built-in figure, or a function of a result for which higher is better, or FILE.py:NAME."""
    if isinstance(spec, str) and (".py:" in spec or spec.endswith(".py")):
        spec = _function_in(spec)
    if callable(spec):
        name = getattr(spec, "__name__", "")
        title = name if name.isidentifier() else "your function"
        needs = "bets or forecasts for which it gives a number"
        return _OfRuns("figure", title, ".5g", needs, function=spec)
    built_in = {each.name.replace("_", "-"): each for each in _BUILT_IN}
    name = "-".join(str(spec).lower().replace("_", " ").split())
    if name not in built_in:
        error = unknown("figure to choose by called", spec, built_in)
        raise BacktestError(f"{error} Give your own as FILE.py:FUNCTION.")
    return built_in[name]
