"""Proposing an alias file. Only the user's own file ever joins two names."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from backtester.datasets.file_parts import read_parts
from backtester.datasets.files import File, Frame, Input, Progress, as_list, expand, fetched_seasons
from backtester.datasets.loading import checked_reading
from backtester.datasets.merging.league_names import with_league_names
from backtester.datasets.merging.stacked_rows import StackedRows
from backtester.datasets.reading import Reading
from backtester.datasets.teams.letter_case import with_one_spelling
from backtester.datasets.teams.pairing import TeamPairing
from backtester.datasets.teams.schedules import Schedules
from backtester.errors import BacktestError


class Proposal(NamedTuple):
    alias: str
    name: str
    matches: int  # that the files have under both


def propose_aliases(data: Input | Iterable[Input] | None = None, **choices: Any) -> dict[str, str]:
    """Find the teams that files with matches in common spell differently.

    Args:
        data: The sources, as for `load`. The first source to have a club gives its spelling.
        **choices: The keywords of `load` that say how to read the files.

    Returns:
        The spellings, as `aliases` for `load`.
    """
    return {each.alias: each.name for each in proposals(data, checked_reading(**choices))[0]}


def proposals(
    data: Input | Iterable[Input] | None, reading: Reading, progress: Progress | None = None
) -> tuple[list[Proposal], list[str]]:
    """The proposed aliases, and the notices about files that could not be read."""
    given: list[list[File | Frame]] = [expand([each]) for each in as_list(data)]
    read = [read_parts(each, reading, progress) for each in given or [[*fetched_seasons()]]]
    if sum(len(each.parts) for each in read) < 2:
        raise BacktestError(
            "Aliases are found by comparing files that have matches in common. Give two or more, "
            "as in --data results.csv --data prices.csv."
        )
    parts = with_one_spelling([part for each in read for part in each.parts])
    first_given: dict[str, int] = {}
    places = (n for n, each in enumerate(read) for _ in each.parts)
    for place, part in zip(places, parts, strict=True):
        for name in part.teams:
            first_given.setdefault(name, place)
    rows = StackedRows(with_league_names(parts))
    schedules, teams = Schedules(rows), rows.teams
    pairing = TeamPairing(schedules, teams)
    pairing.join_all()
    results = np.bincount(rows.sides[rows.played].ravel(), minlength=len(teams))
    found = []
    for names in schedules.names.values():
        kept, *others = sorted(names, key=lambda n: (first_given[teams[n]], -results[n], n))
        found += [Proposal(teams[n], teams[kept], pairing.matches[n]) for n in others]
    return sorted(found), [str(fault) for each in read for fault in each.faults]
