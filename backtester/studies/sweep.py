"""An honest sweep: what choosing on the past would have earned, and only then the best of all."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from math import ceil
from time import perf_counter
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from backtester.analysis.luck import after_trying
from backtester.analysis.metrics import defined
from backtester.analysis.verdict import LEVEL, chance, dispute, warning
from backtester.engine.orders import Orders
from backtester.engine.parameters import with_parameters
from backtester.engine.replay import Progress
from backtester.errors import BacktestError
from backtester.market.arrays import Floats
from backtester.market.matches import Matches
from backtester.market.table import Table
from backtester.runs import tries
from backtester.runs.result import RunResult
from backtester.runs.run import Choices, PlanSpec, StrategySpec, seal_on
from backtester.runs.saved_runs import save_runs
from backtester.runs.settings import Keywords, Settings, shows_settings
from backtester.strategies.loading.specs import name_of, source_of
from backtester.strategies.rules.rule import Rule
from backtester.studies.criteria import LEAST, RATING, Criterion, OwnFunction
from backtester.studies.grid import Grid, describe, settings_of, shown
from backtester.studies.hindsight import RESAMPLES, Hindsight, distinct_bets, judge_best
from backtester.studies.trials import Bench, Trial, run_trials, season_figures, with_setting
from backtester.studies.workers import map_tasks

if TYPE_CHECKING:
    import pandas as pd

_WORTH_WORKERS = 1.5  # seconds of work, below which starting processes costs more than it saves
_TASKS = 64
_MOST_SCORES = 250_000_000


@dataclass(frozen=True)
class Step:
    """One season, bet with the setting that was the best as it opened."""

    season: str
    setting: dict[str, Any] | None
    bets: int
    profit: float
    roi: float | None
    outlook: float | None
    figure: float | None = None  # what the setting was chosen on


@dataclass(frozen=True, repr=False)
class Sweep:
    walk_forward: RunResult | None  # None with only one season
    steps: list[Step]
    best: RunResult
    best_setting: dict[str, Any]
    hindsight: Hindsight
    trials: list[Trial]
    criterion: Criterion
    figures: list[float | None]  # each trial's, by the criterion
    left_out: list[str]  # why, for each feature that the strategy cannot run without
    name: str  # of the strategy, or the rule with its parameters in braces

    @property
    def ranked(self) -> list[tuple[Trial, float | None]]:
        """The trials with their figures, the best first."""
        return _ranked(self.trials, self.figures, self.criterion)

    @property
    def verdict(self) -> str:
        """On the best setting in hindsight."""
        for run in (self.best, self.walk_forward):
            if run and run.suspect:
                return warning(run.suspect)
        if not self.best.bets:
            return "It placed no bets, so there is no profit to judge."
        p = self.hindsight.best_p_value
        if p is None:
            return "There are too few rounds of fixtures to tell the best setting from luck."
        p = max(p, 1 / RESAMPLES)
        # The test has allowed for these settings, but not for what else was tried.
        sweeps = round(self.best.tried / self.best.best_of)
        after = after_trying(p, sweeps)
        answer = "unlikely to be luck" if after < LEVEL else "what luck alone could give"
        others = ""
        if chance(after) != chance(p):
            others = f"; {chance(after)} after {self.best.tried:,} tries in all"
        best = f"best of {len(self.trials):,} settings"
        if self.criterion.name != RATING.name:
            best = f"betting result of the {best} by {self.criterion.title}"
        return (
            f"The {best} is {answer}: with no edge in any of them, "
            f"the chance of a best this good is {chance(p)}{others}."
            f"{dispute(self.best.evidence) if after < LEVEL else ''}"
        )

    @property
    def caveats(self) -> list[str]:
        """What was left out, and those of the best setting that the headline's run lacks."""
        given = self.walk_forward.caveats if self.walk_forward else []
        own = [caveat for caveat in self.best.caveats if caveat not in given]
        if self.best.level_table is not None:
            own.append("The settings are listed, chosen and tested at level stakes.")
        return self.left_out + own

    def outlook_of(self, trial: Trial) -> float | None:
        """Where the best setting cannot be trusted, nor can the others."""
        if (best := self._best_outlook) is None or trial.key == self.best.digest:
            return best
        return trial.outlook

    @cached_property
    def _best_outlook(self) -> float | None:
        return self.best.outlook

    @property
    def rows(self) -> list[dict[str, Any]]:
        return [
            {"setting": shown(trial.setting)}
            | {name: getattr(trial, name) for name in ("bets", "roi", "sharpe", "rating")}
            | {"outlook": self.outlook_of(trial)}
            | ({} if hasattr(trial, self.criterion.name) else {self.criterion.name: figure})
            for trial, figure in zip(self.trials, self.figures, strict=True)
        ]

    def to_frame(self) -> pd.DataFrame:
        """A row for each setting."""
        import pandas as pd

        return pd.DataFrame([row.pop("setting") | row for row in self.rows])

    def save(self) -> None:
        """Keep the two runs, and count every setting as a try on these matches."""
        if run := self.walk_forward:
            tries.note(run.subject, {run.digest: 1})
        save_runs([r for r in (self.walk_forward, self.best) if r])

    def __repr__(self) -> str:
        first = self.walk_forward or "Choosing on past seasons needs at least two seasons."
        best = f"Best in hindsight: {describe(self.best_setting)}. {self.verdict}"
        return "\n".join([f"{first}\n", best, *self.caveats, *self.best.advice])


