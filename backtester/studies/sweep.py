"""An honest sweep: what choosing on the past would have earned, and only then the best of all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from math import ceil
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np

from backtester.analysis import overfitting
from backtester.analysis.luck import after_trying
from backtester.analysis.table import Table
from backtester.analysis.verdict import LEVEL, chance, warning
from backtester.engine.ledger import Bets
from backtester.engine.replay import Progress
from backtester.errors import BacktestError
from backtester.market.arrays import Floats
from backtester.market.matches import Matches
from backtester.runs import tries
from backtester.runs.result import RunResult
from backtester.runs.run import Choices, PlanSpec, StrategySpec
from backtester.runs.settings import Settings
from backtester.runs.storage.saved_runs import save_runs
from backtester.strategies.loading.specs import name_of, source_of
from backtester.studies.grid import settings_of
from backtester.studies.trials import LEAST_BETS, Bench, Trial, run_trials
from backtester.studies.workers import map_tasks

if TYPE_CHECKING:
    import pandas as pd

_WORTH_WORKERS = 1.5  # seconds of work, below which starting processes costs more than it saves
_TASKS = 64
_RESAMPLES = 2000
_FEWEST_BLOCKS = 8


@dataclass(frozen=True)
class Step:
    """One season, bet with the setting that had the best √K·Sharpe before it opened."""

    season: str
    setting: dict[str, Any] | None
    bets: int
    profit: float
    roi: float | None


@dataclass(frozen=True)
class Hindsight:
    """How far to believe the best setting. None where there is too little to tell."""

    deflated_sharpe: float | None = None
    overfitting: float | None = None
    spa_p_value: float | None = None
    survivors: int = 0  # settings that show an edge in the step-down test


@dataclass(frozen=True, repr=False)
class Sweep:
    walk_forward: RunResult | None  # None with only one season
    steps: list[Step]
    best: RunResult
    best_setting: dict[str, Any]
    hindsight: Hindsight
    trials: list[Trial]

    @property
    def verdict(self) -> str:
        """On the best setting in hindsight."""
        for run in (self.best, self.walk_forward):
            if run and run.suspect:
                return warning(run.suspect)
        p = self.hindsight.spa_p_value
        if p is None:
            return "There are too few slates to tell the best setting from luck."
        p = max(p, 1 / _RESAMPLES)
        # The test has allowed for these settings, but not for what else was tried.
        sweeps = round(self.best.tried / self.best.best_of)
        after = after_trying(p, sweeps)
        answer = "unlikely to be luck" if after < LEVEL else "what luck alone could give"
        others = f"; {chance(after)} after {self.best.tried:,} tries in all" * (sweeps > 1)
        return (
            f"The best of {len(self.trials):,} settings is {answer}: with no edge in any of them, "
            f"the chance of a best this good is {chance(p)}{others}."
        )

    @property
    def caveats(self) -> list[str]:
        """Those of the best setting that the headline's run has not given already."""
        given = self.walk_forward.caveats if self.walk_forward else []
        return [caveat for caveat in self.best.caveats if caveat not in given]

    @property
    def rows(self) -> list[dict[str, Any]]:
        figures = ("bets", "roi", "sharpe", "rating")
        return [{name: getattr(t, name) for name in ("setting", *figures)} for t in self.trials]

    def to_frame(self) -> pd.DataFrame:
        """A row for each setting."""
        import pandas as pd

        return pd.DataFrame([row.pop("setting") | row for row in self.rows])

    def save(self) -> None:
        """Keep the two runs, and count every setting as a try on these matches."""
        save_runs([r for r in (self.walk_forward, self.best) if r])

    def __repr__(self) -> str:
        first = self.walk_forward or "Choosing on past seasons needs at least two seasons."
        best = f"Best in hindsight: {self.best.name}. {self.verdict}"
        return "\n".join([f"{first}\n", best, *self.caveats])


def judge(returns: Floats, fair_spreads: Floats, seed: int = 0) -> Hindsight:
    """Test the best of the columns, each a setting's returns over the same blocks of time."""
    periods = len(returns)
    if periods < _FEWEST_BLOCKS:
        return Hindsight()
    resamples = overfitting.stationary_bootstrap(periods, _RESAMPLES, 2, seed)
    # A lucky run at short prices hides its own risk, so the spread at break-even is a floor.
    spa = overfitting.spa(returns, resamples, np.maximum(fair_spreads / periods, 1e-12))
    several = returns.shape[1] > 1
    pbo = overfitting.probability_of_overfitting(returns) if several else None
    return Hindsight(None, pbo, spa.p_value, int((spa.stepdown < LEVEL).sum()))


def _distinct(trials: Sequence[Trial]) -> list[Trial]:
    """One trial for each different set of bets."""
    return list({trial.key: trial for trial in trials if trial.key}.values())


