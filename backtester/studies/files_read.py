"""The files that a study's tasks read, so that it is not resumed after one of them has changed."""

import hashlib
import os
import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

# A file or folder, and the digest of its content or of its names; None if it could not be read.
Read = tuple[str, str | None]

_NOT_READING = os.O_WRONLY | os.O_TRUNC | os.O_EXCL
_NUMBA_CACHE = (".nbi", ".nbc")
_watchers: list["FilesRead"] = []
_thread = threading.local()


class FilesRead:
    """What Python has opened or listed while watching, as it was at that moment."""

    def __init__(self) -> None:
        self._digests: dict[tuple[str, object], str | None] = {}

    @property
    def reads(self) -> set[Read]:
        return {(path, digest) for (path, _), digest in self._digests.copy().items()}

    @contextmanager
    def watching(self) -> Iterator[None]:
        _install_hook()
        _watchers.append(self)
        try:
            yield
        finally:
            _watchers.remove(self)

    def note(self, path: str) -> None:
        version = None
        with suppress(OSError):
            status = Path(path).stat()
            version = status.st_mtime_ns, status.st_size
        if (path, version) not in self._digests:
            self._digests[path, version] = _digest(Path(path))


def unchanged(reads: Iterable[Read]) -> bool:
    return all(_digest(Path(path)) == digest for path, digest in reads)


def _digest(path: Path) -> str | None:
    with suppress(OSError):
        if path.is_dir():
            return hashlib.sha256(ascii(sorted(path.iterdir())).encode()).hexdigest()
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


@cache
def _install_hook() -> None:
    """Once, since an audit hook cannot be removed."""
    libraries = (sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    folders = (*libraries, Path(__file__).parents[1], "/proc", "/sys", "/dev")
    ignored = tuple(f"{folder}{os.sep}" for folder in folders)

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if not _watchers or getattr(_thread, "busy", False):
            return
        _thread.busy = True  # taking a digest opens the file too
        try:
            for name in _names_read(event, arguments):
                path = str(Path(name).absolute())
                if not path.startswith(ignored) and not path.endswith(_NUMBA_CACHE):
                    for watcher in _watchers.copy():
                        watcher.note(path)
        except (OSError, ValueError):
            pass  # an impossible name, which the call itself is about to refuse
        finally:
            _thread.busy = False

    sys.addaudithook(hook)


def _names_read(event: str, arguments: tuple[Any, ...]) -> list[str]:
    if event not in ("open", "sqlite3.connect", "os.listdir", "os.scandir"):
        return []
    if isinstance(arguments[0], int):  # a descriptor, noted when it was opened
        return []
    name = os.fsdecode(arguments[0] or ".")
    if event == "open":
        if arguments[2] & _NOT_READING:
            return []
        return [source_from_cache(name) if name.endswith(".pyc") else name]
    if event == "sqlite3.connect":
        database = name.removeprefix("file:").partition("?")[0]
        return [database, f"{database}-wal"]
    # A search for a module lists folders whose other files do not matter.
    caller = sys._getframe(2).f_globals.get("__name__", "")
    return [] if "importlib" in caller else [name]
