"""Joining files of coming fixtures to matches that are already loaded."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from backtester.datasets.faults import notices
from backtester.datasets.files import File, Input, as_list, expand
from backtester.datasets.merging.league_names import with_league_names
from backtester.datasets.merging.merger import Merger
from backtester.datasets.parsing.columns import lacks
from backtester.datasets.parsing.keyed_rows import Reading
from backtester.datasets.parsing.reader import Part, read_part
from backtester.datasets.parsing.season_labels import seasons
from backtester.datasets.parsing.tables import NothingToRead, read_tables
from backtester.market.arrays import Array, Bools, Ints
from backtester.market.matches import Extra, Matches
from backtester.runs.live.current_time import begun


def _read(sources: Input | Iterable[Input], reading: Reading) -> tuple[list[Part], list[str]]:
    """The files' fixtures, without any results. Between rounds a file may list none."""
    parts, empty = [], []
    for source in expand(as_list(sources)):
        for table in read_tables(source, partial(lacks, chosen=reading.columns)):
            try:
                part = read_part(table, reading, source.path if isinstance(source, File) else None)
            except NothingToRead as fault:
                empty.append(str(fault))
            else:
                parts.append(replace(part, goals=part.goals * np.nan, statistics={}))
    return parts, [*empty, *notices(fault for part in parts for fault in part.faults)]


def _as_part(matches: Matches) -> Part:
    return Part(
        name=matches.origin,
        line_word="match",
        lines=np.arange(len(matches)) + 1,
        leagues=list(matches.leagues),
        league=matches.league,
        teams=list(matches.teams),
        sides=np.column_stack([matches.home, matches.away]),
        season=seasons(matches.season, matches.two_years),
        kickoff=matches.kickoff,
        timed=matches.timed,
        neutral=matches.neutral,
        status=matches.status,
        goals=np.column_stack([matches.home_goals, matches.away_goals]),
        statistics=matches.statistics,
        quotes=matches.quotes,
        averaged=matches.averaged,
        faults=[],
        notices=[],
    )


def _keys(part: Part, teams: Sequence[str]) -> Ints:
    """A number for each match, from its day and its sides' places in the sorted `teams`."""
    home, away = np.searchsorted(teams, part.teams)[part.sides].T
    day = part.kickoff.astype("datetime64[D]").astype(np.int64)
    return np.asarray((day * len(teams) + home) * len(teams) + away)


def with_fixtures(
    history: Matches, sources: Input | Iterable[Input], reading: Reading, now: np.datetime64
) -> tuple[Matches, Bools]:
    """History and the files' fixtures together, and which of those matches the files list.

    Where both have a match, its prices and kick-off are the files' until it begins.
    """
    parts, said = _read(sources, reading)
    past = _as_part(history)
    parts = [part for part in with_league_names([past, *parts]) if part is not past]
    teams = sorted({team for part in (past, *parts) for team in part.teams})
    old, listed = _keys(past, teams), [_keys(part, teams) for part in parts]
    ahead = [~begun(part.kickoff, part.timed, now) for part in parts]
    replaced = [key for keys, mask in zip(listed, ahead, strict=True) for key in keys[mask]]
    pieces = [past.where(~np.isin(old, replaced))] + [
        part.where(mask | ~np.isin(keys, old))
        for part, keys, mask in zip(parts, listed, ahead, strict=True)
    ]
    merger = Merger([piece for piece in pieces if len(piece.lines)])
    joined = merger.matches()
    new = _keys(_as_part(joined), teams)
    order = np.argsort(new)
    rows = order[np.searchsorted(new, old, sorter=order)]

    def moved(values: Array, blank: object) -> Array:
        column = np.full(len(joined), blank, values.dtype)
        column[rows] = values
        return column

    extras = {
        name: Extra(
            moved(extra.values, np.nan),
            extra.known if isinstance(extra.known, str) else moved(extra.known, "NaT"),
        )
        for name, extra in history.extras.items()
    }
    said += notices(merger.conflicts())
    joined = replace(
        joined, extras=extras, origin=history.origin, left_out=history.left_out, notices=tuple(said)
    )
    return joined, np.isin(new, [key for keys in listed for key in keys])
