"""What a walk-forward model remembers: past fixtures as they stood, and their results."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from backtester.market.arrays import Floats, Ints
from backtester.market.fixtures import Fixture, Result
from backtester.strategies.models.calibration import Calibration
from backtester.strategies.models.season_rows import SeasonRows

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


# The columns of a remembered row.
_LEAD, _SEASON, _ODDS, _MARKET = 0, 1, np.s_[2:5], np.s_[5:8]
_CLOSING, _FEATURES = np.s_[8:11], np.s_[11:]


class History:
    def __init__(self, calibration: Calibration) -> None:
        self.calibration = calibration
        self.model: Any = None
        self.period = 0
        self._names: tuple[str, ...] = ()
        self._rows = SeasonRows()
        self._waiting: dict[int, Floats] = {}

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
                    *_NO_PRICES,  # the closing probabilities
                    *fixture.features.values(),
                )
                for fixture in fixtures
            ]
        )
        if not takes_missing and not (whole := np.isfinite(rows[:, _FEATURES]).all(axis=1)).all():
            rows, fixtures = rows[whole], [fixtures[i] for i in np.flatnonzero(whole)]
        self._waiting.update((f.id, row) for f, row in zip(fixtures, rows, strict=True))
        return Batch(fixtures, rows[:, _FEATURES].copy(), rows[:, _ODDS], rows[:, _MARKET])

    def settle(self, result: Result) -> None:
        if (row := self._waiting.pop(result.id, None)) is not None:
            row[_LEAD] = result.home_goals - result.away_goals
            if closing := result.closing:
                row[_CLOSING] = closing
            self._rows.add(int(row[_SEASON]), row)

    def count(self, since: int) -> int:
        self._rows.forget(before=since)
        return len(self._rows)

    def past(self, since: int, upcoming: Fixture) -> Past:
        self._rows.forget(before=since)
        rows = self._rows.table()
        features, season = np.ascontiguousarray(rows[:, _FEATURES]), rows[:, _SEASON].astype(int)
        odds, lead, closing = rows[:, _ODDS], rows[:, _LEAD], rows[:, _CLOSING]
        return Past(self._names, features, odds, lead, season, upcoming, closing)
