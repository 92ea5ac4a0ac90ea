"""Files in, matches out: from the cache, or else from the files themselves."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from stat import S_ISREG
from typing import Any, NamedTuple

from backtester.datasets import cache
from backtester.datasets.faults import Fault, left_out
from backtester.datasets.files import (
    MOST_BYTES,
    File,
    Frame,
    Input,
    Progress,
    as_list,
    expand,
    fetched_seasons,
)
from backtester.datasets.reading import Aliases, DateOrder, OddsFormat, Reading, Request
from backtester.datasets.site_names import EXTRA_LEAGUES, LEAGUES, league_code
from backtester.errors import BacktestError
from backtester.market.matches import Matches


@dataclass(frozen=True, eq=False)
class Dataset:
    """Matches, and everything that was dropped or settled on the way to them."""

    matches: Matches
    faults: list[Fault]


class _Stamp(NamedTuple):
    size: int
    modified: int
    changed: int


def load(
    data: Input | Iterable[Input] | None = None,
    *,
    league: str | Iterable[str] | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    zone: str | None = None,
    odds_format: OddsFormat | None = None,
    extra: Input | Iterable[Input] | None = None,
    known: Mapping[str, str] | str | None = None,
    aliases: Aliases | None = None,
    progress: Progress | None = None,
) -> Matches:
    """Read matches from files, folders, globs or DataFrames.

    Args:
        data: One source or a list of sources. By default, what `fetch` has saved.
        league: The league or leagues to keep, like "E0".
        columns: Which column holds what, like `{"home": "Heim"}`.
        date_order: How to read a date like 05/10/2024: "dmy", "mdy" or "ymd".
        zone: The time zone of your files' times, like "Europe/Berlin". By default, the UK's.
        odds_format: "decimal", "fractional" or "american", where a file leaves that unclear.
        extra: Files or DataFrames of your own values, to join to the matches.
        known: When each of those values was known, like `{"missing": "at-kickoff"}`.
        aliases: Other spellings of teams, each with the name to use.
        progress: A function that is called with the work done and the total.

    Returns:
        `Matches`, which are read-only, with `to_frame()`, `notices` and `left_out`.
    """
    return read_dataset(**locals()).matches


def read_dataset(
    data: Input | Iterable[Input] | None = None,
    *,
    league: str | Iterable[str] | None = None,
    extra: Input | Iterable[Input] | None = None,
    known: Mapping[str, str] | str | None = None,
    progress: Progress | None = None,
    **choices: Any,
) -> Dataset:
    """What `load` does, with the faults that it found."""
    reading = checked_reading(**choices)
    sources = as_list(data)
    inputs: list[File | Frame] = expand(sources) if data is not None else [*fetched_seasons()]
    if not inputs:
        raise BacktestError(
            'There is no data. Download some with "backtest fetch E0", name your own with --data, '
            "or try the simulated league with --demo."
        )
    wanted = sorted(
        {str(n).strip() for n in ([league] if isinstance(league, str) else league or ())}
    )
    tables = []
    if extras := as_list(extra):  # a load from the cache imports no parser otherwise
        from backtester.datasets.extras import with_extras
        from backtester.datasets.side_table import side_tables

        tables = side_tables(extras, reading)
    if known and not tables:
        raise BacktestError(
            "--known says when extra columns were known, but there is no --extra file."
        )
    beside = sorted({name for table in tables for name in table.rows.table.header})
    paths = [os.fspath(s) if isinstance(s, str | os.PathLike) else None for s in sources]
    matches, faults = _recall_or_read(Request(paths, reading, wanted, beside, progress), inputs)
    if tables:
        matches, unmatched = with_extras(matches, tables, known)
        faults += unmatched
    matches = replace(
        matches, left_out=left_out(faults), aliases=reading.aliases, of_chosen_leagues=bool(wanted)
    )
    return Dataset(matches, faults)


def checked_reading(
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    odds_format: OddsFormat | None = None,
    aliases: Aliases | None = None,
    zone: str | None = None,
) -> Reading:
    """A `Reading` from the keywords of `load`. The parsers are imported only to check a choice."""
    reading = Reading(date_order=date_order, odds_format=odds_format, zone=zone)
    if columns:
        from backtester.datasets.parsing.header.columns import renames

        reading = replace(reading, columns=renames(columns))
    if aliases is not None:
        from backtester.datasets.parsing.values.team_names import read_aliases

        reading = replace(reading, aliases=read_aliases(aliases))
    return reading


def _recall_or_read(request: Request, inputs: list[File | Frame]) -> tuple[Matches, list[Fault]]:
    needed, skipped = [], set()
    for source in inputs:
        if isinstance(source, File) and _of_other_league(request, source):
            skipped.add(source.path.stem)
        else:
            needed.append(source)
    stamps = list(map(_stamp, needed))
    if not (entry := _cache_entry(request, needed, stamps)):
        return _read(request, needed, skipped)
    if not (found := cache.recall(entry)):
        found = _read(request, needed, skipped)
        if list(map(_stamp, needed)) == stamps:  # no file has been edited meanwhile
            cache.keep(entry, *found)
    return found


def _read(
    request: Request, inputs: list[File | Frame], skipped: set[str]
) -> tuple[Matches, list[Fault]]:
    # Importing the readers takes longer than recalling what they read.
    from backtester.processes import fewer_collections

    with fewer_collections():
        from backtester.datasets.many_files import read_files

        return read_files(request, inputs, skipped)


def _cache_entry(
    request: Request, inputs: list[File | Frame], stamps: list[_Stamp | None]
) -> Path | None:
    prints = []
    for source, stamp in zip(inputs, stamps, strict=True):
        if not (stamp and isinstance(source, File)):
            return None
        # The digest of a large archive would be a wait in itself.
        prints.append((source, stamp if stamp.size > MOST_BYTES else _digest(source)))
    others = request.other_headings if request.reading.columns else []
    return cache.entry([request.paths, request.reading, request.leagues, others, *prints])


def _of_other_league(request: Request, file: File) -> bool:
    """Whether this is one of football-data's files, and never mentions a wanted league."""
    if (
        not request.leagues
        or request.reading.columns
        or file.path.stem not in LEAGUES
        or not file.path.is_file()
    ):
        return False
    codes = [league_code(name) or name for name in request.leagues]
    if not {*codes} <= LEAGUES.keys() or file.path.stem in codes:
        return False
    try:
        content = file.path.read_bytes() if file.path.stat().st_size <= MOST_BYTES else b""
    except OSError:
        return False
    if not content.removeprefix(b"\xef\xbb\xbf").startswith((b"Div,", b"Country,League,")):
        return False
    text = content.upper()
    return not any(
        EXTRA_LEAGUES[code].upper().encode() in text
        if code in EXTRA_LEAGUES
        else code.encode() in text
        for code in codes
    )


def _stamp(source: File | Frame) -> _Stamp | None:
    """A file's size and times; None for a DataFrame or a pipe, which cannot be cached."""
    with suppress(OSError):
        if isinstance(source, File) and S_ISREG((status := source.path.stat()).st_mode):
            return _Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return None


def _digest(file: File) -> str | None:
    with suppress(OSError):  # reading it will say why
        return cache.fingerprint(file.path.read_bytes())
    return None
