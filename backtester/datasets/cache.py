"""Loaded matches kept on disk, under a digest of the files, the options and the reader's source.

An entry is its arrays end to end, then a JSON index, the index's length and a checksum.
"""

import hashlib
import json
import mmap
import os
import struct
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.datasets.home import home, replacing
from backtester.market.arrays import arrays_of
from backtester.market.file_columns import ColumnSpan, FileColumn
from backtester.market.matches import Matches
from backtester.market.quotes import QuoteKey, Quotes, When
from backtester.market.table import SavedColumn, Table

MOST_ENTRIES = 40
MOST_BYTES = 2**29
_ALIGNMENT = 64
_FOOT = struct.Struct("<QI")


def fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def entry(inputs: Iterable[object]) -> Path:
    """Where the matches that come from some inputs are kept."""
    package = Path(__file__).parents[1]
    patterns = ("datasets/**/*.py", "datasets/**/*.toml", "market/**/*.py")
    code = sorted(path for pattern in patterns for path in package.glob(pattern))
    version = [np.__version__, *(fingerprint(path.read_bytes()) for path in code)]
    return home() / "cache" / "matches" / fingerprint(ascii([version, *inputs]).encode())


def recall(path: Path) -> tuple[Matches, list[Fault]] | None:
    """What was kept, unless it is missing or damaged."""
    try:
        with path.open("rb") as stream:
            content = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY))
        body = content[: -_FOOT.size]
        length, checksum = _FOOT.unpack(content[-_FOOT.size :])
        if crc32(body) != checksum:
            return None
        index = json.loads(bytes(body[len(body) - length :]))
    except (OSError, ValueError, struct.error):
        return None
    with suppress(OSError):
        os.utime(path)

    def table(entries: list[list[Any]]) -> Table:
        return Table.load(
            SavedColumn(name, dtype, shape, names, content[start:end])
            for name, dtype, shape, names, start, end in entries
        )

    matches = Matches(
        table=table(index["table"]),
        quotes={
            QuoteKey(source, market, When(when)): Quotes(**table(entries).columns)
            for (source, market, when), entries in index["quotes"]
        },
        origin=index["origin"],
        notices=tuple(index["notices"]),
        columns=tuple(ColumnSpan(FileColumn(*each), *days) for each, *days in index["spans"]),
    )
    return matches, [Fault(Kind(kind), place, detail) for kind, place, detail in index["faults"]]


def keep(path: Path, matches: Matches, faults: list[Fault]) -> None:
    """Keep matches if the disk allows, and forget those that were used longest ago."""
    with suppress(OSError):
        with replacing(path) as stream:
            checksum = 0

            def write(table: Table) -> list[list[Any]]:
                """Write the columns' bytes, and return the columns' entries in the index."""
                nonlocal checksum
                entries = []
                for name, dtype, shape, names, data in table.save():
                    start = stream.tell()
                    entries.append([name, dtype, shape, names, start, start + len(data)])
                    for content in (data, bytes(-len(data) % _ALIGNMENT)):
                        stream.write(content)
                        checksum = crc32(content, checksum)
                return entries

            index = {
                "table": write(matches.table),
                "quotes": [(key, write(Table(arrays_of(q)))) for key, q in matches.quotes.items()],
                "origin": matches.origin,
                "notices": matches.notices,
                "faults": faults,
                "spans": matches.columns,
            }
            text = json.dumps(index).encode()
            stream.write(text + _FOOT.pack(len(text), crc32(text, checksum)))
        _evict(path.parent)


def _evict(folder: Path) -> None:
    entries = sorted(
        ((path.stat(), path) for path in folder.iterdir()), key=lambda e: -e[0].st_mtime_ns
    )
    size = 0
    for count, (status, path) in enumerate(entries):
        size += status.st_size
        if count >= MOST_ENTRIES or size > MOST_BYTES:
            path.unlink(missing_ok=True)
            size -= status.st_size
