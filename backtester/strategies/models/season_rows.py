"""Rows of numbers that arrive one by one, and are read a window of seasons at a time."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from backtester.market.arrays import Floats


class SeasonRows:
    def __init__(self) -> None:
        self._arrived: dict[int, list[Floats]] = defaultdict(list)
        self._gathered: dict[int, list[Floats]] = defaultdict(list)
        self._counts: dict[int, int] = defaultdict(int)

    def add(self, season: int, row: Floats) -> None:
        self._arrived[season].append(row)
        self._counts[season] += 1

    def forget(self, before: int) -> None:
        for season in [season for season in self._counts if season < before]:
            del self._counts[season]
            self._arrived.pop(season, None)
            self._gathered.pop(season, None)

    def __len__(self) -> int:
        return sum(self._counts.values())

    def table(self) -> Floats:
        """Every row, by season and then in the order of arrival."""
        for season, rows in self._arrived.items():
            self._gathered[season] = [np.concatenate([*self._gathered[season], np.array(rows)])]
        self._arrived.clear()
        return np.concatenate([self._gathered[season][0] for season in sorted(self._gathered)])
