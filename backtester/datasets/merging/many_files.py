"""Reading many inputs into one set of matches, or recalling it from the cache."""

from __future__ import annotations

import glob
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

import numpy as np

from backtester.datasets import cache
from backtester.datasets.faults import Fault, notices
from backtester.datasets.files import MOST_BYTES, File, Frame
from backtester.datasets.football_data.names import EXTRA_LEAGUES, MAIN_DIVISIONS
from backtester.datasets.merging.file_parts import FRAME, FileParts, Progress, read_parts
from backtester.datasets.merging.league_names import with_league_names
from backtester.datasets.merging.merger import Merger
from backtester.datasets.merging.moved_matches import moved_matches
from backtester.datasets.merging.split_teams import doubled_matches, doubtful_names
from backtester.datasets.parsing.formats.tables import (
    shown,
)
from backtester.datasets.parsing.header.headings import squash
from backtester.datasets.parsing.keyed_rows import Reading
from backtester.datasets.parsing.reader import Part
from backtester.datasets.teams.letter_case import with_one_spelling
from backtester.errors import BacktestError, unknown
from backtester.market.arrays import Ints
from backtester.market.file_columns import spans
from backtester.market.matches import Matches

_MOST_NOTICES = 10  # about single files


class _Stamp(NamedTuple):
    size: int
    modified: int
    changed: int


@dataclass(frozen=True)
class Loader:
    names: list[str]  # of the data, as the user gave it
    reading: Reading
    leagues: list[str]
    other_headings: list[str]  # those of the extra files, which `columns` may be meant for
    progress: Progress | None

    def cached(self, inputs: list[File | Frame]) -> tuple[Matches, list[Fault]]:
        needed, skipped = [], set()
        for source in inputs:
            if isinstance(source, File) and self._of_other_league(source):
                skipped.add(source.path.stem)
            else:
                needed.append(source)
        stamps = list(map(_stamp, needed))
        if not (entry := self._entry(needed, stamps)):
            return self._read(needed, skipped)
        if not (found := cache.recall(entry)):
            found = self._read(needed, skipped)
            if list(map(_stamp, needed)) == stamps:  # no file has been edited meanwhile
                cache.keep(entry, *found)
        return found

    def _entry(self, inputs: list[File | Frame], stamps: list[_Stamp | None]) -> Path | None:
        prints = []
        for source, stamp in zip(inputs, stamps, strict=True):
            if not (stamp and isinstance(source, File)):
                return None
            # The digest of a large archive would be a wait in itself.
            prints.append((source, stamp if stamp.size > MOST_BYTES else _digest(source)))
        others = self.other_headings if self.reading.columns else []
        return cache.entry([self.names, self.reading, self.leagues, others, *prints])

    def _of_other_league(self, file: File) -> bool:
        """Whether this is one of football-data's files, and never mentions a wanted league."""
        if (
            not self.leagues
            or self.reading.columns
            or file.path.stem not in (*MAIN_DIVISIONS, *EXTRA_LEAGUES)
            or not file.path.is_file()
        ):
            return False
        codes = [name.upper() for name in self.leagues]
        if not {*codes} <= {*MAIN_DIVISIONS, *EXTRA_LEAGUES} or file.path.stem in codes:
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

    def _read(self, inputs: list[File | Frame], skipped: set[str]) -> tuple[Matches, list[Fault]]:
        read = read_parts(inputs, self.reading, self.progress)
        self._check(read, bool(inputs))
        parts = self._of_wanted_leagues(with_league_names(with_one_spelling(read.parts)), skipped)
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
            origin=_origin(self.names, read.count - len(read.parts) + len(parts)),
            columns=spans((part.columns, *part.days) for part in parts if part.columns),
            notices=(
                *notices(faults),
                *said[:_MOST_NOTICES],
                *matches.notices,
                *doubtful_names(matches),
            ),
        ), faults

    def _check(self, read: FileParts, any_inputs: bool) -> None:
        if any_inputs and not read.parts:
            why = "They list none." if read.count else "The archive has no data files."
            raise BacktestError(f"No file holds any matches. {next(iter(read.faults), why)}")
        headings = {*read.headings, *self.other_headings}
        for _, name in self.reading.columns:
            if squash(name) not in map(squash, headings):
                raise unknown("column", name, sorted(map(shown, headings - {""})))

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


def _notices_left(parts: list[Part], match: Ints, matches: Matches) -> Iterator[str]:
    """The parts' notices, less those of a lack of scores or prices that another has made good."""
    if not any(part.notices for part in parts):
        return
    priced = np.zeros(len(matches), bool)
    for quotes in matches.quotes.values():
        priced[quotes.rows] = True
    ends = np.cumsum([len(part.lines) for part in parts])
    for part, own in zip(parts, np.split(match, ends[:-1]), strict=True):
        has = {"scores": matches.played[own].any(), "prices": priced[own].any()}
        met = tuple(f"{part.name} has no {what}" for what, given in has.items() if given)
        yield from (notice for notice in part.notices if not notice.startswith(met))


def _stamp(source: File | Frame) -> _Stamp | None:
    """None for what cannot be cached: a DataFrame, or a pipe, which can be read only once."""
    with suppress(OSError):
        if isinstance(source, File) and S_ISREG((status := source.path.stat()).st_mode):
            return _Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return None


def _digest(file: File) -> str | None:
    with suppress(OSError):  # reading it will say why
        return cache.fingerprint(file.path.read_bytes())
    return None


def _origin(names: list[str], tables: int) -> str:
    plural = "s" * (tables != 1)
    if not names:
        return f"{tables:,} fetched file{plural}"
    if len(names) > 1:
        return f"{tables:,} {'table' if FRAME in names else 'file'}{plural}"
    whole = names[0] == FRAME or not (Path(names[0]).is_dir() or glob.has_magic(names[0]))
    return names[0] if whole else f"{tables:,} file{plural} in {names[0]}"
