"""The experiments of Talattinis et al., by their protocol and on the seasons that followed."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import auc, roc_curve

from backtester.analysis.metrics import mean
from backtester.errors import BacktestError
from backtester.features.paper import SEVEN_FEATURES
from backtester.learning.candidates import Classified, Recipe
from backtester.learning.classifier import class_counts
from backtester.learning.expressions import to_texts
from backtester.learning.genetic import Evolution, Individual
from backtester.market.arrays import Floats, Ints, Times
from backtester.market.matches import Matches
from backtester.runs.run import Backtest
from backtester.runs.settings import Settings
from backtester.strategies.models.cost_design import COSTS, CostedModel, Design, backed_answers
from backtester.strategies.models.fitness import Figures, Goal, Judge, Sample
from backtester.studies.search import (
    FormulaSearch,
    MatchSpan,
    SearchResult,
    distinct,
    every_match,
    seeds,
)
from backtester.studies.workers import map_tasks

LEAGUE, SEASONS, ODDS = "E0", "2010-2016", "B365,BW,WH,SB,IW"
LATER_SEASONS = 3
FALSE_ALARMS = np.linspace(0, 1, 51)  # where ROC curves are read off


class Experiment(NamedTuple):
    name: str
    paper: tuple[float, float]  # the mean Sharpe ratio that it reports, and the deviation
    target: str = "home"
    method: str = "metacost"
    learner: str = "nb"
    generations: int = 50  # about two minutes of WEKA with that learner
    stake: str = "unit-kelly"
    costs: str = "balanced"  # as typed

    def costing(self, costs: str) -> Experiment:
        """The same experiment under another reading of the costs, if it has any."""
        if self.method == "none" or costs == self.costs:
            return self
        return self._replace(name=f"{self.name}, {costs}", costs=costs)


FIXED = Experiment("Ternary, fixed", (-0.0369, 0.0394), "result", "none", stake="fixed")
TERNARY = Experiment("Ternary", (0.0014, 0.0366), "result", "none")
BINARY = Experiment("Binary", (0.0043, 0.0301), method="none")
REWEIGHTED = Experiment("Cost-sensitive", (0.0206, 0.0320), method="reweight")
METACOST = Experiment("MetaCost NB", (0.0338, 0.0112))
FOREST = Experiment("MetaCost RF", (0.030, 0.012), learner="rf", generations=1)
TABLES = {
    3: (FIXED, TERNARY),
    4: (TERNARY, BINARY),
    5: (BINARY, REWEIGHTED, METACOST),
    6: (
        Experiment("MetaCost J48", (0.022, 0.027), learner="j48", generations=8),
        Experiment("MetaCost JRip", (0.006, 0.034), learner="jrip", generations=2),
        Experiment("MetaCost SMO", (-0.001, 0.033), learner="smo", generations=6),
        METACOST,
        FOREST,
        Experiment("MetaCost IBk", (0.023, 0.032), learner="ibk", generations=3),
    ),
}
# The runs and the population of a quick look. The other learners take a thousand times as long.
_QUICK_BAYES, _QUICK_OTHERS = (10, 100), (2, 3)


@dataclass(frozen=True, eq=False)
class Record:
    """One model on one period."""

    figures: Figures
    confusion: Ints  # [true, predicted]
    hits: dict[str, Floats]  # for each selection, its ROC curve at FALSE_ALARMS
    areas: dict[str, float]  # under those curves
    stakes: Floats  # on each match; none has two bets
    profits: Floats


@dataclass(frozen=True, eq=False)
class Contender:
    """A model on the matches that chose its formula, and on the later ones if there are any."""

    formula: str
    chosen: Record
    later: Record | None


@dataclass(frozen=True, eq=False)
class ExperimentResult:
    experiment: Experiment
    population: int
    evaluated: int
    winners: list[Contender]  # one for each run that found a formula
    plain: Contender  # the same model without a formula

    def records(self, period: str) -> list[Record]:
        """The winners' records on "chosen" or "later"."""
        return [record for trial in self.winners if (record := getattr(trial, period))]

    def values(self, period: str, figure: str = "sharpe") -> Floats:
        """One figure of each winner for which it is defined."""
        values = [getattr(record.figures, figure) for record in self.records(period)]
        return np.array([value for value in values if value is not None], dtype=float)

    def mean(self, period: str, figure: str = "sharpe") -> float | None:
        return mean(self.values(period, figure))

    def confusion(self, period: str) -> Floats | None:
        matrices = [record.confusion for record in self.records(period)]
        return np.mean(matrices, axis=0) if matrices else None

    def curves(self, period: str) -> dict[str, Floats]:
        """The winners' mean ROC curve for each selection."""
        hits = [record.hits for record in self.records(period)]
        return {name: np.mean([h[name] for h in hits], axis=0) for name in (hits or [{}])[0]}

    def area(self, period: str, selection: str) -> float | None:
        return mean(np.array([each.areas.get(selection, np.nan) for each in self.records(period)]))


