"""Leagues for the matches whose file names none."""

import re
from dataclasses import replace
from itertools import chain, count
from pathlib import PurePath

import numpy as np

from backtester.datasets.parsing.reader import Part

_YEAR = np.timedelta64(366, "D")
_RECENT = np.timedelta64(45, "D")  # short of a summer, over which teams change division
_FEW_ROUNDS = 4
_SEASON_IN_NAME = re.compile(r"[ _.-]*\d{4}([_-]?\d{2,4})?|[ _.-]*\d\d[_-]\d\d")


def with_league_names(parts: list[Part]) -> list[Part]:
    """Such matches join the league that has most of their teams, or else take their file's name.

    That keeps a file for each season, or one of results and one of fixtures, in a single league.
    """
    named = [part for part in parts if "" not in part.leagues]
    waiting = [part for part in parts if "" in part.leagues]
    waiting.sort(key=lambda part: (part.kickoff.min(), -len(part.lines), part.name, part.teams))
    for part in waiting:
        name = _league_of_teams(part, [*named, part]) or _new_name(part, named)
        leagues = [league or name for league in part.leagues]
        filled = replace(part, leagues=leagues)
        named.append(_split_round(filled, named) if part.leagues == [""] else filled)
    return named


def _is_round(part: Part) -> bool:
    """Whether a table is a few rounds, in which the teams need not all have met."""
    return bool(np.bincount(part.sides.ravel()).max() <= _FEW_ROUNDS)


def _split_round(part: Part, others: list[Part]) -> Part:
    """A weekend's list may span divisions: a match joins the one that both sides last played in."""
    if not _is_round(part):
        return part
    first, teams = part.kickoff.min(), set(part.teams)
    recent = sorted(
        (other.kickoff[row], other.teams[side], other.leagues[other.league[row]])
        for other in others
        if not teams.isdisjoint(other.teams)
        for row in np.flatnonzero((other.kickoff < first) & (other.kickoff > first - _RECENT))
        for side in other.sides[row]
    )
    last = {team: league for _, team, league in recent}
    pairs = [[last.get(part.teams[side]) for side in sides] for sides in part.sides]
    names = [home if home and home == away else part.leagues[0] for home, away in pairs]
    leagues, league = np.unique(names, return_inverse=True)
    return replace(part, leagues=leagues.tolist(), league=league)


def _new_name(part: Part, others: list[Part]) -> str:
    """Its file's name, with a number if other teams played under that name at the same time."""
    base, first, last = _from_file_name(part.name), part.kickoff.min(), part.kickoff.max()
    taken = {
        league
        for other in others
        if other.kickoff.min() <= last and first <= other.kickoff.max()
        if not (_is_round(part) or _is_round(other))
        for league in other.leagues
    }
    return next(n for n in chain([base], (f"{base}-{k}" for k in count(2))) if n not in taken)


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
    file = re.sub(r"(?i)\.(gz|bz2|xz)$", "", file)
    names = (_SEASON_IN_NAME.sub("", text).strip(" _.-") for text in (sheet, PurePath(file).stem))
    return next(filter(None, names), "matches")
