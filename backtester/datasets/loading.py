"""Files in, matches out."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from backtester.datasets import cache
from backtester.datasets.aliases import Aliases, read_aliases
from backtester.datasets.columns import lacks, renames, squash
from backtester.datasets.dates import DateOrder
from backtester.datasets.doubts import doubled_matches, doubtful_names
from backtester.datasets.extras import with_extras
from backtester.datasets.faults import Fault, Kind, notices
from backtester.datasets.files import File, Source, as_list, expand, fetched_seasons
from backtester.datasets.keyed_rows import Reading
from backtester.datasets.league_names import with_league_names
from backtester.datasets.merging import Merger
from backtester.datasets.numbers import OddsFormat
from backtester.datasets.reader import Part, read_part
from backtester.datasets.side_table import side_tables
from backtester.datasets.site import EXTRA_LEAGUES, MAIN_DIVISIONS
from backtester.datasets.tables import NothingToRead, parse_tables, read_tables, shown
from backtester.errors import BacktestError, unknown
from backtester.market.matches import Matches

if TYPE_CHECKING:
    import pandas as pd

Progress = Callable[[int, int], None]

_MOST_NOTICES = 10  # about single files


@dataclass(frozen=True, eq=False)
class Dataset:
    """Matches, and everything that was dropped or settled on the way to them."""

    matches: Matches
    faults: list[Fault]


def load(
    data: Source | Iterable[Source] | None = None,
    *,
    league: str | Iterable[str] | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    odds_format: OddsFormat | None = None,
    extra: Source | Iterable[Source] | None = None,
    known: Mapping[str, str] | str | None = None,
    aliases: Aliases | None = None,
    progress: Progress | None = None,
) -> Matches:
    """Read files, folders, globs or DataFrames; without any, what `fetch` has saved.

    `columns` says which column holds what, like `{"home": "Heim"}`. `extra` joins a user's own
    values to the matches, and `known` says when each was known, like `{"missing": "at-kickoff"}`.
    `aliases` maps other spellings of teams to the names to use.
    """
    return read_dataset(**locals()).matches


def read_dataset(
    data: Source | Iterable[Source] | None = None,
    *,
    league: str | Iterable[str] | None = None,
    extra: Source | Iterable[Source] | None = None,
    known: Mapping[str, str] | str | None = None,
    progress: Progress | None = None,
    **choices: Any,
) -> Dataset:
    """What `load` does, with the faults that it found."""
    reading = _reading(**choices)
    sources = as_list(data)
    inputs: list[File | pd.DataFrame] = (
        expand(sources) if data is not None else [*fetched_seasons()]
    )
    if not inputs:
        raise BacktestError(
            'There is no data. Download some with "backtest fetch E0", name your own with --data, '
            "or try the simulated league with --demo."
        )
    wanted = sorted(
        {str(n).strip() for n in ([league] if isinstance(league, str) else league or ())}
    )
    tables = side_tables(as_list(extra), reading)
    if known and not tables:
        raise BacktestError(
            "--known says when extra columns were known, but there is no --extra file."
        )
    beside = sorted({name for table in tables for name in table.rows.table.header})
    matches, faults, count = _Job(reading, wanted, beside, progress).cached(inputs)
    matches = replace(matches, origin=_origin(sources, count))
    if tables:
        matches, unmatched = with_extras(matches, tables, known)
        faults += unmatched
    return Dataset(matches, faults)


def _reading(
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    odds_format: OddsFormat | None = None,
    aliases: Aliases | None = None,
) -> Reading:
    return Reading(renames(columns), date_order, odds_format, read_aliases(aliases))


@dataclass(frozen=True)
class _Job:
    reading: Reading
    leagues: list[str]
    other_headings: list[str]  # those of the extra files, which `columns` may be meant for
    progress: Progress | None

    def cached(self, inputs: list[File | pd.DataFrame]) -> tuple[Matches, list[Fault], int]:
        """The matches, their faults, and how many of the inputs had to be looked at."""
        prints: dict[File, str] = {}
        needed, skipped = [], set()
        for source in inputs:
            if isinstance(source, File) and source.path.is_file():
                if self._of_other_league(source, content := source.read()):
                    skipped.add(source.path.stem)
                    continue
                prints[source] = cache.fingerprint(content)
            needed.append(source)
        if len(prints) < len(needed):  # a DataFrame, or a pipe that can be read only once
            return *self._read(needed, skipped, {}), len(needed)
        entry = partial(self._entry, prints)
        if not (found := cache.recall(entry())):
            # Reading takes the prints again, in case a file has been edited meanwhile.
            found = self._read(needed, skipped, prints)
            cache.keep(entry(), *found)
        return *found, len(needed)

    def _entry(self, prints: Mapping[File, str]) -> Path:
        others = self.other_headings if self.reading.columns else []
        return cache.entry([self.reading, self.leagues, others, *prints.items()])

    def _of_other_league(self, file: File, content: bytes) -> bool:
        """Whether this is one of football-data's files, and never mentions a wanted league."""
        if (
            not self.leagues
            or self.reading.columns
            or file.path.stem not in (*MAIN_DIVISIONS, *EXTRA_LEAGUES)
        ):
            return False
        if not content.removeprefix(b"\xef\xbb\xbf").startswith((b"Div,", b"Country,League,")):
            return False
        codes = [name.upper() for name in self.leagues]
        if not {*codes} <= {*MAIN_DIVISIONS, *EXTRA_LEAGUES} or file.path.stem in codes:
            return False
        text = content.upper()
        return not any(
            EXTRA_LEAGUES[code].upper().encode() in text
            if code in EXTRA_LEAGUES
            else code.encode() in text
            for code in codes
        )

    def _read(
        self, inputs: list[File | pd.DataFrame], skipped: set[str], prints: dict[File, str]
    ) -> tuple[Matches, list[Fault]]:
        parts, faults = self._parts(inputs, prints)
        parts = self._of_wanted_leagues(with_league_names(parts), skipped)
        merger = Merger(parts)
        matches = merger.matches()
        faults += [fault for part in parts for fault in part.faults]
        faults += merger.conflicts() + doubled_matches(matches, merger.place)
        said = [notice for part in parts for notice in part.notices]
        return replace(
            matches,
            notices=(
                *notices(faults),
                *said[:_MOST_NOTICES],
                *matches.notices,
                *doubtful_names(matches),
            ),
        ), faults

    def _parts(
        self, inputs: list[File | pd.DataFrame], prints: dict[File, str]
    ) -> tuple[list[Part], list[Fault]]:
        parts, passed_over = [], []
        headings = set(self.other_headings)
        test = partial(lacks, chosen=self.reading.columns)
        for done, source in enumerate(inputs, 1):
            file = source if isinstance(source, File) else None
            try:
                if file:
                    prints[file] = cache.fingerprint(content := file.read())
                tables = (
                    parse_tables(content, file.name, test) if file else read_tables(source, test)
                )
            except NothingToRead as fault:
                if not (file and file.found):
                    raise
                tables = []
                passed_over.append(Fault(Kind.FILE, file.name, str(fault)))
            for table in tables:
                headings.update(table.header)
                among_others = len(tables) > 1 or bool(file and file.found)
                # A header alone is a list of fixtures between two rounds.
                among_others |= len(inputs) > 1 and not len(table)
                try:
                    parts.append(
                        read_part(table, self.reading, file.path if file else None, among_others)
                    )
                except NothingToRead as fault:
                    if not among_others:
                        raise
                    passed_over.append(Fault(Kind.FILE, table.name, str(fault)))
            if self.progress:
                self.progress(done, len(inputs))
        if passed_over and not parts:
            raise BacktestError(f"No file holds any matches. {passed_over[0].detail}")
        for _, name in self.reading.columns:
            if squash(name) not in map(squash, headings):
                raise unknown("column", name, sorted(map(shown, headings - {""})))
        return parts, passed_over

    def _of_wanted_leagues(self, parts: list[Part], skipped: set[str]) -> list[Part]:
        if not self.leagues:
            return parts
        present = {name for part in parts for name in part.leagues}
        for name in self.leagues:
            if name.casefold() not in map(str.casefold, present):
                raise unknown(
                    "league in this data named", name, sorted(map(shown, present | skipped))
                )
        wanted = {name.casefold() for name in self.leagues}
        masks = (
            np.array([n.casefold() in wanted for n in part.leagues])[part.league] for part in parts
        )
        return [part.where(keep) for part, keep in zip(parts, masks, strict=True) if keep.any()]


def _origin(sources: list[Source], count: int) -> str:
    files = f"{count:,} file{'s' * (count != 1)}"
    names = [os.fspath(s) if isinstance(s, str | os.PathLike) else "a DataFrame" for s in sources]
    if not names:
        return files.replace(" ", " fetched ")
    if len(names) > 1:
        return (
            " and ".join(names)
            if len(names) == count == 2
            else files.replace("file", "source" if "a DataFrame" in names else "file")
        )
    return names[0] if count == 1 and not os.path.isdir(names[0]) else f"{files} in {names[0]}"  # noqa: PTH112