@dataclass(frozen=True, eq=False)
class CostSensitiveReproduction:
    data: str
    odds: str
    seed: int
    quick: bool
    as_published: bool  # whether these are the paper's league, seasons and bookmakers
    training: MatchSpan
    validation: MatchSpan
    later: MatchSpan | None
    dates: dict[str, Times]  # of the matches of "chosen" and of "later"
    costs: tuple[str, ...]  # the readings in Table 5; Table 6 has the first
    tables: dict[int, list[ExperimentResult]]
    always_home: dict[str, Figures]  # one unit on every home side, for each period that there is

    @property
    def outcomes(self) -> dict[Experiment, ExperimentResult]:
        return {each.experiment: each for table in self.tables.values() for each in table}


@dataclass(frozen=True, eq=False)
class _Bench:
    """An experiment as the workers hold it."""

    search: FormulaSearch
    later: Sample
    trials: dict[Individual, Contender] = field(default_factory=dict)

    def trial(self, formulas: Individual) -> Contender:
        if formulas not in self.trials:
            model, search = self.search.model(formulas), self.search
            chosen = self._record(model, search.goal.split(search.sample)[1])
            later = self._record(model, self.later) if len(self.later.lead) else None
            self.trials[formulas] = Contender(to_texts(formulas, SEVEN_FEATURES), chosen, later)
        return self.trials[formulas]

    def _record(self, model: CostedModel, sample: Sample) -> Record:
        judge, (question,) = Judge(model.design, self.search.goal, sample), model.design.questions
        answers, (truth,) = model.predict(sample.features, sample.odds), judge.truths
        (probabilities, picks), classes = answers[0], len(question.among)
        curves = {
            question.among[answer]: roc_curve(truth == answer, probabilities[answer])[:2]
            for answer, _ in backed_answers(question)
            if 0 < (truth == answer).mean() < 1
        }
        return Record(
            judge.figures(answers),
            class_counts(truth, picks, classes, classes),
            {name: np.interp(FALSE_ALARMS, *curve) for name, curve in curves.items()},
            {name: float(auc(*curve)) for name, curve in curves.items()},
            *judge.by_match(answers),
        )


def _work(
    benches: dict[str, _Bench], task: tuple[str, list[str]]
) -> list[tuple[SearchResult, Contender]]:
    bench = benches[task[0]]
    return [(found, bench.trial(found.best)) for found in map(bench.search.run, task[1])]


def table_numbers(typed: str) -> range:
    """Read `6` or `3-5`."""
    if not (found := re.fullmatch(r"([3-6])(?:-([3-6]))?", typed.strip())):
        raise BacktestError(f'"{typed}" names none of Tables 3 to 6. Write 3-5, or 6.')
    return range(int(found[1]), int(found[2] or found[1]) + 1)


def _read_costs(typed: str) -> Any:
    """A kind of costs, or the matrix that the text spells."""
    if typed in COSTS:
        return typed
    try:
        return json.loads(typed)
    except ValueError:
        raise BacktestError(
            f'"{typed}" is no kind of costs. Write balanced, odds, or a matrix like [[0,1],[2,0]].'
        ) from None


def cost_readings(costs: str | Iterable[Any]) -> tuple[str, ...]:
    """Each different kind or matrix of costs, checked, in one spelling."""
    typed = [costs] if isinstance(costs, str) else costs
    readings = tuple(dict.fromkeys("".join(str(each).lower().split()) for each in typed))
    for each in readings:
        Design(costs=_read_costs(each))
    return readings or COSTS


def _rows(table: int, readings: Sequence[str]) -> list[Experiment]:
    """Table 6 takes nearly all the time, so it has the first reading of the costs alone."""
    used = readings[:1] if table == 6 else readings
    return list(dict.fromkeys(each.costing(costs) for costs in used for each in TABLES[table]))


