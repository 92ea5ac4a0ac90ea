"""What a file holds: itself, or the files packed in it, unpacked one at a time."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import PurePath
from typing import IO, Any, NamedTuple

from backtester.datasets.files import MOST_BYTES, MOST_FILES, File, is_data_name, is_hidden
from backtester.errors import BacktestError

# Of everything that one file unpacks to. Replies of an odds service, which repeat themselves more
# than any other data, pack about a hundredfold.
MOST_UNPACKED_BYTES = 20 * 2**30
MOST_GROWTH = 500
MOST_LAYERS = 4

_HEAD, _BLOCK = 2048, 2**17
_NO_PATH = PurePath()
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
# A zip that is locked, or packed by a method that Python lacks, raises a RuntimeError.
_DAMAGE = (
    *(OSError, EOFError, ValueError, RuntimeError),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError),
)


class PastLimit(BacktestError):
    """An archive is too large. It is refused whole, since a part of it could pass for all."""


class Member(NamedTuple):
    """A file that is not packed. It can be read once, before the next member is asked for."""

    name: str  # as messages give it, like "seasons.zip/1516/E0.csv"
    path: PurePath  # without the suffix of any compression
    found: bool  # among other files, which may be of other kinds
    stream: IO[bytes] | BacktestError  # or why there is none
    head: bytes = b""  # the first bytes, which tell its format
    size: int | None = None  # where it is known before reading
    packed: bool = False

    def read(self, most: int = MOST_BYTES) -> bytes:
        if isinstance(self.stream, BacktestError):
            raise self.stream
        try:
            if (self.size or 0) <= most:
                content = self.stream.read((self.size or most) + 1)
                if len(content) <= most:
                    return content
        except PastLimit:
            raise
        except _DAMAGE as error:
            raise _unreadable(self.name, error) from None
        refusal = PastLimit if self.packed else BacktestError
        raise refusal(f"{self.name} is larger than {most >> 20} MB. Split it up.")

    def blocks(self) -> Iterator[bytes]:
        """Whole lines, many at a time, for a file that may be too large to hold."""
        if isinstance(self.stream, BacktestError):
            raise self.stream
        try:
            while len(block := self.stream.read(_BLOCK)) == _BLOCK:
                if len(rest := self.stream.readline(MOST_BYTES)) == MOST_BYTES:
                    raise BacktestError(f"{self.name} has a line of over {MOST_BYTES >> 20} MB.")
                yield block + rest
            yield block
        except BacktestError:
            raise
        except _DAMAGE as error:
            raise _unreadable(self.name, error) from None


def members(file: File, left_packed: Callable[[PurePath], bool] | None = None) -> Iterator[Member]:
    """The data files in a file. One that is damaged raises its error when it is read.

    Those whose paths are `left_packed` come as they are, to be `unpacked` on another core.
    """
    try:
        size = file.path.stat().st_size
    except OSError:
        size = 0  # opening it will say why
    whole = Member(file.name, file.path, file.found, io.BytesIO(), size=size or None)
    return _Unpacker(file.name, size, left_packed).members(whole, partial(file.path.open, "rb"), 0)


def unpacked(name: str, content: bytes) -> Member:
    """A bz2 file that was left packed, or a plain one, from its bytes."""
    stream: Any = io.BytesIO(content)
    if content.startswith(b"BZh"):
        count = _Unpacker(name, len(content)).count_bytes
        stream = io.BufferedReader(_Counted(bz2.BZ2File(stream), count))
    return Member(name, _NO_PATH, True, stream)


class _Unpacker:
    """Goes through one file's layers, and keeps count of what comes out."""

    def __init__(
        self, name: str, size: int, left_packed: Callable[[PurePath], bool] | None = None
    ) -> None:
        self._name, self._left_packed = name, left_packed
        self._most_bytes = min(MOST_UNPACKED_BYTES, MOST_BYTES + MOST_GROWTH * size)
        self._bytes = self._files = 0

    def members(self, outer: Member, opener: Callable[[], Any], layer: int) -> Iterator[Member]:
        if layer > MOST_LAYERS:
            raise PastLimit(f"{self._name} is packed over {MOST_LAYERS} layers deep. Unpack it.")
        try:
            with ExitStack() as stack:
                stream = stack.enter_context(opener())
                if self._left_packed and self._left_packed(outer.path):
                    yield outer._replace(stream=stream)
                    return
                if layer:
                    stream = io.BufferedReader(_Counted(stream, self.count_bytes))
                head = stream.peek(_HEAD)[:_HEAD]
                yield from self._inside(outer._replace(stream=stream, head=head), stream, layer + 1)
        except PastLimit:
            raise
        except BacktestError as error:
            yield outer._replace(stream=error)
        except _DAMAGE as error:
            yield outer._replace(stream=_unreadable(outer.name, error))

    def _inside(self, outer: Member, stream: IO[bytes], layer: int) -> Iterator[Member]:
        for magic, unpack in _COMPRESSIONS.items():
            if re.match(magic, outer.head):
                path = outer.path.parent / re.sub(r"(?i)\.(gz|bz2|xz)$", "", outer.path.name)
                inner = outer._replace(path=path, size=None, packed=True)
                yield from self.members(inner, partial(unpack, stream), layer)
                return
        if outer.head[257:262] == b"ustar":
            yield from self._in_tar(outer, stream, layer)
        elif outer.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from self._in_zip(outer, stream, layer)
        else:
            yield outer

    def _in_tar(self, outer: Member, stream: IO[bytes], layer: int) -> Iterator[Member]:
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            for entry in archive:
                archive.members.clear()  # type: ignore[attr-defined]  # or it keeps every header
                self._count_files(1)
                self._check_bytes(entry.size)
                if entry.isfile() and (inner := _packed_in(outer, entry.name, entry.size)):
                    yield from self.members(inner, partial(archive.extractfile, entry), layer)

    def _in_zip(self, outer: Member, stream: IO[bytes], layer: int) -> Iterator[Member]:
        stream = stream if stream.seekable() else io.BytesIO(outer.read())
        with zipfile.ZipFile(stream) as archive:
            entries = archive.infolist()
            if not _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
                stream.seek(0)
                yield outer._replace(stream=stream)
                return
            self._count_files(len(entries))
            self._check_bytes(sum(entry.file_size for entry in entries))
            for entry in entries:
                if inner := _packed_in(outer, entry.filename, entry.file_size):
                    yield from self.members(inner, partial(archive.open, entry), layer)

    def _count_files(self, count: int) -> None:
        self._files += count
        if self._files > MOST_FILES:
            raise PastLimit(f"{self._name} holds over {MOST_FILES:,} files. Split it up.")

    def count_bytes(self, count: int) -> None:
        self._check_bytes(count)
        self._bytes += count

    def _check_bytes(self, coming: int) -> None:
        if self._bytes + coming > self._most_bytes:
            raise PastLimit(
                f"{self._name} unpacks to over {self._most_bytes >> 20:,} MB, which is the limit "
                "for an archive of its size. Unpack the files that you need."
            )


class _Counted(io.RawIOBase):
    def __init__(self, stream: io.BufferedIOBase, count: Callable[[int], None]) -> None:
        self._stream, self._count = stream, count

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto(memoryview(buffer)[: 2**20])
        self._count(size)
        return size


def _packed_in(archive: Member, name: str, size: int) -> Member | None:
    """An entry of an archive, unless it is one that a folder's would be passed over for."""
    *folders, last = name.replace("\\", "/").split("/")
    folders = [folder for folder in folders if folder.strip(".")]
    if not is_data_name(last) or any(map(is_hidden, folders)):
        return None
    inner = "/".join([*folders, last])
    label = inner if inner.isprintable() else "".join(c if c.isprintable() else "?" for c in inner)
    path = archive.path.parent.joinpath(archive.path.stem, inner)
    return Member(f"{archive.name}/{label}", path, True, archive.stream, size=size, packed=True)


def _unreadable(name: str, error: Exception) -> BacktestError:
    if isinstance(error, OSError) and error.strerror:
        return BacktestError(f"{name} cannot be read: {error.strerror}.")
    return BacktestError(
        f"{name} is a damaged, locked or incomplete archive or workbook. Save it again."
    )
