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
from backtester.market.arrays import Array, arrays_of
from backtester.market.file_columns import ColumnSpan, FileColumn
from backtester.market.matches import Matches
from backtester.market.quotes import QuoteKey, Quotes, When

MOST_ENTRIES = 40
MOST_BYTES = 2**29
_ALIGNMENT = 64
_FOOT = struct.Struct("<QI")


def fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def entry(inputs: Iterable[object]) -> Path:
    """Where the matches that come from some inputs are kept."""
    package = Path(__file__).parents[1]
    code = sorted([*package.glob("datasets/**/*.py"), *package.glob("market/**/*.py")])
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

    def array(spec: list[Any]) -> Array:
        return np.ndarray(spec[0], spec[1], content, spec[2])

    matches = Matches(
        **{name: tuple(index[name]) for name in ("leagues", "teams", "notices")},  # type: ignore[arg-type]
        **{name: array(spec) for name, spec in index["columns"].items()},  # type: ignore[arg-type]
        origin=index["origin"],
        columns=tuple(ColumnSpan(FileColumn(*each), *days) for each, *days in index["spans"]),
        statistics={name: array(spec) for name, spec in index["statistics"].items()},
        quotes={
            QuoteKey(source, market, When(when)): Quotes(**{n: array(s) for n, s in specs.items()})
            for (source, market, when), specs in index["quotes"]
        },
    )
    return matches, [Fault(Kind(kind), place, detail) for kind, place, detail in index["faults"]]


def keep(path: Path, matches: Matches, faults: list[Fault]) -> None:
    """Keep matches if the disk allows, and forget those that were used longest ago."""
    with suppress(OSError):
        with replacing(path) as stream:
            checksum = 0

            def put(values: Array) -> list[Any]:
                nonlocal checksum
                spec = [values.shape, values.dtype.str, stream.tell()]
                for content in (
                    values.ravel().view(np.uint8).data,
                    bytes(-values.nbytes % _ALIGNMENT),
                ):
                    stream.write(content)
                    checksum = crc32(content, checksum)
                return spec

            index = {
                **{
                    name: getattr(matches, name)
                    for name in ("leagues", "teams", "notices", "origin")
                },
                "columns": {name: put(values) for name, values in arrays_of(matches).items()},
                "statistics": {name: put(values) for name, values in matches.statistics.items()},
                "quotes": [
                    (key, {name: put(values) for name, values in arrays_of(q).items()})
                    for key, q in matches.quotes.items()
                ],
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
