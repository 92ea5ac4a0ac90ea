"""A run's fitted models, and how much each feature mattered on the matches that came after."""

from __future__ import annotations

import datetime as dt
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from backtester.analysis.forecasts import log_loss
from backtester.errors import BacktestError
from backtester.market.arrays import Array, Bools, Floats, Ints

if TYPE_CHECKING:
    from pandas import DataFrame

# From a model, features, 1X2 prices and lines: what `ModelStrategy.predict` gives for a question.
Ask = Callable[[Any, Floats, Floats, Floats], tuple[Array, Floats]]


@dataclass(frozen=True, eq=False)
class FittedModel:
    model: Any  # what `fit` returned
    league: str | None  # None for a model of all leagues
    season: str  # of the first fixture that the model met
    date: dt.date
    matches: int  # how many the model learnt from
    features: tuple[str, ...]
    _forecast_rows: list[Ints] = field(default_factory=list, repr=False)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A model, and the later matches that the model forecast and that have been decided."""

    model: Any
    rows: Ints
    features: Floats  # of every match: the models share this table and the next
    odds: Floats
    lines: Floats
    happened: Bools  # a column for each answer

    def loss(self, ask: Ask, features: Floats) -> tuple[str, float]:
        """The measure that suits the model's answers, and its sum."""
        picks, opinion = ask(self.model, features, self.odds[self.rows], self.lines)
        if opinion.ndim == 2:
            return "log loss", float(log_loss(opinion, self.happened).sum())
        return "error rate", float((~self.happened[np.arange(len(picks)), picks]).sum())


class ModelLog:
    """What a run keeps of its models. A pool's key is its league, or None for all leagues."""

    def __init__(self, models_kept: int) -> None:
        self.features: tuple[str, ...] = ()
        self.held_out: list[HeldOut] = []
        self.descriptions: dict[str | None, str] = {}  # of models that the report lacks so far
        self._models_kept = models_kept
        self._by_pool: dict[str | None, deque[FittedModel]] = {}

    def add(self, fitted: FittedModel) -> None:
        self._by_pool.setdefault(fitted.league, deque(maxlen=self._models_kept)).append(fitted)

    def models(self) -> list[FittedModel]:
        """Each pool's latest models, by date and then by league."""
        kept = (fitted for pool in self._by_pool.values() for fitted in pool)
        return sorted(kept, key=lambda fitted: (fitted.date, fitted.league or ""))


def importances(log: ModelLog, ask: Ask, repeats: int, seed: int) -> DataFrame:
    from pandas import DataFrame

    held_out, names = log.held_out, log.features
    if repeats < 1:
        raise BacktestError(f"repeats is 1 or more, not {repeats}.")
    if not held_out:
        raise BacktestError("No model has forecast a match that was then decided. Run it first.")
    random, rises = np.random.default_rng(seed), np.zeros((len(names), repeats))
    for each in held_out:
        features = each.features[each.rows]
        measure, before = each.loss(ask, features)
        for column, repeat in np.ndindex(rises.shape):
            shuffled = features.copy()
            random.shuffle(shuffled[:, column])
            rises[column, repeat] += each.loss(ask, shuffled)[1] - before
    matches = sum(len(each.rows) for each in held_out)
    rises /= matches
    table = {"feature": names, "importance": rises.mean(axis=1), "sd": rises.std(axis=1)}
    frame = DataFrame(table | {"measure": measure, "matches": matches})
    return frame.sort_values("importance", ascending=False, ignore_index=True)
