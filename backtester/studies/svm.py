"""The experiments of Tsakonas et al.: on their window of matches, and on every one like it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from backtester.engine.bets import Bet
from backtester.engine.execution import strike
from backtester.engine.features import feature_values
from backtester.engine.staking import Fixed
from backtester.errors import BacktestError
from backtester.features.paper import SVM_FEATURES
from backtester.learning.support_vectors import Hyperplane
from backtester.market.arrays import Floats, Ints, Times
from backtester.market.matches import Matches
from backtester.market.table import Table
from backtester.runs.result import RunResult
from backtester.runs.run import Backtest, Choices
from backtester.runs.settings import Settings
from backtester.strategies.builtin.fuzzy import Fuzzy
from backtester.strategies.builtin.gp import GeneticProgram
from backtester.strategies.builtin.neural import Neural
from backtester.strategies.builtin.svm import Svm
from backtester.strategies.loading.specs import load_strategy
from backtester.strategies.models.questions import TARGETS
from backtester.studies.workers import map_tasks

TRAINING, TEST = 105, 70
PAPER_LEAGUE, PRICED_LEAGUE = "ukraine", "E0"
PAPER_MONTH = np.datetime64("2001-06")  # our choice: the paper gives no dates
MACHINES = ("svm", "svm:classifier=true", "svm:kernel=rbf", "svm:kernel=poly")
RIVALS = ("fuzzy", "neural", "gp")
ALWAYS = "always +1"
_QUICK_WINDOWS = 8
_BATCH = 100  # sliding windows in one task


@dataclass(frozen=True, eq=False)
class Estimates:
    """Some matches' goal differences, and what each model expected."""

    dates: Times
    lead: Floats
    by_model: dict[str, Floats]

    @classmethod
    def joined(cls, parts: Sequence[Estimates]) -> Estimates:
        return cls(
            np.concatenate([part.dates for part in parts]),
            np.concatenate([part.lead for part in parts]),
            {m: np.concatenate([part.by_model[m] for part in parts]) for m in parts[0].by_model},
        )


@dataclass(frozen=True, eq=False)
class Window:
    """Models that were fitted on 105 matches, and tested on the 70 that followed."""

    rows: Ints  # of the test matches
    training: Estimates
    test: Estimates
    plane: Hyperplane  # of the paper's machine
    errors: tuple[float, float]  # its mean squared error in training and in the test, scaled


@dataclass(frozen=True, eq=False)
class LeagueStudy:
    name: str
    data: str
    windows: list[Window]  # whose tests follow one another, so that no match counts twice
    paper: Window | None  # the one that stands for the paper's
    sliding: list[Window]  # in the paper's league, one ending at every match; its machine alone
    bets: list[RunResult]  # a unit on every pick of `windows`, where there are prices
    walking: list[RunResult]  # the strategies, as `run` plays them


@dataclass(frozen=True, eq=False)
class SvmReproduction:
    leagues: list[LeagueStudy]  # the paper's first, if it is there
    odds: str
    seed: int
    quick: bool


@dataclass(frozen=True, eq=False)
class _League:
    """A league's played matches in the order of their offers, as the workers hold them."""

    rows: Ints
    dates: Times
    features: Floats
    lead: Floats
    offered: Times
    known: Times
    seed: int

    @classmethod
    def of(cls, backtest: Backtest) -> _League:
        offers, matches, clock = backtest.offers, backtest.offers.matches, backtest.offers.clock
        rows = clock.offer_order[matches.played[clock.offer_order]]
        features = feature_values(offers, SVM_FEATURES)[1][rows]
        lead = (matches.home_goals - matches.away_goals)[rows]
        times = clock.offered[rows], clock.known[rows]
        return cls(rows, matches.date[rows], features, lead, *times, backtest.settings.seed)

    def training(self, end: int) -> Ints:
        """The latest matches whose results were known when the test that ends there began."""
        return np.flatnonzero(self.known <= self.offered[end - TEST])[-TRAINING:]

    def window(self, end: int, models: Sequence[str]) -> Window:
        training, test = self.training(end), np.arange(end - TEST, end)
        fitted = {name: self._fit(name, training) for name in models}

        def estimates(these: Ints) -> Estimates:
            X, always = self.features[these], np.ones(len(these))
            by_model = {name: m.estimate(X) if m else always for name, m in fitted.items()}
            return Estimates(self.dates[these], self.lead[these], by_model | {ALWAYS: always})

        machine, seen, unseen = fitted["svm"], estimates(training), estimates(test)
        first, second = (
            float((((part.by_model["svm"] - part.lead) / machine.target_.reach) ** 2).mean())
            for part in (seen, unseen)
        )
        plane = Hyperplane.of(machine, self.features[training])
        return Window(self.rows[test], seen, unseen, plane, (first, second))

    def _fit(self, name: str, training: Ints) -> Any:
        strategy = load_strategy(name)
        assert isinstance(strategy, Svm | Fuzzy | Neural | GeneticProgram)
        vars(strategy)["seed"] = self.seed
        return strategy.learn(self.features[training], self.lead[training])


