"""The whole record of a set of matches, column by column. Strategies never see it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from backtester.market.arrays import Array, Bools, Floats, Ints, Times, freeze
from backtester.market.file_columns import ColumnSpan
from backtester.market.quotes import QuoteKey, Quotes, of_matches
from backtester.market.seasons import season_name
from backtester.market.table import Column, Table

if TYPE_CHECKING:
    import pandas as pd

# The text that is kept about each match. An entry reads that column, under its own name or these
# headings, into the matches and into every run's ledger, and makes it a feature.
TEXT_COLUMNS: dict[str, tuple[str, ...]] = {"referee": ("referee_name", "match_referee")}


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
    labels: tuple[str, ...] | None = None  # of a column of text, whose values are indexes into them

    def __post_init__(self) -> None:
        freeze(self)

    @classmethod
    def of_texts(cls, texts: Iterable[str], labels: Iterable[str] = ()) -> Extra:
        """Texts that differ only in case are one label. New labels follow those that are given."""
        found = {label.casefold(): (place, label) for place, label in enumerate(labels)}
        values = [
            found.setdefault(text.casefold(), (len(found), text))[0] if text else np.nan
            for text in texts
        ]
        return cls(np.array(values, float), labels=tuple(label for _, label in found.values()))

    def known_by(self, moments: Times) -> Floats:
        """The values, without those whose stated time is later than each match's moment."""
        if isinstance(self.known, str):
            return self.values
        return np.where(self.known <= moments, self.values, np.nan)


@dataclass(frozen=True, eq=False, repr=False)
class Matches:
    """Matches in order of kick-off, league, home side and away side, each of them once.

    The table has the columns that are declared below, and those of STATISTICS and TEXT_COLUMNS that
    any match has. Nothing can be changed, since what is derived from it is kept for later runs.
    """

    table: Table
    quotes: Mapping[QuoteKey, Quotes]
    extras: Mapping[str, Extra] = field(default_factory=dict)
    origin: str = ""  # for a report's header, such as "6 files in data/E0"
    notices: tuple[str, ...] = ()  # what a user should hear about the data, a sentence each
    left_out: Mapping[str, int] = field(default_factory=dict)  # rows, files and quotes, if any
    aliases: Mapping[str, str] = field(default_factory=dict)  # for any file that is read with them
    of_chosen_leagues: bool = False  # whether the load left other leagues out on request
    columns: tuple[ColumnSpan, ...] = ()  # how the files' columns were read
    # The engine's offers on these matches in the last run, which own all that it derived from them.
    last_offers: list[Any] = field(default_factory=list, init=False)

    league = Column[Ints]()  # an index into `leagues`
    home = Column[Ints]()  # an index into `teams`
    away = Column[Ints]()
    season = Column[Ints]()  # the year in which the season began
    two_years = Column[Bools]()  # whether that season is like 2015/16, not like 2015
    kickoff = Column[Times]()  # datetime64[s]; 00:00 where the time is not given
    timed = Column[Bools]()
    odds_time = Column[Times]()  # of the latest timed prices; NaT without any, or with untimed ones
    averaged = Column[Bools]()  # whether the file states average and best prices
    neutral = Column[Bools]()
    status = Column[Ints]()
    home_goals = Column[Floats]()  # NaN without a score
    away_goals = Column[Floats]()

    def __post_init__(self) -> None:
        for values in self.table.columns.values():
            values.flags.writeable = False
        for name in ("quotes", "extras"):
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
    def leagues(self) -> tuple[str, ...]:
        """The leagues' names, sorted."""
        return self.table.names["league"]

    @cached_property
    def teams(self) -> tuple[str, ...]:
        """The teams' names, sorted."""
        return self.table.names["home"]

    @cached_property
    def statistics(self) -> Mapping[str, Floats]:
        """The columns of statistics, which are NaN where a match lacks the count."""
        # A load from the cache would spend a tenth of its time importing the markets.
        from backtester.market.selections import STATISTICS

        columns = self.table.columns
        return MappingProxyType({name: columns[name] for name in columns if name in STATISTICS})

    @property
    def texts(self) -> Table:
        """The text columns. A match that lacks one has the label ""."""
        return self.table.select(TEXT_COLUMNS)

    @property
    def score_groups(self) -> Ints | None:
        """What is known of scores that are known only in part: see partial_scores.py."""
        return self.table.columns.get("score_groups")

    @property
    def truth(self) -> Floats | None:
        """A simulation's true 1X2 probabilities."""
        return self.table.columns.get("truth")

    @cached_property
    def played(self) -> Bools:
        played = ~np.isnan(self.home_goals)
        played.flags.writeable = False
        return played

    @property
    def date(self) -> Times:
        return self.kickoff.astype("datetime64[D]")

    def tally(self, name: str) -> tuple[Floats, Floats]:
        """The home and away sides' counts of a tally, such as goals; NaN where missing."""
        from backtester.market.selections import tally_named

        if parts := tally_named(name).parts:
            home, away = np.sum([self.tally(part.name) for part in parts], axis=0)
            return home, away
        columns, missing = self.table.columns, np.broadcast_to(np.nan, len(self))
        return columns.get(f"home_{name}", missing), columns.get(f"away_{name}", missing)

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

    def with_columns(self, **columns: Array) -> Matches:
        """The same matches, with some columns added or replaced."""
        return replace(self, table=self.table.with_columns(columns))

    def where(self, keep: Bools) -> Matches:
        """The matches that a mask selects."""
        keep = np.array(keep, bool)
        quotes = of_matches(self.quotes, keep)
        extras = {
            name: Extra(
                e.values[keep], e.known if isinstance(e.known, str) else e.known[keep], e.labels
            )
            for name, e in self.extras.items()
        }
        return replace(self, table=self.table.take(keep), quotes=quotes, extras=extras)

    def to_frame(self) -> pd.DataFrame:
        """Teams, scores, statistics and text columns, a row for each match."""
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
                **{name: self.table.readable(name) for name in self.texts.columns},
            }
        )