def _ranked(
    trials: Sequence[Trial], figures: Sequence[float | None], criterion: Criterion
) -> list[tuple[Trial, float | None]]:
    """Those with too little behind them for a figure come last, in the order of √K·Sharpe."""

    def merit(pair: tuple[Trial, float | None]) -> tuple[int, float]:
        trial, figure = pair
        if figure is not None:
            return 2, criterion.sign * figure
        return (0, trial.bets) if trial.rating is None else (1, trial.rating)

    return sorted(zip(trials, figures, strict=True), key=merit, reverse=True)


def _joined(tables: Sequence[Table]) -> Table:
    """Forecasts of the same matches' data, as one table in the order of their offers."""
    if not (full := [table for table in tables if len(table)]):
        return Table({}, {})
    # Only a table of a market with lines has a column of them.
    parts = [{"line": np.full(len(table), np.nan), **table.columns} for table in full]
    names = dict.fromkeys(name for table in full for name in table.columns)
    columns = {name: np.concatenate([part[name] for part in parts]) for name in names}
    return Table(columns, full[0].names).take(columns["offered"].argsort(kind="stable"))


def _walk_forward(
    bench: Bench, trials: Sequence[Trial], figures: Floats
) -> tuple[RunResult | None, list[Step]]:
    """`figures` has a row for each trial, and a column for what was known as each season opened."""
    years, merits = bench.seasons[0].tolist(), bench.criterion.sign * figures.T
    chosen = [int(np.nanargmax(each)) if np.isfinite(each).any() else None for each in merits]
    if len(years) < 2:
        return None, []
    season, clock = bench.matches.season, bench.backtest.offers.clock
    pieces, forecasts, notes = [], [], []
    for index in dict.fromkeys(chosen):
        made = bench.choose(trials[index or 0].setting)
        bets = made.bets
        notes += made.strategy._notes if made.strategy and index is not None else []
        its_years = [y for y, c in zip(years, chosen, strict=True) if c == index and c is not None]
        pieces.append(bets.take(np.isin(season[bets.row], its_years)))
        if len(said := made.forecasts):
            forecasts.append(said.take(np.isin(season[said["match"]], its_years)))
    joined = Orders.joined(pieces).in_order(clock.slate)
    name = name_of(bench.strategy) + tries.WALK_FORWARD
    choices = Choices(name, bench.strategy, joined, Counter(), _joined(forecasts))
    result = bench.backtest.stake(choices, bench.plan)
    result.searched, result.notes = len(distinct_bets(trials)), list(dict.fromkeys(notes))

    steps = []
    for stage, (year, index) in list(enumerate(zip(years, chosen, strict=True)))[1:]:
        label, count, profit, roi, outlook = season_figures(result, bench.matches, year)
        setting = None if index is None else trials[index].setting
        figure = None if index is None else defined(figures[index, stage])
        steps.append(Step(label, setting, count, profit, roi, outlook, figure))
    return result, steps


def _trials(
    bench: Bench,
    settings: list[dict[str, Any]],
    jobs: int | None,
    scheduler: str | None,
    resume: bool | None,
    progress: Progress | None,
) -> list[Trial | str]:
    first = bench.trial(settings[0])
    if first.record.size * len(settings) > _MOST_SCORES:
        raise BacktestError(
            f"Choosing by {bench.criterion.title} keeps a score for each setting and match, up to "
            f"{_MOST_SCORES:,}. Sweep fewer settings or seasons."
        )
    began = perf_counter()  # the first trial also paid for the fixtures and features
    last = [bench.attempt(setting) for setting in settings[1:][-1:]]
    if jobs is None:
        jobs = -1 if (perf_counter() - began) * len(settings) > _WORTH_WORKERS else 1
    between, size = settings[1:-1], ceil(len(settings) / _TASKS)
    tasks = [between[start : start + size] for start in range(0, len(between), size)]
    # The bets of these two may show a change in whatever else a user's code reads.
    inputs = [trial.fingerprint for trial in (first, *last) if isinstance(trial, Trial)]
    inputs += (source_of(part) for part in (bench.strategy, bench.plan))
    done = map_tasks(
        run_trials,
        bench,
        tasks,
        jobs=jobs,
        scheduler=scheduler,
        progress=progress,
        resume=jobs != 1 and (bench.is_built_in(settings) if resume is None else resume),
        depends_on=inputs,
    )
    if bench.trial(first.setting).fingerprint != first.fingerprint:
        raise BacktestError(
            f"{name_of(bench.strategy)} bet differently, or was scored differently, when a setting "
            "was run again, so its settings cannot be compared. Keep its state on self, not in "
            "globals, and draw random numbers from self.seed."
        )
    return [first, *map(with_setting, chain.from_iterable(done), between), *last]


