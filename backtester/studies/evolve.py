"""Evolving formulas on one period, and trying the best on a later one that they never saw."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields
from math import inf
from pathlib import Path
from typing import Any

import numpy as np

from backtester.datasets.overwriting import absolute
from backtester.engine.parameters import defaults, with_parameters
from backtester.engine.strategy import Strategy
from backtester.errors import BacktestError
from backtester.learning.expressions import to_texts
from backtester.market.arrays import Ints
from backtester.market.matches import Matches
from backtester.runs import tries
from backtester.runs.result import RunResult
from backtester.runs.run import Backtest, seal_on
from backtester.runs.scope import digest
from backtester.runs.settings import Settings
from backtester.strategies.builtin.cost_sensitive import CostSensitive
from backtester.strategies.builtin.ga import Genetic
from backtester.strategies.loading.evolved_file import Evolved, evolved_strategy, save_evolved
from backtester.strategies.loading.specs import (
    load_plan,
    load_strategy,
    name_of,
    source_of,
)
from backtester.strategies.models.fitness import Figures, Judge
from backtester.studies.search import FormulaSearch, MatchSpan, distinct, every_match, seeds
from backtester.studies.workers import map_tasks

_PLANS = {"unit-kelly": "unit-kelly", "fixed": "fixed:1"}
_NEAR_A_SEASON = 0.1  # of the matches: how far the hold-out moves, to begin with a season


@dataclass(frozen=True, eq=False)
class Winner:
    """The best formula of one or more runs."""

    formula: str
    runs: int  # that it won
    strategy: Evolved
    chosen: Figures  # on the matches that chose it
    later: RunResult | None  # staked in the same way
    later_fixed: RunResult | None  # as `run` stakes by default

    def to_dict(self) -> dict[str, Any]:
        def figures(result: RunResult | None) -> dict[str, Any] | None:
            names = [*(field.name for field in fields(Figures)), "outlook"]
            return {name: getattr(result, name) for name in names} if result else None

        return {
            "formula": self.formula,
            "runs": self.runs,
            "chosen": asdict(self.chosen),
            "later": figures(self.later),
            "later_fixed": figures(self.later_fixed),
        }


@dataclass(frozen=True, eq=False)
class EvolveResult:
    name: str
    data: str
    sealed: str | None  # the seasons that were left out
    settings: Settings
    stake: str
    measure: str  # of fitness
    runs: int
    evaluated: int  # distinct individuals
    training: MatchSpan
    validation: MatchSpan
    later: MatchSpan | None
    winners: list[Winner]  # the fittest first
    subject: tries.Subject  # under which it counts as a try

    def to_dict(self) -> dict[str, Any]:
        formulas = [winner.to_dict() for winner in self.winners]
        return {**self._about(), "sealed": self.sealed, "formulas": formulas}

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the fittest formula as a file that `run` takes as a strategy.

        Without `force`, it replaces only a saved strategy that nobody has changed.
        """
        best = self.winners[0]
        about = self._about() | {"winner": best.to_dict()}
        save_evolved(best.strategy, strategy_file(path), about, force)

    def _about(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "data": self.data,
            "odds": str(self.settings.source),
            "closing": self.settings.closing,
            "at": self.settings.at,
            "stake": self.stake,
            "fitness": self.measure,
            "seed": self.settings.seed,
            "runs": self.runs,
            "evaluated": self.evaluated,
            "periods": {
                "training": self.training.to_dict(),
                "chosen": self.validation.to_dict(),
                "later": self.later and self.later.to_dict(),
            },
        }


def strategy_file(path: str | Path) -> Path:
    """The path, made absolute, if `run` would know it for a strategy's."""
    if Path(path).suffix != ".json":
        raise BacktestError(f'{path}: "run" knows a saved strategy by its ending. Use NAME.json.')
    return absolute(path)


