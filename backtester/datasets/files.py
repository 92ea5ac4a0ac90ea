"""From what a user names (files, folders, globs, DataFrames) to the things to read."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from backtester.datasets.home import home
from backtester.datasets.site_names import FIXTURES_FILES
from backtester.errors import BacktestError

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Frame: TypeAlias = "pd.DataFrame | pl.DataFrame | pl.LazyFrame"
Input: TypeAlias = "str | os.PathLike[str] | Frame"
Progress = Callable[[int, int], None]

FRAME = "a DataFrame"  # as messages name one
MOST_BYTES = 256 * 2**20
MOST_FILES = 2_000_000  # Betfair has a file for each market
SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods"),
    *(".json", ".jsonl", ".ndjson", ".parquet", ".sqlite"),
    *(".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz"),
)
WAL = "-wal"  # ends the name of the file that holds an SQLite database's latest changes
MARKET_FILE = re.compile(r"1\.\d{6,12}")  # as Betfair names one, with no suffix once unpacked


def printable(text: str) -> str:
    """Text that can be stored and shown, though it holds a file name that is not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # as messages give it
    found: bool = False  # in a folder or by a glob, where other kinds of file may lie too

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", printable(self.name))


def is_data_name(name: str) -> bool:
    # Excel's lock files start with ~$, and a Mac's attribute files with a dot.
    known = name.lower().removesuffix(WAL).endswith(SUFFIXES) or bool(MARKET_FILE.fullmatch(name))
    return known and not name.startswith((".", "~$"))


def is_hidden(folder: str) -> bool:
    return folder.startswith((".", "__"))


def is_polars(given: object) -> bool:
    return type(given).__module__.startswith("polars.") and hasattr(given, "lazy")


def _is_frame(given: object) -> bool:
    return is_polars(given) or (hasattr(given, "iloc") and hasattr(given, "columns"))


def fetched_folder() -> Path:
    return home() / "data"


def fetched_fixtures() -> list[Path]:
    """The files of coming matches that `backtest fetch --fixtures` saved."""
    return [path for name in FIXTURES_FILES if (path := fetched_folder() / name).is_file()]


def fetched_seasons() -> list[File]:
    folder = fetched_folder()
    return [
        File(path, path.relative_to(folder).as_posix(), found=True)
        for path in _files_under(folder)
        if path.name not in FIXTURES_FILES
    ]


def as_list(given: Input | Iterable[Input] | None) -> list[Input]:
    if given is None:
        return []
    if isinstance(given, str | os.PathLike) or is_polars(given) or hasattr(given, "columns"):
        return [given]  # type: ignore[list-item]
    if not isinstance(given, Iterable) or isinstance(given, bytes | dict):
        raise _not_data(given)
    return list(given)


def expand(sources: Iterable[Input]) -> list[File | Frame]:
    """Each file once, in order of name, and then the DataFrames."""
    files: dict[str, File] = {}
    frames = []
    for source in sources:
        if isinstance(source, str | os.PathLike):
            for file in _files_named(os.fspath(source)):
                place = os.path.abspath(file.path)  # noqa: PTH100 - far quicker than resolve()
                if place not in files or not file.found:
                    files[place] = file
        elif _is_frame(source):
            frames.append(source)
        else:
            raise _not_data(source)
    return [*(files[place] for place in sorted(files)), *frames]


def _not_data(given: object) -> BacktestError:
    return BacktestError(
        f"Data is a file, a folder, a glob or a DataFrame, not a {type(given).__name__}."
    )


def _files_named(name: str) -> list[File]:
    if "://" in name:
        raise BacktestError(f'{name} is an address. Save the file first, or use "backtest fetch".')
    path = os.path.expanduser(name)  # noqa: PTH111 - leaves an unknown ~user as it is
    exists = os.path.exists(path)  # noqa: PTH110 - is False for a name that no file can have
    if exists and not Path(path).is_dir():
        return _with_log(File(Path(path), name))
    hits = [path] if exists else glob.glob(path, recursive=True)  # noqa: PTH207
    if not hits:
        raise BacktestError(f'There is no file or folder "{name}".')
    paths = [p for hit in map(Path, hits) for p in (_files_under(hit) if hit.is_dir() else [hit])]
    if not paths:
        raise BacktestError(f"{name} holds no data files ({', '.join(SUFFIXES)}).")
    return [file for path in paths for file in _with_log(File(path, str(path), found=True))]


def _with_log(file: File) -> list[File]:
    """SQLite keeps the log beside the database itself, not beside a link to it."""
    log = f"{os.path.realpath(file.path) if file.path.is_symlink() else file.path}{WAL}"
    exists = os.path.isfile(log)  # noqa: PTH113 - is False for a name that is too long
    return [file, File(Path(log), file.name + WAL, file.found)] if exists else [file]


def _files_under(top: Path) -> list[Path]:
    paths: list[Path] = []
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if not is_hidden(name)]
        paths += [Path(folder, name) for name in names if is_data_name(name)]
        if len(paths) > MOST_FILES:
            raise BacktestError(f"{top} holds over {MOST_FILES:,} files. Name a smaller folder.")
    return sorted(path for path in paths if path.is_file())