def _check_comparable(trials: Sequence[Trial], criterion: Criterion) -> None:
    asked = {trial.question: trial.setting for trial in trials if trial.question}
    if len(asked) > 1:
        one, other, *_ = (f"{what} with {describe(setting)}" for what, setting in asked.items())
        raise BacktestError(
            f"The settings forecast different things: {one}, and {other}. The easier question "
            f"would win by {criterion.title}. Sweep each by itself, or choose by rating or clv."
        )


def _check_priced(bench: Bench, trials: Sequence[Trial]) -> None:
    if not (unpriced := [trial.setting for trial in trials if trial.unpriced]):
        return
    example = ""
    if isinstance(bench.strategy, Rule):
        rules = (name_of(with_parameters(bench.strategy, each)) for each in unpriced[:2])
        example = f", like: backtest run {shlex.join(rules)}"
    raise BacktestError(
        f"The data has no {bench.settings.source} price for the picks of "
        f"{name_of(bench.strategy)}, so there is no profit to choose a setting by. Nor would the "
        "best strike rate do, since prices fall as it rises. For each setting's strike rate and "
        f"break-even price, run the settings side by side{example or '.'}"
    )


@shows_settings
def sweep(
    strategy: StrategySpec,
    matches: Matches,
    grid: Grid | None = None,
    *,
    choose_by: str | OwnFunction = "rating",
    drop_each: bool = False,
    stake: PlanSpec = "fixed:1",
    at: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: bool | None = False,
    save: bool = False,
    progress: Progress | None = None,
    **settings: Unpack[Keywords],
) -> Sweep:
    """Run a strategy with many settings, and allow for the luck of choosing the best.

    Args:
        strategy: A `Strategy` class or instance, or any text that the command takes, like
            "elo:k=30" or a rule.
        matches: The matches from `load` or `simulate`.
        grid: The values to combine for each parameter, like `{"k": [10, 20]}`, or a list of
            settings.
        choose_by: "rating", "roi", "clv", "rps", "log-loss", or a function of a result for which
            higher is better.
        drop_each: Whether to try each setting without each of its features too.
        stake: The staking plan, like "fixed:1" or "kelly:0.25", or a `StakingPlan`.
        at: How long before kick-off to bet, like "24h". Needs timed prices.
        jobs: How many worker processes to use. None uses all cores if the work is long enough.
        scheduler: The address of a Dask scheduler to send the work to.
        resume: Whether a stopped sweep goes on from its finished settings. None resumes only if
            none of a user's code or files takes part.
        save: Whether to keep the result among the saved runs.
        progress: A function that is called with the work done and the total.
        **settings

    Returns:
        A `Sweep`, with `walk_forward`, `steps`, `best`, `best_setting`, `hindsight`, `verdict` and
        `to_frame()`.
    """
    terms = Settings.of({**settings, "at": at})
    bench = Bench(strategy, stake, matches, terms, seal_on(matches), choose_by)
    criterion, tried = bench.criterion, settings_of(bench.strategy, grid, drop_each)
    attempts = _trials(bench, tried, jobs, scheduler, resume, progress)
    trials = [each for each in attempts if isinstance(each, Trial)]
    left_out = [each for each in attempts if isinstance(each, str)]
    _check_comparable(trials, criterion)
    by_stage = criterion.figures([trial.record for trial in trials], bench.stages)
    figures, name = list(map(defined, by_stage[:, -1])), name_of(bench.strategy)
    top, figure = _ranked(trials, figures, criterion)[0]
    if figure is None and not top.bets:
        _check_priced(bench, trials)
    if figure is None and criterion is not RATING:
        raise BacktestError(
            f"No setting of {name} can be chosen by {criterion.title}, which needs {LEAST} "
            f"{criterion.needs}."
        )
    if figure is None and not top.bets:
        raise BacktestError(f"No setting of {name} placed a bet at {bench.plan}.")
    best = bench.backtest.stake(bench.choose(top.setting), bench.plan)
    best.best_of = max(len(distinct_bets(trials)), 1)
    tries.note(best.subject, {trial.key: 1 for trial in trials})
    forward, steps = _walk_forward(bench, trials, by_stage[:, :-1])
    hindsight = judge_best(best, trials, criterion)
    found = Sweep(
        forward, steps, best, top.setting, hindsight, trials, criterion, figures, left_out, name
    )
    if save:
        found.save()
    return found