def evolve(
    matches: Matches,
    strategy: str | Genetic = "ga",
    *,
    features: Sequence[str] = (),
    runs: int = 10,
    holdout: float = 1 / 3,
    top: int = 5,
    seasons: str | int | None = None,
    odds: str | Sequence[str] = "avg",
    closing: bool = False,
    at: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
    progress: Callable[[int, int], None] | None = None,
    **parameters: Any,
) -> EvolveResult:
    """Evolve formulas on the earlier matches, and test the winners on the later matches.

    Args:
        matches: The matches from `load` or `simulate`.
        strategy: The strategy whose search is run, like "ga:learner=j48".
        features: More features for the formulas, beside the strategy's own.
        runs: How many independent searches to run.
        holdout: The share of the matches, taken from the end, that is kept for the test.
        top: How many winners to test.
        seasons: The seasons to search and test on, like "2010-2016".
        odds: The source of prices: "avg", "max" or a bookmaker's code. Several codes give
            their mean, and "best:B365,BW" gives their best price.
        closing: Whether to bet at closing prices.
        at: How long before kick-off to bet, like "24h". Needs timed prices.
        seed: The seed of everything random.
        jobs: How many worker processes to use. None uses all cores if the work is long enough.
        scheduler: The address of a Dask scheduler to send the work to.
        resume: Whether a stopped search with a user's estimator goes on from its finished runs.
            With a built-in learner, it always does.
        progress: A function that is called with the work done and the total.
        **parameters: Parameters of the strategy, such as `population` and `generations`.

    Returns:
        An `EvolveResult`, with `winners`, `evaluated`, `save(path)` and `to_dict()`.
    """
    ga = _genetic(load_strategy(strategy), features, parameters)
    if top < 1:
        raise BacktestError(f"top is {top}. Give the number of formulas to show, at least 1.")
    (evolution, goal), design, run_seeds = ga.search(), ga.design(), seeds(seed, runs)
    settings = Settings(odds, closing, at, seasons, seed=seed)
    backtest = Backtest.of(matches, settings, seal_on(matches))
    names, everything, whole = every_match(backtest.offers, ga.features)
    learnt, later = _hold_out(matches, np.flatnonzero(whole & backtest.scored), holdout)
    if len(learnt) < ga.min_history:
        raise BacktestError(
            f"The search needs {ga.min_history} matches with all its features, and has "
            f"{len(learnt)}. Give it more seasons, or a smaller holdout."
        )
    search = FormulaSearch(design, goal, evolution, everything.take(learnt))
    training, validation = goal.split(search.sample)
    if jobs is None:
        jobs = -1 if search.worth_workers(runs) else 1
    found = map_tasks(
        FormulaSearch.run,
        search,
        run_seeds,
        jobs=jobs,
        scheduler=scheduler,
        progress=progress,
        resume=resume or isinstance(design.recipe.learner, str),
        depends_on=source_of(ga),
    )
    fittest = sorted(found, key=lambda run: -run.fitness)
    wins = Counter(run.best for run in fittest if run.fitness > -inf)
    if not wins:
        raise BacktestError(
            "No formula led to enough bets to judge it. Check that the matches have prices, or "
            "use ga:fitness=accuracy."
        )
    chosen = MatchSpan.of(matches, learnt[len(training.lead) :])
    kept = {name: getattr(ga, name) for name in defaults(CostSensitive)}
    judge, stake, winners = Judge(design, goal, validation), _PLANS[goal.stake], []
    for best, count in list(wins.items())[:top]:
        formula = to_texts(best, names)
        saved = evolved_strategy("evolved", kept | {"formula": formula}, chosen.last)
        figures = judge.figures(search.model(best).predict(validation.features, validation.odds))
        replays = _replay(backtest, saved, stake) if len(later) else (None, None)
        winners.append(Winner(formula, count, saved, figures, *replays))
    key = digest(name_of(ga), backtest.scope.fingerprint, *(each.formula for each in winners))
    replays_of_all = (run for each in winners for run in (each.later, each.later_fixed) if run)
    subject = tries.Subject.of(name_of(ga), backtest.scope)
    tries.note_series(subject, [key, *(run.digest for run in replays_of_all)], key)
    return EvolveResult(
        name=name_of(ga),
        data=f"{backtest.scope.describe()}, from {matches.origin}",
        sealed=backtest.scope.sealed,
        settings=backtest.settings,
        stake=stake,
        measure=goal.measure,
        runs=runs,
        evaluated=distinct(found),
        training=MatchSpan.of(matches, learnt[: len(training.lead)]),
        validation=chosen,
        later=MatchSpan.of(matches, later) if len(later) else None,
        winners=winners,
        subject=subject,
    )


def _genetic(strategy: Strategy, features: Sequence[str], parameters: dict[str, Any]) -> Genetic:
    if not isinstance(strategy, Genetic):
        raise BacktestError(f"Only ga evolves, not {name_of(strategy)}. Write ga:learner=j48, say.")
    added = {"features": (*strategy.features, *features)}
    return with_parameters(strategy, added | parameters)


def _hold_out(matches: Matches, rows: Ints, share: float) -> tuple[Ints, Ints]:
    """The rows before and from a day: a season's first, if one is near enough."""
    if not 0 <= share <= 0.9:
        raise BacktestError(f"holdout is {share}. Give a share of the matches, from 0 to 0.9.")
    cut = round(len(rows) * (1 - share))
    if cut == len(rows):
        return rows, rows[:0]
    openings = np.unique(matches.season[rows], return_index=True)[1]
    nearest = openings[np.abs(openings - cut).argmin()]
    if abs(nearest - cut) <= _NEAR_A_SEASON * len(rows):
        cut = nearest
    before = matches.date[rows] < matches.date[rows[cut]]
    return rows[before], rows[~before]


def _replay(backtest: Backtest, saved: Evolved, stake: str) -> tuple[RunResult, RunResult]:
    raw = backtest.choose(with_parameters(saved, {"calibrate": False}))
    # Calibration changes which bets are made only where an edge is asked for.
    as_saved = raw if saved.min_edge is None else backtest.choose(saved)
    return backtest.stake(raw, load_plan(stake)), backtest.stake(as_saved, load_plan("fixed:1"))
