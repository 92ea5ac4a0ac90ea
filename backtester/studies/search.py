"""Runs of the genetic algorithm on a set of matches, as `evolve` and `reproduce` make them."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from backtester.engine.features import Listed, feature_values
from backtester.errors import BacktestError
from backtester.features.texts import refuse_text
from backtester.learning.genetic import Evolution, Individual, Memory, evolve
from backtester.market.arrays import Bools, Ints
from backtester.market.matches import Matches
from backtester.market.offers import Offers
from backtester.strategies.models.cost_design import CostedModel, Design
from backtester.strategies.models.fitness import BettingFitness, Goal, Sample
from backtester.studies.workers import task_progress

MOST_RUNS = 10_000
_REMEMBERED = 100_000  # individuals, about 25 MB


@dataclass(frozen=True)
class MatchSpan:
    first: dt.date
    last: dt.date
    matches: int

    @classmethod
    def of(cls, matches: Matches, rows: Ints) -> MatchSpan:
        first, last = matches.date[rows[[0, -1]]].tolist()
        return cls(first, last, len(rows))

    def __str__(self) -> str:
        return f"{self.matches:,} matches, {self.first} to {self.last}"

    def to_dict(self) -> dict[str, Any]:
        return {"first": str(self.first), "last": str(self.last), "matches": self.matches}


@dataclass(frozen=True, eq=False)
class SearchResult:
    """What one run found. Its fitness is -inf if no formula could be scored."""

    best: Individual
    fitness: float
    met: Ints  # the hash of each individual that it scored

    def __post_init__(self) -> None:
        object.__setattr__(self, "best", _as_tuples(self.best))  # a checkpoint has lists


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list | tuple) else value


@dataclass(frozen=True, eq=False)
class FormulaSearch:
    """A worker keeps one of these between runs, and with it the fitness of what it has met."""

    design: Design
    goal: Goal
    evolution: Evolution
    sample: Sample

    @cached_property
    def _remembering(self) -> tuple[BettingFitness, Memory]:
        return BettingFitness(self.design, self.goal, self.sample), {}

    def run(self, seed: str) -> SearchResult:
        fitness, memory = self._remembering
        if len(memory) > _REMEMBERED:
            memory.clear()
        columns = self.sample.features.shape[1]
        evolved = evolve(fitness, columns, self.evolution, seed, memory, task_progress)
        return SearchResult(
            evolved.best, evolved.fitness, np.array(list(map(hash, evolved.scores)))
        )

    def worth_workers(self, runs: int) -> bool:
        """Whether the runs take longer than the two seconds that workers take to start."""
        individuals = runs * self.evolution.generations * self.evolution.population
        return self.design.recipe.learner != "nb" or individuals * len(self.sample.lead) > 1e9

    def model(self, formulas: Individual) -> CostedModel:
        """The model that gave these formulas their fitness."""
        return CostedModel(self.design, formulas, *self.goal.split(self.sample)[0])


def seeds(seed: int, runs: int) -> list[str]:
    if not 1 <= runs <= MOST_RUNS:
        raise BacktestError(f"runs is {runs}. Give a number from 1 to {MOST_RUNS:,}.")
    return [f"{seed}/{run}" for run in range(runs)]


def distinct(runs: Iterable[SearchResult]) -> int:
    """How many different individuals the runs scored between them."""
    return len(np.unique(np.concatenate([run.met for run in runs])))


def every_match(
    offers: Offers, features: Iterable[Listed]
) -> tuple[tuple[str, ...], Sample, Bools]:
    """The features' names, a row for each match, and which rows have a score and every feature."""
    refuse_text(offers, features)
    names, table = feature_values(offers, features)
    if not names:
        raise BacktestError("Evolution needs at least one feature.")
    if absent := [
        name for name, column in zip(names, table.T, strict=True) if np.isnan(column).all()
    ]:
        raise BacktestError(
            f"None of these matches has {', '.join(absent)}. Use data with prices and shots, or "
            "other features, like ga:features=form_gap+rank_gap."
        )
    matches = offers.matches
    sample = Sample(table, offers.book().prices, matches.home_goals - matches.away_goals)
    return names, sample, matches.played & np.isfinite(table).all(axis=1)
