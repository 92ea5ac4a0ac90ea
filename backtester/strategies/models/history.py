"""What a walk-forward model remembers: past fixtures, its own scores for them, and the results."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from backtester.market.arrays import Floats, Ints
from backtester.market.fixtures import Fixture, Result
from backtester.strategies.models.calibration import LEAST_TO_CALIBRATE, Calibration
from backtester.strategies.models.targets import Target

_NO_PRICES = (np.nan,) * 3


@dataclass(frozen=True, eq=False)
class Past:
    """The matches that a model may learn from, in the order of their results."""

    names: tuple[str, ...]
    features: Floats
    odds: Floats  # NaN where unpriced
    lead: Floats  # home goals minus away goals
    season: Ints  # the year in which it began
    upcoming: Fixture  # the first fixture that the new model will meet
    closing: Floats  # the closing benchmark's margin-free probabilities; NaN without them


@dataclass(eq=False)
class Batch:
    """The usable fixtures of one slate."""

    fixtures: list[Fixture]
    features: Floats
    odds: Floats
    market: Floats
    scores: Floats | None = None  # what the model of the time said, having never seen them


@dataclass(eq=False)
class _Season:
    """Rows arrive one by one, and are gathered into an array only when they are needed."""

    arrived: list[Floats] = field(default_factory=list)
    gathered: list[Floats] = field(default_factory=list)
    count: int = 0

    def rows(self) -> Floats:
        if self.arrived:
            self.gathered = [np.concatenate([*self.gathered, np.array(self.arrived)])]
            self.arrived = []
        return self.gathered[0]


# The columns of a remembered row.
_LEAD, _SEASON, _ODDS, _MARKET, _SCORES = 0, 1, np.s_[2:5], np.s_[5:8], 8
_CLOSING, _FEATURES = np.s_[11:14], np.s_[14:]


class History:
    def __init__(self) -> None:
        self.model: Any = None
        self.period = 0
        self._names: tuple[str, ...] = ()
        self._seasons: dict[int, _Season] = {}
        self._waiting: dict[int, tuple[Batch, Floats, int]] = {}
        self._calibrations: list[Calibration] = []
        self._month = 0

    def offer(self, fixtures: list[Fixture], takes_missing: bool) -> Batch:
        """Note a slate's fixtures as they stand now, to learn from once their results are known."""
        self._names = self._names or tuple(fixtures[0].features)
        rows = np.array(
            [
                (
                    np.nan,
                    int(fixture.season[:4]),
                    *(fixture.odds or _NO_PRICES),
                    *(fixture.fair() or _NO_PRICES),
                    *_NO_PRICES,  # the scores
                    *_NO_PRICES,  # the closing probabilities
                    *fixture.features.values(),
                )
                for fixture in fixtures
            ]
        )
        if not takes_missing and not (whole := np.isfinite(rows[:, _FEATURES]).all(axis=1)).all():
            rows, fixtures = rows[whole], [fixtures[i] for i in np.flatnonzero(whole)]
        batch = Batch(fixtures, rows[:, _FEATURES].copy(), rows[:, _ODDS], rows[:, _MARKET])
        self._waiting.update((f.id, (batch, rows, i)) for i, f in enumerate(fixtures))
        return batch

    def settle(self, result: Result) -> None:
        if waiting := self._waiting.pop(result.id, None):
            batch, rows, index = waiting
            row = rows[index]
            row[_LEAD] = result.home_goals - result.away_goals
            if closing := result.closing:
                row[_CLOSING] = closing
            if batch.scores is not None:
                row[_SCORES : _SCORES + batch.scores.shape[1]] = batch.scores[index]
            year = int(row[_SEASON])
            season = self._seasons.get(year) or self._seasons.setdefault(year, _Season())
            season.arrived.append(row)
            season.count += 1

    def count(self, since: int) -> int:
        self._seasons = {year: rows for year, rows in self._seasons.items() if year >= since}
        return sum(season.count for season in self._seasons.values())

    def _rows(self, since: int) -> Floats:
        years = sorted(year for year in self._seasons if year >= since)
        return np.concatenate([self._seasons[year].rows() for year in years])

    def past(self, since: int, upcoming: Fixture) -> Past:
        rows = self._rows(since)
        features, season = np.ascontiguousarray(rows[:, _FEATURES]), rows[:, _SEASON].astype(int)
        odds, lead, closing = rows[:, _ODDS], rows[:, _LEAD], rows[:, _CLOSING]
        return Past(self._names, features, odds, lead, season, upcoming, closing)

    def recalibrate(self, question: Target, since: int, month: int, cautious: bool) -> None:
        """Once a month, refit on the forecasts that earlier models made before their matches."""
        if month == self._month or self.model is None or self.count(since) < LEAST_TO_CALIBRATE:
            return
        self._month = month
        rows = self._rows(since)[:, : _CLOSING.start]
        rows = rows[~np.isnan(rows[:, _SCORES] + rows[:, _MARKET.start])]
        if len(rows) >= LEAST_TO_CALIBRATE:
            outcome = (1 - np.sign(rows[:, _LEAD])).astype(int)
            self._calibrations = [
                Calibration.fit(
                    rows[:, _SCORES + i], rows[:, _MARKET] @ covers, covers[outcome], cautious
                )
                for i, covers in enumerate(question.covers)
            ]

    def calibrated(self, question: Target, batch: Batch) -> Floats:
        """A probability for each answer; NaN without a price or without enough past forecasts."""
        assert batch.scores is not None
        if not self._calibrations:
            return np.full(batch.scores.shape, np.nan)
        market = batch.market @ question.covers.T
        chances = np.column_stack(
            [
                c.probability(batch.scores[:, i], market[:, i])
                for i, c in enumerate(self._calibrations)
            ]
        )
        return chances / chances.sum(axis=1, keepdims=True) if question.exclusive else chances