def reproduce_cost_sensitive(
    matches: Matches,
    *,
    tables: Iterable[int] = tuple(TABLES),
    costs: str | Iterable[Any] = COSTS,
    runs: int = 100,
    quick: bool = False,
    seasons: str = SEASONS,
    odds: str | Sequence[str] = ODDS,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> CostSensitiveReproduction:
    """Run the experiments of the paper's tables. `quick` shrinks them to a check that they run."""
    numbers = sorted(set(tables))
    if not numbers or set(numbers) - set(TABLES):
        raise BacktestError(f"The paper's results are in Tables 3, 4, 5 and 6, not {numbers}.")
    readings = cost_readings(costs)
    rows = {number: _rows(number, readings) for number in numbers}
    backtest = Backtest.of(matches, Settings(odds, seasons=seasons, seed=seed), seal=None)
    _, everything, whole = every_match(backtest.offers, SEVEN_FEATURES)
    learnt = np.flatnonzero(whole & backtest.scored)
    if len(learnt) < 300:
        raise BacktestError(
            f"The experiments need 300 matches with prices and shots on target; {seasons} has "
            f"{len(learnt)}. The paper's are in: backtest fetch E0 --seasons 2010-2019"
        )
    after = matches.season - matches.season[learnt].max()
    unseen = matches.date > matches.date[learnt[-1]]
    later = np.flatnonzero(whole & unseen & (after > 0) & (after <= LATER_SEASONS))

    experiments = list(dict.fromkeys(each for table in rows.values() for each in table))
    benches, tasks = {}, []
    for each in sorted(experiments, key=lambda each: each.generations):
        most, population = _QUICK_BAYES if each.learner == "nb" else _QUICK_OTHERS
        evolution = Evolution(generations=each.generations)
        evolution = replace(evolution, population=population) if quick else evolution
        design = Design(each.target, _read_costs(each.costs), Recipe(each.method, each.learner))
        search = FormulaSearch(design, Goal(stake=each.stake), evolution, everything.take(learnt))
        benches[each.name] = _Bench(search, everything.take(later))
        run_seeds = seeds(seed, runs)[: most if quick else runs]
        # Runs that never breed meet the same few formulas, so one worker takes them all.
        batches = [run_seeds] if each.generations == 1 else [[one] for one in run_seeds]
        tasks += [(each.name, batch) for batch in batches]
    done = map_tasks(
        _work, benches, tasks, jobs=jobs, scheduler=scheduler, progress=progress, resume=True
    )

    def outcome(experiment: Experiment) -> ExperimentResult:
        bench, finished = benches[experiment.name], zip(tasks, done, strict=True)
        pairs = [pair for (name, _), batch in finished if name == experiment.name for pair in batch]
        winners = [trial for found, trial in pairs if found.fitness > -inf]
        evaluated = distinct(found for found, _ in pairs)
        population = bench.search.evolution.population
        return ExperimentResult(experiment, population, evaluated, winners, bench.trial(()))

    outcomes = {experiment: outcome(experiment) for experiment in experiments}
    split = len(Goal().split(everything.take(learnt))[0].lead)
    periods = {"chosen": learnt[split:], "later": later}
    papers = Settings(ODDS, seasons=SEASONS, seed=seed)
    return CostSensitiveReproduction(
        data=backtest.scope.describe() + (" (simulated)" if matches.truth is not None else ""),
        odds=str(backtest.settings.source),
        seed=seed,
        quick=quick,
        as_published=(backtest.settings, matches.leagues, len(learnt)) == (papers, (LEAGUE,), 2280),
        training=MatchSpan.of(matches, learnt[:split]),
        validation=MatchSpan.of(matches, learnt[split:]),
        later=MatchSpan.of(matches, later) if len(later) else None,
        dates={name: matches.date[these] for name, these in periods.items() if len(these)},
        costs=readings,
        tables={number: [outcomes[each] for each in table] for number, table in rows.items()},
        always_home={k: _always_home(everything.take(v)) for k, v in periods.items() if len(v)},
    )


def _always_home(sample: Sample) -> Figures:
    certain = np.ones((2, len(sample.lead)), dtype=int)
    answers = [Classified(certain * 1.0, certain[0])]
    return Judge(Design(), Goal(stake="fixed"), sample).figures(answers)
