"""Leagues for the matches whose file names none."""

import re
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from itertools import count, islice
from pathlib import PurePath

import numpy as np

from backtester.datasets.merging.match_identity import DAYS_APART
from backtester.datasets.parsing.part import Part

_YEAR = 366  # days
_RECENT = 45  # short of a summer, over which teams change division
_FEW_ROUNDS = 4
_SEASON_IN_NAME = re.compile(r"[ _.-]*\d{4}([_-]?\d{2,4})?|[ _.-]*\d\d[_-]\d\d")


def with_league_names(parts: list[Part]) -> list[Part]:
    """Give matches without a league the one with most of their teams, or their file's name.

    That keeps a file for each season, or one of results and one of fixtures, in a single league.
    """
    mixed, parts = [p for p in parts if p.mixed], [p for p in parts if not p.mixed]
    named = [part for part in parts if "" not in part.leagues]
    waiting = [part for part in parts if "" in part.leagues]
    if not waiting and not (mixed and named):
        return named + mixed
    waiting.sort(key=lambda part: (part.kickoff.min(), -len(part.lines), part.name, part.teams))
    register = _Register({team for part in waiting + mixed for team in part.teams})
    for part in parts:
        register.add(part)
    for part in waiting:
        name = part.usual_league
        if not register.has(name):
            name = register.league_of_teams(part) or name or register.new_name(part)
        filled = part.with_labels("league", [each or name for each in part.leagues], part.league)
        if part.leagues == ("",) and not part.usual_league and _is_round(part):
            filled = register.split_round(filled)
        register.add(filled)
        named.append(filled)
    return named + [register.split_mixed(part) for part in mixed]


def _is_round(part: Part) -> bool:
    """Whether a table is a few rounds, in which the teams need not all have met."""
    return bool(np.bincount(part.sides.ravel()).max() <= _FEW_ROUNDS)


def _days(part: Part) -> list[int]:
    days: list[int] = part.kickoff.astype("datetime64[D]").astype(int).tolist()
    return days


class _Register:
    """Who played in which league and when, so that no table is compared with every other."""

    def __init__(self, wanted: set[str]) -> None:
        self._wanted = wanted  # the teams that will be asked about
        self._days: dict[str, dict[str, list[int]]] = defaultdict(dict)  # by league and team
        self._leagues: dict[str, set[str]] = defaultdict(set)  # by team
        self._spans: dict[str, list[tuple[int, int]]] = defaultdict(list)  # of a league's tables
        # By file name: the next number, and the day until which all the lower ones are in use.
        self._numbers: dict[str, tuple[int, float]] = {}

    def add(self, part: Part) -> None:
        days = _days(part)
        if not _is_round(part):
            for league in filter(None, part.leagues):
                self._spans[league].append((min(days), max(days)))
        if self._wanted.isdisjoint(part.teams):
            return
        rows = zip(days, part.league.tolist(), *part.sides.T.tolist(), strict=True)
        for day, n, *sides in dict.fromkeys(rows):  # a history of prices repeats its matches
            if league := part.leagues[n]:
                for side in sides:
                    insort(self._days[league].setdefault(part.teams[side], []), day)
                    self._leagues[part.teams[side]].add(league)

    def has(self, league: str) -> bool:
        return league in self._days

    def league_of_teams(self, part: Part) -> str | None:
        rows = np.array([not name for name in part.leagues])[part.league]
        teams = [part.teams[n] for n in np.unique(part.sides[rows])]
        days = np.array(_days(part))[rows]
        start, end = int(days.min()) - _YEAR, int(days.max()) + _YEAR + 1
        shared = Counter(
            league
            for team in teams
            for league in self._leagues[team]
            if self._last_day(league, team, start, end) is not None
        )
        shares = []
        for league, common in shared.items():
            newest_first = reversed(self._days[league])
            theirs = (t for t in newest_first if self._last_day(league, t, start, end) is not None)
            shares.append((common / len(list(islice(theirs, len(teams)))), league))
        share, league = max(shares, default=(0, ""))
        return league if share > 0.5 else None

    def new_name(self, part: Part) -> str:
        """The file's name, with a number if other teams played under that name at the time."""
        base, days = _from_file_name(part), _days(part)
        if _is_round(part):
            return base
        first, last = min(days), max(days)
        start, until = self._numbers.get(base, (1, np.inf))
        if first > until:
            start, until = 1, np.inf
        for number in count(start):
            name = base if number == 1 else f"{base}-{number}"
            ends = [end for began, end in self._spans[name] if began <= last and first <= end]
            if not ends:
                break
            until = min(until, max(ends))
        self._numbers[base] = number, until
        return name

    def split_round(self, part: Part) -> Part:
        """A weekend's list may span divisions: a match joins the one both sides last played in."""
        first = min(_days(part))
        latest = [self._last_league(team, first - _RECENT, first) for team in part.teams]
        pairs = ((latest[home], latest[away]) for home, away in part.sides.tolist())
        names = [home if home and home == away else part.leagues[0] for home, away in pairs]
        return part.with_leagues(names)

    def split_mixed(self, part: Part) -> Part:
        """An exchange has every league: a match joins the one that both sides were then in."""
        names = []
        for day, n, sides in zip(_days(part), part.league, part.sides.tolist(), strict=True):
            span = day - _RECENT, day + DAYS_APART + 1
            home, away = (self._last_league(part.teams[side], *span) for side in sides)
            names.append(home if home and home == away else part.leagues[n])
        return part.with_leagues(names)

    def _last_league(self, team: str, start: int, end: int) -> str:
        days = ((self._last_day(each, team, start, end), each) for each in self._leagues[team])
        return max(((day, each) for day, each in days if day is not None), default=(0, ""))[1]

    def _last_day(self, league: str, team: str, start: int, end: int) -> int | None:
        """The day of a team's last match in a league, from `start` and before `end`."""
        days = self._days[league][team]
        before = bisect_left(days, end)
        return days[before - 1] if before and days[before - 1] >= start else None


def _from_file_name(part: Part) -> str:
    """A league's name from the title of a part's sheet or file, without any season in it."""
    file = re.sub(r"(?i)\.(gz|bz2|xz)$", "", part.file_name)
    titles = part.sheet, PurePath(file).stem
    names = (_SEASON_IN_NAME.sub("", text).strip(" _.-") for text in titles)
    return next(filter(None, names), "matches")
