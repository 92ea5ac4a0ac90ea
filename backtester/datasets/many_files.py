"""Reading many inputs into one set of matches."""

from __future__ import annotations

import glob
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from backtester.datasets.faults import Fault, Lack, notices
from backtester.datasets.file_parts import FileParts, read_parts
from backtester.datasets.files import FRAME, File, Frame
from backtester.datasets.merging.league_names import with_league_names
from backtester.datasets.merging.merger import Merger
from backtester.datasets.merging.moved_matches import moved_matches
from backtester.datasets.merging.wanted_leagues import of_leagues
from backtester.datasets.parsing.formats.tables import shown
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.part import Part
from backtester.datasets.reading import Request
from backtester.datasets.teams.letter_case import with_one_spelling
from backtester.datasets.teams.split_teams import doubled_matches, doubtful_names
from backtester.errors import BacktestError, unknown
from backtester.market.arrays import Ints
from backtester.market.file_columns import spans
from backtester.market.matches import Matches

_MOST_NOTICES = 10  # about single files


def read_files(
    request: Request, inputs: list[File | Frame], skipped: set[str]
) -> tuple[Matches, list[Fault]]:
    """`skipped` are the leagues of the files that were not worth opening."""
    read = read_parts(inputs, request.reading, request.progress)
    _check(request, read, bool(inputs))
    parts = with_league_names(with_one_spelling(read.parts))
    if request.leagues:
        parts = of_leagues(parts, request.leagues, skipped)
    merger = Merger(parts)
    matches = merger.matches()
    faults = read.faults + [fault for part in parts for fault in part.faults]
    said = list(dict.fromkeys(_notices_left(parts, merger.match_of_row, matches)))
    moved, listed_twice = moved_matches(matches, merger.place)
    matches, kept = matches.where(~moved) if listed_twice else matches, np.flatnonzero(~moved)
    doubled = doubled_matches(matches, lambda row: merger.place(kept[row]))
    faults += merger.conflicts() + listed_twice + doubled
    return replace(
        matches,
        origin=_origin(request.paths, read.count - len(read.parts) + len(parts)),
        columns=spans((part.columns, *part.days) for part in parts if part.columns),
        notices=(
            *notices(faults),
            *said[:_MOST_NOTICES],
            *matches.notices,
            *doubtful_names(matches),
        ),
    ), faults


def _check(request: Request, read: FileParts, any_inputs: bool) -> None:
    if any_inputs and not read.parts:
        why = "They list none." if read.count else "The archive has no data files."
        raise BacktestError(f"No file holds any matches. {next(iter(read.faults), why)}")
    headings = {*read.headings, *request.other_headings}
    for _, name in request.reading.columns:
        if squash(name) not in map(squash, headings):
            raise unknown("column", name, sorted(map(shown, headings - {""})))


def _notices_left(parts: list[Part], match: Ints, matches: Matches) -> Iterator[str]:
    """The parts' notices, less those of a lack of scores or prices that another has made good."""
    if not any(part.notices for part in parts):
        return
    priced = np.zeros(len(matches), bool)
    for quotes in matches.quotes.values():
        priced[quotes.rows] = True
    ends = np.cumsum([len(part.lines) for part in parts])
    for part, own in zip(parts, np.split(match, ends[:-1]), strict=True):
        supplied = {Lack.SCORES: matches.played[own].any(), Lack.PRICES: priced[own].any()}
        yield from (text for text, lack in part.notices if lack is None or not supplied[lack])


def _origin(paths: list[str | None], tables: int) -> str:
    plural = "" if tables == 1 else "s"
    if not paths:
        return f"{tables:,} fetched file{plural}"
    if len(paths) > 1:
        return f"{tables:,} {'table' if None in paths else 'file'}{plural}"
    if (path := paths[0]) is None:
        return FRAME
    if Path(path).is_dir() or glob.has_magic(path):
        return f"{tables:,} file{plural} in {path}"
    return path
