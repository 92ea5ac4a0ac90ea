"""Which of football-data.co.uk's files a user asks for, and whether a reply is that file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from backtester.datasets.football_data.losses import loss, matches_of
from backtester.datasets.parsing.formats.tables import TextTable, parse_tables, shown
from backtester.datasets.parsing.header.columns import lacks
from backtester.datasets.parsing.part import Part
from backtester.datasets.parsing.reader import read_part
from backtester.datasets.parsing.values.season_labels import within_season
from backtester.datasets.reading import Reading
from backtester.datasets.site_names import (
    EXTRA_LEAGUES,
    FIRST_SEASON,
    FIXTURES_FILES,
    LEAGUES,
    league_code,
    league_name,
    season_folder,
)
from backtester.errors import BacktestError, unknown
from backtester.market.seasons import Seasons, season_name

_DEFAULT_SEASONS = 10
_ABANDONED = 2019  # many leagues stopped in March 2020


@dataclass(frozen=True)
class SiteFile:
    path: str  # the same on the site and on disk
    league: str | None = None  # None for a file of fixtures
    season: int | None = None  # None for a file of every season

    @property
    def name(self) -> str:
        if self.season is None:
            return self.league or self.path
        return f"{self.league} {season_name(self.season, True)}"

    def is_finished(self, path: Path) -> bool:
        """Whether the copy on disk is sound, and was saved after its season was over."""
        try:
            if self.season is None or date.fromtimestamp(path.stat().st_mtime) < date(
                self.season + 1, 9, 1
            ):
                return False
            content = path.read_bytes()
            self.check(content, None)
            return _whole(_part(_table(content)), self.season) and not self.mistaken_for(content)
        except (OSError, BacktestError):
            return False

    def mistaken_for(self, content: bytes) -> str | None:
        """What other file this is: for one that it lacks, the site may redirect to a neighbour."""
        table = _table(content)
        if self.league is None:
            played = len(table) and np.isfinite(_part(table).goals).mean() > 0.5
            return "past results" if played else None
        part = _part(table)
        usual = part.leagues[np.bincount(part.league).argmax()]
        if usual != self.league:
            return f"matches of {shown(usual) or 'no league'}"
        # The middle half, so that one mistyped date does not refuse a season.
        middle = np.sort(part.kickoff)[len(part.lines) // 4 : len(part.lines) * 3 // 4 + 1]
        if self.season is not None and not within_season(self.season, middle):
            return f"matches from {part.kickoff.min().item():%B %Y} on"
        return None

    def check(self, content: bytes, saved: bytes | None) -> str:
        """Refuse content that is cut short, unreadable or less than `saved`; else give its size."""
        table = _table(content)
        if _cut_short(content, saved or b""):
            raise BacktestError("The reply stops in the middle of a line. Try again later.")
        if self.league is None:
            # Between rounds there are no fixtures, and last week's must not stay.
            return f"{len(_part(table).lines) if len(table) else 0:,} fixtures"
        part = _part(table)
        if (copy := self._readable(saved)) and (worse := loss(part, copy)):
            raise BacktestError(
                f"The reply {worse}, so the saved file is kept. Try again later, or take the "
                "reply with --force."
            )
        return f"{len(set(matches_of(part))):,} matches"

    def _readable(self, saved: bytes | None) -> Part | None:
        """The matches of the saved copy, if it is this file at all."""
        try:
            return _part(_table(saved)) if saved and not self.mistaken_for(saved) else None
        except BacktestError:
            return None


def _table(content: bytes) -> TextTable:
    return parse_tables(content, "The reply", lacks)[0]


def _part(table: TextTable) -> Part:
    return read_part(table, Reading())


def _whole(part: Part, season: int) -> bool:
    """Whether a file is a whole season, and not one that was cut between two lines."""
    home_and_away = len(part.teams) * (len(part.teams) - 1)
    short = home_and_away / 2 < len(set(matches_of(part))) < home_and_away and season != _ABANDONED
    return not short and bool(part.kickoff.max() >= np.datetime64(f"{season + 1}-03-01"))


def _cut_short(content: bytes, saved: bytes) -> bool:
    """A last line with no ending is whole only if it has as many cells as the one before."""
    *before, last = content.rsplit(b"\n", 2)
    if not last.strip(b", \r"):
        return False
    goes_on = saved.startswith(content) and saved[len(content) :][:1].strip()
    return bool(goes_on) or not before or last.count(b",") < _commas(content, before[-1])


def _commas(content: bytes, line: bytes) -> int:
    """The number of commas in a line, leaving aside any stray cells past the header."""
    return min(line.count(b","), content.partition(b"\n")[0].count(b","))


def site_files(
    leagues: Iterable[str], seasons: str | int | None, fixtures: bool, today: date
) -> list[SiteFile]:
    codes = dict.fromkeys(_codes(" ".join(leagues).replace(",", " ").split()))
    if not codes and not fixtures:
        raise BacktestError(
            f'Name a league, as in "backtest fetch E0", or pass --fixtures. {_choices()}'
        )
    years = _years(seasons, today)
    files = []
    for code in codes:
        if code in EXTRA_LEAGUES:
            files.append(SiteFile(f"new/{code}.csv", code))
        elif not years:
            span = f"{season_name(FIRST_SEASON, True)} to {season_name(_current(today), True)}"
            raise BacktestError(f"The site has {code} from {span} at most, and not for {seasons}.")
        else:
            files += [SiteFile(f"mmz4281/{season_folder(y)}/{code}.csv", code, y) for y in years]
    return files + [SiteFile(name) for name in FIXTURES_FILES if fixtures]


def _choices() -> str:
    return f"The leagues are {', '.join(map(league_name, LEAGUES))}."


def _codes(words: list[str]) -> Iterator[str]:
    """Each league that the words name, taking as many words for each as make a name."""
    while words:
        sizes = (n for n in range(len(words), 0, -1) if league_code(" ".join(words[:n])))
        if not (size := next(sizes, 0)):
            names = (league.names[0] for league in LEAGUES.values())
            error = unknown("league", " ".join(words), [*LEAGUES, *names])
            raise BacktestError(f"{error} {_choices()}")
        yield str(league_code(" ".join(words[:size])))
        words = words[size:]


def _current(today: date) -> int:
    """The latest season that can have a file."""
    return today.year - (today.month < 7)


def _years(seasons: str | int | None, today: date) -> list[int]:
    years = np.arange(FIRST_SEASON, _current(today) + 1)
    if seasons is None:
        return list(map(int, years[-_DEFAULT_SEASONS - 1 :]))
    return list(map(int, years[Seasons.parse(seasons).holds(years, np.ones(len(years), bool))]))
