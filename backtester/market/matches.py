"""The whole record of a set of matches, column by column. Strategies never see it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from backtester.market.arrays import Bools, Floats, Ints, Times
from backtester.market.quotes import QuoteKey, Quotes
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


@dataclass(frozen=True, eq=False)
class Extra:
    """A user's own value for each match, NaN where there is none, and when it became known."""

    values: Floats
    known: Literal["at-offer", "at-kickoff", "after"] | Times = "after"


@dataclass(frozen=True, eq=False, repr=False)
class Matches:
    """Matches in order of kick-off, league, home side and away side, each of them once.

    `leagues` and `teams` are sorted names, which `league`, `home` and `away` index.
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
    odds_time: Times  # when the pre-match prices were on offer; NaT where the file does not say
    home_goals: Floats  # NaN without a score
    away_goals: Floats
    statistics: Mapping[str, Floats]  # those of STATISTICS that any match has; NaN where missing
    quotes: Mapping[QuoteKey, Quotes]
    extras: Mapping[str, Extra] = field(default_factory=dict)
    origin: str = ""  # for a report's header, such as "6 files in data/E0"
    notices: tuple[str, ...] = ()  # what a user should hear about the data, a sentence each
    left_out: Mapping[str, int] = field(default_factory=dict)  # rows, files and quotes, if any
    truth: Floats | None = None  # a simulation's true 1X2 probabilities
    # Work that later layers derive from these columns, kept for the next run on them.
    memo: dict[object, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.kickoff)

    def __repr__(self) -> str:
        return f"<{len(self):,} matches of {', '.join(self.leagues)}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "quotes": dict(self.quotes), "memo": {}}

    @property
    def played(self) -> Bools:
        return ~np.isnan(self.home_goals)

    @property
    def date(self) -> Times:
        return self.kickoff.astype("datetime64[D]")

    def seasons(self) -> tuple[tuple[str, ...], Ints]:
        """The seasons' names in order, and each match's index into them."""
        if "seasons" not in self.memo:
            key = self.season * 2 + self.two_years
            present = np.bincount(key) > 0
            names = tuple(season_name(k // 2, k % 2) for k in np.flatnonzero(present).tolist())
            self.memo["seasons"] = names, (present.cumsum(dtype=np.int16) - 1)[key]
        found: tuple[tuple[str, ...], Ints] = self.memo["seasons"]
        return found

    def teams_in(self, rows: Bools | Ints) -> set[str]:
        return {self.teams[n] for n in np.union1d(self.home[rows], self.away[rows]).tolist()}

    def where(self, keep: Bools) -> Matches:
        """The matches that a mask selects."""
        new_row = np.cumsum(keep) - 1
        quotes = {
            key: Quotes(
                new_row[old.rows[kept]],
                old.prices[kept],
                None if old.lines is None else old.lines[kept],
            )
            for key, old in self.quotes.items()
            if (kept := keep[old.rows]).any()
        }
        extras = {
            name: Extra(e.values[keep], e.known if isinstance(e.known, str) else e.known[keep])
            for name, e in self.extras.items()
        }
        columns: dict[str, Any] = {
            name: value[keep] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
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
