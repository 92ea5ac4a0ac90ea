"""The whole record of a set of matches, column by column. Strategies never see it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from backtester.market.arrays import Bools, Floats, Ints, Times, arrays_of, freeze
from backtester.market.file_columns import ColumnSpan
from backtester.market.quotes import QuoteKey, Quotes, of_matches
from backtester.market.seasons import season_name

if TYPE_CHECKING:
    import pandas as pd

STATISTICS = tuple(
    f"{side}_{name}"
    for name in (
        "half_time_goals",
        "shots",
        "shots_on_target",
        "corners",
        "fouls",
        "yellow_cards",
        "red_cards",
        "xg",
    )
    for side in ("home", "away")
)


class Status(IntEnum):
    """How far a match's goals can settle bets."""

    NORMAL = 0  # they are those of normal time, or NaN if it has not been played
    LEVEL = 1  # it was level after normal time, at an unknown score that its goals stand in for
    VOID = 2  # it was awarded, abandoned or called off, and its goals are NaN
    PARTIAL = 3  # its result is known, and its goals are the lowest that fit its `score_groups`


@dataclass(frozen=True, eq=False)
class Extra:
    """A user's own value for each match, NaN where there is none, and when it became known."""

    values: Floats
    known: Literal["at-offer", "at-kickoff", "after"] | Times = "after"

    def __post_init__(self) -> None:
        freeze(self)


@dataclass(frozen=True, eq=False, repr=False)
class Matches:
    """Matches in order of kick-off, league, home side and away side, each of them once.

    `leagues` and `teams` are sorted names, which `league`, `home` and `away` index.
    Nothing in them can be changed, since what is derived from them is kept for later runs.
    """

    leagues: tuple[str, ...]
    teams: tuple[str, ...]
    league: Ints
    home: Ints
    away: Ints
    season: Ints  # the year in which the season began
    two_years: Bools  # whether that season is like 2015/16, not like 2015
    kickoff: Times  # datetime64[s]; 00:00 where the time is not given
    timed: Bools
    odds_time: Times  # of its latest timed prices; NaT where it has none, or has untimed ones too
    averaged: Bools  # whether its file states the average and best prices, so none are made up
    neutral: Bools
    status: Ints
    home_goals: Floats  # NaN without a score
    away_goals: Floats
    statistics: Mapping[str, Floats]  # those of STATISTICS that any match has; NaN where missing
    quotes: Mapping[QuoteKey, Quotes]
    extras: Mapping[str, Extra] = field(default_factory=dict)
    origin: str = ""  # for a report's header, such as "6 files in data/E0"
    notices: tuple[str, ...] = ()  # what a user should hear about the data, a sentence each
    left_out: Mapping[str, int] = field(default_factory=dict)  # rows, files and quotes, if any
    aliases: Mapping[str, str] = field(default_factory=dict)  # for any file that is read with them
    of_chosen_leagues: bool = False  # whether the load left other leagues out on request
    score_groups: Ints | None = None  # what is known of counts that are not: see partial_scores.py
    columns: tuple[ColumnSpan, ...] = ()  # how those of its files were read
    truth: Floats | None = None  # a simulation's true 1X2 probabilities
    # The engine's offers on these matches in the last run, which own all that it derived from them.
    last_offers: list[Any] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        freeze(self)
        for values in self.statistics.values():
            values.flags.writeable = False
        for name in ("statistics", "quotes", "extras"):
            if isinstance(mapping := getattr(self, name), dict):
                object.__setattr__(self, name, MappingProxyType(dict(mapping)))

    def __len__(self) -> int:
        return len(self.kickoff)

    def __repr__(self) -> str:
        return f"<{len(self):,} matches of {', '.join(self.leagues)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        given = (getattr(self, each.name) for each in fields(self) if each.init)
        return Matches, tuple(dict(v) if isinstance(v, MappingProxyType) else v for v in given)

    @cached_property
    def played(self) -> Bools:
        played = ~np.isnan(self.home_goals)
        played.flags.writeable = False
        return played

    @property
    def date(self) -> Times:
        return self.kickoff.astype("datetime64[D]")

    def tally(self, name: str) -> tuple[Floats, Floats]:
        """The home and away sides' goals, or their counts of a statistic; NaN where missing."""
        if name == "goals":
            return self.home_goals, self.away_goals
        missing = np.broadcast_to(np.nan, len(self))
        home, away = (self.statistics.get(f"{side}_{name}", missing) for side in ("home", "away"))
        return home, away

    def seasons(self) -> tuple[tuple[str, ...], Ints]:
        """The seasons' names in order, and each match's index into them."""
        return self._seasons

    @cached_property
    def _seasons(self) -> tuple[tuple[str, ...], Ints]:
        held = np.zeros((self.season.max(initial=0) + 1, 2), bool)
        season = self.season, self.two_years.view(np.int8)
        held[season] = True
        index = (held.cumsum(dtype=np.int16) - 1).reshape(held.shape)[season]
        index.flags.writeable = False
        return tuple(season_name(*each) for each in np.argwhere(held).tolist()), index

    def describe(self, row: int) -> str:
        return f"{self.teams[self.home[row]]} v {self.teams[self.away[row]]}"

    def teams_in(self, rows: Bools | Ints) -> set[str]:
        return {self.teams[n] for n in np.union1d(self.home[rows], self.away[rows]).tolist()}

    def where(self, keep: Bools) -> Matches:
        """The matches that a mask selects."""
        keep = np.array(keep, bool)
        quotes = of_matches(self.quotes, keep)
        extras = {
            name: Extra(e.values[keep], e.known if isinstance(e.known, str) else e.known[keep])
            for name, e in self.extras.items()
        }
        columns: dict[str, Any] = {name: values[keep] for name, values in arrays_of(self).items()}
        statistics = {name: values[keep] for name, values in self.statistics.items()}
        return replace(self, **columns, statistics=statistics, quotes=quotes, extras=extras)

    def to_frame(self) -> pd.DataFrame:
        """Teams, scores and statistics, a row for each match."""
        import pandas as pd

        names, index = self.seasons()
        return pd.DataFrame(
            {
                "date": self.kickoff,
                "league": np.array(self.leagues, dtype=object)[self.league],
                "season": np.array(names, dtype=object)[index],
                "home": np.array(self.teams, dtype=object)[self.home],
                "away": np.array(self.teams, dtype=object)[self.away],
                "home_goals": self.home_goals,
                "away_goals": self.away_goals,
                **self.statistics,
            }
        )