def _hindsight(best: RunResult, trials: Sequence[Trial]) -> Hindsight:
    distinct = _distinct(trials)
    if not distinct:
        return Hindsight()
    returns = np.column_stack([trial.returns for trial in distinct])
    found = judge(returns, np.array([t.fair_spread for t in distinct]), best.settings.seed)
    if best.sharpe is None:
        return found
    z = (best.returns - best.returns.mean()) / best.returns.std()
    sharpes = [t.sharpe for t in distinct if t.sharpe is not None and t.bets >= LEAST_BETS]
    variance = float(np.var(sharpes, ddof=1)) if len(sharpes) > 1 else 1 / best.bets
    moments = float((z**3).mean()), float((z**4).mean())
    deflated = overfitting.deflated_sharpe(
        best.sharpe, best.bets, *moments, len(distinct), variance
    )
    return replace(found, deflated_sharpe=deflated)


def _chosen(trials: Sequence[Trial]) -> list[int | None]:
    """For each season, the trial with the best √K·Sharpe on what was known as it opened."""
    count, total, squares = np.array([trial.past for trial in trials]).transpose(1, 0, 2)
    with np.errstate(all="ignore"):
        rating = total / np.sqrt(
            np.maximum(squares - total**2 / count, 1e-18) * count / (count - 1)
        )
    rating[count < LEAST_BETS] = -np.inf
    return [int(each.argmax()) if each.max() > -np.inf else None for each in rating.T]


def _walk_forward(bench: Bench, trials: Sequence[Trial]) -> tuple[RunResult | None, list[Step]]:
    years, chosen = bench.seasons[0].tolist(), _chosen(trials)
    if len(years) < 2:
        return None, []
    season, clock = bench.matches.season, bench.backtest.offers.clock
    pieces, notes = [], []
    for index in dict.fromkeys(chosen):
        made = bench.choose(trials[index or 0].setting)
        bets = made.bets
        notes += made.strategy._notes if made.strategy and index is not None else []
        its_years = [y for y, c in zip(years, chosen, strict=True) if c == index and c is not None]
        pieces.append(bets.take(np.isin(season[bets.row], its_years)))
    joined = Bets.joined(pieces).in_order(clock.slate)
    name = name_of(bench.strategy) + tries.WALK_FORWARD
    choices = Choices(name, bench.strategy, joined, Counter(), Table({}, {}))
    result = bench.backtest.stake(choices, bench.plan)
    result.searched, result.notes = len(_distinct(trials)), list(dict.fromkeys(notes))

    names, named = bench.matches.seasons()
    ledger, steps = result.bet_table, []
    for year, index in zip(years[1:], chosen[1:], strict=True):
        its = ledger.take(season[ledger["match"]] == year)
        profit, staked = float(its["profit"].sum()), float(its["stake"].sum())
        setting = None if index is None else trials[index].setting
        label = names[named[season == year].max()]
        steps.append(Step(label, setting, len(its), profit, profit / staked if staked else None))
    return result, steps


def _trials(
    bench: Bench,
    settings: list[dict[str, Any]],
    jobs: int | None,
    scheduler: str | None,
    resume: bool,
    progress: Progress | None,
) -> list[Trial]:
    first = bench.trial(settings[0])
    began = perf_counter()  # the first trial also paid for the fixtures and features
    last = [bench.trial(setting) for setting in settings[1:][-1:]]
    if jobs is None:
        jobs = -1 if (perf_counter() - began) * len(settings) > _WORTH_WORKERS else 1
    between, size = settings[1:-1], ceil(len(settings) / _TASKS)
    tasks = [between[start : start + size] for start in range(0, len(between), size)]
    # The bets of these two may also show a change that no file does, as in a remote database.
    inputs = [trial.key for trial in (first, *last)]
    inputs += (source_of(part) for part in (bench.strategy, bench.plan))
    done = map_tasks(
        run_trials,
        bench,
        tasks,
        jobs=jobs,
        scheduler=scheduler,
        progress=progress,
        resume=resume and jobs != 1,
        depends_on=inputs,
    )
    if bench.trial(first.setting).key != first.key:
        raise BacktestError(
            f"{name_of(bench.strategy)} bet differently when a setting was run again, so its "
            "settings cannot be compared. Keep its state on self, not in globals, and draw random "
            "numbers from self.seed."
        )
    return [first, *chain.from_iterable(done), *last]


def sweep(
    strategy: StrategySpec,
    matches: Matches,
    grid: Mapping[str, str | Iterable[Any]],
    *,
    stake: PlanSpec = "fixed:1",
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
    save: bool = False,
    progress: Progress | None = None,
    **settings: Any,
) -> Sweep:
    """Run a strategy with every combination of the grid's values.

    Without `jobs`, all cores are used if the work is long enough. With `resume`, a sweep that was
    stopped goes on from its finished settings. The other keywords are those of Settings.
    """
    bench = Bench(strategy, stake, matches, Settings.of(settings))
    trials = _trials(bench, settings_of(bench.strategy, grid), jobs, scheduler, resume, progress)
    if not any(trial.bets for trial in trials):
        raise BacktestError(
            f"No setting of {name_of(bench.strategy)} placed a bet at {bench.plan}."
        )
    top = max(trials, key=lambda trial: trial.merit)
    best = bench.backtest.stake(bench.choose(top.setting), bench.plan)
    best.best_of = len(_distinct(trials))
    tries.note(best.subject, {trial.key: 1 for trial in trials})
    found = Sweep(
        *_walk_forward(bench, trials), best, top.setting, _hindsight(best, trials), trials
    )
    if save:
        found.save()
    return found
