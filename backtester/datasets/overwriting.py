"""Writing where a user says, and replacing only what this program wrote and nobody has changed.

The proof is a digest of the content. A page or chart carries its own, in a closing comment, so it
holds in a clone or on another machine. CSV and JSON have no comments, so theirs is kept in `home`.
"""

import hashlib
import os
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal

from backtester.datasets.home import home, replacing
from backtester.errors import BacktestError

# A file is replaced only by one of its own kind: an export never takes a saved strategy's place.
Kind = Literal["page", "export", "features", "strategy"]
_SEAL = b"<!-- Written by backtest, which replaces it only while it is unchanged: "
_DIGESTS = "written.txt"


def absolute(path: str | Path) -> Path:
    """The place that a path names now, wherever a strategy moves to later."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 - takes an unknown ~user


def check_writable(path: Path, kind: Kind, force: bool = False, new_folder: bool = False) -> None:
    """Refuse a path that cannot be written, or whose file would be a loss."""
    try:
        folder = next(p for p in path.parents if p.exists()) if path.name else path
        if folder != path.parent and not new_folder:
            raise BacktestError(f"Cannot write {path}: there is no folder {path.parent}.")
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise BacktestError(
                f"Cannot write {path}: {folder} is not a folder that can be written."
            )
        if path.exists() and not path.is_file():
            raise BacktestError(f"Cannot write {path}: it is not a file. Name one.")
        if path.exists() and not force and not _is_ours(path, kind):
            raise BacktestError(
                f"{path} was not written by backtest as this kind of file, or has been changed "
                "since. Name another, or replace it with --force (in Python, force=True)."
            )
    except OSError as error:
        raise BacktestError(f"Cannot write {path}: {error.strerror}.") from error


def write_files(
    files: Mapping[Path, bytes], kind: Kind, force: bool = False, new_folder: bool = False
) -> None:
    """Write all of these or none. If it is none, the error says where they were put instead."""
    contents = {absolute(path): _with_proof(content, kind) for path, content in files.items()}
    try:
        for path in contents:
            check_writable(path, kind, force, new_folder)
        _write(contents)
    except BacktestError as error:
        raise BacktestError(f"{error}{_put_aside(contents)}") from error


def _write(contents: Mapping[Path, bytes]) -> None:
    try:
        with ExitStack() as drafts:  # none takes its place until all are on the disk
            for path, content in contents.items():
                stream = drafts.enter_context(replacing(path))
                stream.write(content)
                stream.flush()
    except OSError as error:
        raise BacktestError(f"Cannot write {path}: {error.strerror}.") from error


def _put_aside(contents: Mapping[Path, bytes]) -> str:
    """Keep what may have taken hours to make, and say where."""
    with suppress(OSError, BacktestError):
        (unsaved := home() / "unsaved").mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="", dir=unsaved))
        _write({folder / path.name: content for path, content in contents.items()})
        return f" What was to be written is in {folder}."
    return ""


def _digest(content: bytes, kind: Kind) -> bytes:
    return f"{kind} {hashlib.sha256(content).hexdigest()}".encode()


def _sealed(page: bytes) -> bytes:
    return page + _SEAL + _digest(page, "page") + b" -->\n"


def _with_proof(content: bytes, kind: Kind) -> bytes:
    if kind == "page":
        return _sealed(content.replace(b"\r\n", b"\n").rstrip() + b"\n\n")
    with suppress(OSError):  # at worst, replacing the file will take --force
        home().mkdir(parents=True, exist_ok=True)
        with (home() / _DIGESTS).open("ab") as digests:
            digests.write(_digest(content, kind) + b"\n")
    return content


def _is_ours(path: Path, kind: Kind) -> bool:
    if not os.access(path, os.W_OK):  # its owner has protected it
        return False
    if not (content := path.read_bytes()):
        return True
    if kind == "page":
        page = content.replace(b"\r\n", b"\n")  # as Git checks it out on Windows
        return page == _sealed(page.rpartition(_SEAL)[0])
    digests = home() / _DIGESTS
    return digests.is_file() and _digest(content, kind) in digests.read_bytes()
