"""Leagues for the matches whose file names none."""

import re
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from backtester.datasets.reader import Part

_YEAR = np.timedelta64(366, "D")
_SEASON_IN_NAME = re.compile(r"[ _.-]*\d{4}([_-]?\d{2,4})?|[ _.-]*\d\d[_-]\d\d")


def with_league_names(parts: list[Part]) -> list[Part]:
    """Such matches join the league that has most of their teams, or else take their file's name.

    That keeps a file for each season, or one of results and one of fixtures, in a single league.
    """
    named = [part for part in parts if "" not in part.leagues]
    waiting = [part for part in parts if "" in part.leagues]
    waiting.sort(key=lambda part: (part.kickoff.min(), -len(part.lines), part.name, part.teams))
    for part in waiting:
        name = _league_of_teams(part, [*named, part]) or _from_file_name(part.name)
        named.append(replace(part, leagues=[league or name for league in part.leagues]))
    return named


def _league_of_teams(part: Part, others: list[Part]) -> str | None:
    rows = np.isin(part.league, [n for n, name in enumerate(part.leagues) if not name])
    teams = {part.teams[n] for n in np.unique(part.sides[rows])}
    first, last = part.kickoff[rows].min() - _YEAR, part.kickoff[rows].max() + _YEAR
    shares = []
    for other in others:
        if teams.isdisjoint(other.teams):
            continue
        near = (other.kickoff >= first) & (other.kickoff <= last)
        for n in np.unique(other.league[near]):
            theirs = {other.teams[t] for t in np.unique(other.sides[near & (other.league == n)])}
            if other.leagues[n]:
                shares.append(
                    (len(teams & theirs) / min(len(teams), len(theirs)), other.leagues[n])
                )
    share, league = max(shares, default=(0, ""))
    return league if share > 0.5 else None


def _from_file_name(name: str) -> str:
    if name == "the DataFrame":
        return "matches"
    file, _, sheet = name.partition(", sheet ")
    return _SEASON_IN_NAME.sub("", sheet or PurePath(file).stem).strip(" _.-") or "matches"
