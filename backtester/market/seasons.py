"""Seasons: their names, and the ranges of them that a user asks for."""

import re
from dataclasses import dataclass

from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Ints

_SEASON = r"(\d{4})(?:/(\d{4}|\d{2}))?"
_RANGE = re.compile(rf"{_SEASON}(?:\s*[-–]\s*(?:{_SEASON}|(\d{{2}}))?)?")
_OPEN_END = 9999


def season_name(year: int, two_years: int) -> str:
    return f"{year}/{(year + 1) % 100:02}" if two_years else str(year)


@dataclass(frozen=True)
class Seasons:
    """The seasons that begin from `first` to `last` and end no later than `end`."""

    first: int
    last: int
    end: int

    @classmethod
    def parse(cls, text: str | int) -> "Seasons":
        """Read `2015`, `2015/16`, `2010-2016`, `2010/11-2015/16` or `2019-`."""
        typed = str(text).strip()
        if found := _RANGE.fullmatch(typed):
            first, first_end, last, last_end, short = (g and int(g) for g in found.groups())
            assert isinstance(first, int)
            if short is not None:
                last = first + (int(short) - first) % 100
            if isinstance(last, int):
                seasons = cls(first, last, last + (last_end is not None or last == first))
            elif typed[-1].isdigit():
                seasons = cls(first, first, first + 1)
            else:
                seasons = cls(first, _OPEN_END, _OPEN_END)
            halves = ((seasons.first, first_end), (seasons.last, last_end))
            if first <= seasons.last and all(
                end in (None, year + 1, (year + 1) % 100) for year, end in halves
            ):
                return seasons
        raise BacktestError(
            f'"{text}" is not a season or a range of them. Write 2015, 2015/16, 2010-2016 or 2019-.'
        )

    def __str__(self) -> str:
        """Like "2022/23 onwards", for leagues that play from one year into the next."""
        first, last = season_name(self.first, True), season_name(self.end - 1, True)
        if self.end == _OPEN_END:
            return f"{first} onwards"
        return f"{first} only" if first == last else f"{first} to {last}"

    def holds(self, season: Ints, two_years: Bools) -> Bools:
        return (season >= self.first) & (season <= self.last) & (season + two_years <= self.end)