def _work(league: _League, task: tuple[Sequence[int], Sequence[str]]) -> list[Window]:
    return [league.window(end, task[1]) for end in task[0]]


def _bets(backtest: Backtest, windows: Sequence[Window], model: str) -> RunResult:
    """The ledger of one unit on each of a model's picks."""
    question = TARGETS["result" if model in RIVALS else "double-chance"]
    rows = np.concatenate([window.rows for window in windows])
    picks = question.labels(np.concatenate([window.test.by_model[model] for window in windows]))
    legs = [Bet(question.among[pick]) for pick in picks]
    bets, refused = strike(backtest.offers, rows, legs, np.arange(len(legs)))
    return backtest.stake(Choices(model, None, bets, refused, Table({}, {})), Fixed())


def _study(
    matches: Matches, settings: Settings, quick: bool, papers: bool, **workers: Any
) -> LeagueStudy:
    backtest = Backtest.of(matches, settings, seal=None)
    league, (name,) = _League.of(backtest), {matches.leagues[n] for n in matches.league}
    last = len(league.rows)
    ends = [end for end in range(TEST, last + 1) if len(league.training(end)) == TRAINING]
    if not ends:
        raise BacktestError(
            f"The experiment needs {TRAINING} matches and {TEST} later ones, and {name} has "
            f"{last} in all. Load more seasons."
        )
    months = league.dates.astype("datetime64[M]")
    in_june = [end for end in ends if papers and months[end - 1] == PAPER_MONTH]
    anchor = max(in_june or ends)
    abutting = [end for end in ends if (end - anchor) % TEST == 0]
    if quick:
        abutting = [end for end in abutting if end <= anchor][-_QUICK_WINDOWS:]
    sliding = ends if papers and not quick else []
    tasks = [
        (chosen[start : start + size], models)
        for chosen, size, models in (
            (abutting, 1, MACHINES + RIVALS),
            (sliding, _BATCH, MACHINES[:1]),
        )
        for start in range(0, len(chosen), size)
    ]
    done = [
        each for batch in map_tasks(_work, league, tasks, resume=True, **workers) for each in batch
    ]
    windows, priced = done[: len(abutting)], backtest.scope.has_prices
    played = ["svm"] if quick else ["svm", *RIVALS]
    return LeagueStudy(
        name,
        backtest.scope.describe() + (" (simulated)" if matches.truth is not None else ""),
        windows,
        windows[abutting.index(anchor)] if in_june else None,
        done[len(abutting) :],
        [_bets(backtest, windows, model) for model in ("svm", ALWAYS, *RIVALS) if priced],
        [
            backtest.stake(backtest.choose(load_strategy(spec)), Fixed())
            for spec in ((*played, "favourite") if priced else played)
        ],
    )


def _leagues(matches: Matches) -> dict[str, Matches]:
    present = np.unique(matches.league)
    return {matches.leagues[n]: matches.where(matches.league == n) for n in present}


def usual_leagues(matches: Matches) -> Matches:
    """The paper's league and the Premier League, or every league if neither is there."""
    usual = [name.casefold() in (PAPER_LEAGUE, PRICED_LEAGUE.lower()) for name in matches.leagues]
    return matches.where(np.array(usual)[matches.league]) if any(usual) else matches


def reproduce_svm(
    matches: Matches | None = None,
    ukraine: Matches | None = None,
    *,
    quick: bool = False,
    odds: str | Sequence[str] = "avg",
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> SvmReproduction:
    """Run the paper's experiment on the Ukrainian league, and on other leagues.

    Args:
        matches: The other leagues. A league named "ukraine" is taken for the paper's.
        ukraine: The matches of the paper's league.
        quick: Whether to fit fewer windows.
        odds: The source of prices to bet at.
        seed: The seed of everything random.
        jobs: How many worker processes to use.
        scheduler: The address of a Dask scheduler to send the work to.
        progress: A function that is called with the work done and the total.
    """
    others = {} if matches is None else _leagues(matches)
    if ukraine is None:
        named = [name for name in others if name.casefold() == PAPER_LEAGUE]
        ukraine = others.pop(named[0]) if named else None
    elif len(_leagues(ukraine)) > 1:
        raise BacktestError(
            f"The Ukrainian results hold {len(_leagues(ukraine))} leagues. Keep the rows of one."
        )
    if ukraine is None and not others:
        raise BacktestError("Give the Ukrainian league's results, another league's, or both.")
    settings = Settings(odds, seed=seed)
    workers = {"jobs": jobs, "scheduler": scheduler, "progress": progress}
    studies = [
        _study(
            each,
            Settings(seed=seed) if each is ukraine else settings,
            quick,
            each is ukraine,
            **workers,
        )
        for each in (ukraine, *others.values())
        if each is not None
    ]
    return SvmReproduction(studies, str(settings.source), seed, quick)
