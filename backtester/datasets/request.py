"""What a load is asked for, and its answer: from the cache, or else from the files."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from backtester.datasets import cache
from backtester.datasets.faults import Fault
from backtester.datasets.files import MOST_BYTES, File, Frame, Progress
from backtester.datasets.football_data.names import EXTRA_LEAGUES, MAIN_DIVISIONS
from backtester.datasets.reading import Reading
from backtester.market.matches import Matches


class _Stamp(NamedTuple):
    size: int
    modified: int
    changed: int


@dataclass(frozen=True)
class Request:
    names: list[str]  # of the data, as the user gave it
    reading: Reading
    leagues: list[str]
    other_headings: list[str]  # those of the extra files, which `columns` may be meant for
    progress: Progress | None

    def answer(self, inputs: list[File | Frame]) -> tuple[Matches, list[Fault]]:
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

    def _read(self, inputs: list[File | Frame], skipped: set[str]) -> tuple[Matches, list[Fault]]:
        # Importing the readers takes longer than recalling what they read.
        with _fewer_collections():
            from backtester.datasets.merging.many_files import read_files

            return read_files(self, inputs, skipped)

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


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """Reading keeps many small objects, which Python would search for cycles again and again."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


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
