"""The finished tasks of unfinished studies, kept so that a study can resume.

They are stored as plain data, never pickled, so that nothing in the file can run as code.
"""

from __future__ import annotations

import io
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_type_hints

import msgspec
import numpy as np

from backtester.datasets.home import home
from backtester.errors import BacktestError

_KEPT_SECONDS = 30 * 24 * 3600
_LIBRARIES = ("numba", "numpy", "pandas", "scikit-learn", "scipy")


def _encode_numpy(value: np.ndarray[Any, Any] | np.generic) -> object:
    if isinstance(value, np.generic):
        return value.item()
    np.save(stream := io.BytesIO(), value, allow_pickle=False)
    return stream.getvalue()


def _decode_array(_: type, content: bytes) -> object:
    return np.load(io.BytesIO(content), allow_pickle=False)


@dataclass(frozen=True)
class Checkpoint:
    database: sqlite3.Connection
    study: str
    outcome_type: Any

    def load(self) -> dict[int, Any]:
        """The finished tasks' outcomes. A task whose row is damaged is done again."""
        decoder = msgspec.msgpack.Decoder(self.outcome_type, dec_hook=_decode_array)
        rows = self.database.execute("SELECT task, outcome FROM tasks WHERE study=?", [self.study])
        outcomes = {}
        for task, content in rows:
            with suppress(msgspec.DecodeError, TypeError, EOFError):
                outcomes[task] = decoder.decode(content)
        return outcomes

    def save(self, task: int, outcome: Any) -> None:
        content = msgspec.msgpack.encode(outcome, enc_hook=_encode_numpy)
        self._write(
            "REPLACE INTO tasks VALUES (?, ?, ?, ?)", (self.study, task, content, time.time())
        )

    def forget(self) -> None:
        """Drop this study's tasks, and those of any that was left long ago."""
        stale = time.time() - _KEPT_SECONDS
        self._write("DELETE FROM tasks WHERE study=? OR saved<?", (self.study, stale))

    def _write(self, statement: str, values: tuple[Any, ...]) -> None:
        with suppress(sqlite3.Error):  # a full disk costs the means to resume, not the study
            self.database.execute(statement, values)


@contextmanager
def checkpoint(function: Callable[..., Any], inputs: object) -> Iterator[Checkpoint]:
    """The store for a study with exactly these inputs and this code. Success empties it."""
    import joblib

    code = [file.read_bytes() for file in sorted(Path(__file__).parents[1].rglob("*.py"))]
    # The folder decides which file a task's relative path names.
    study = function.__module__, function.__qualname__, inputs
    key = joblib.hash((study, str(Path.cwd()), code, list(map(version, _LIBRARIES))), "sha1")
    with closing(_connect(home() / "unfinished.db")) as database:
        yield (stored := Checkpoint(database, key, get_type_hints(function).get("return", Any)))
        stored.forget()


def _connect(path: Path) -> sqlite3.Connection:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(path, timeout=60, isolation_level=None)
        database.executescript(
            "PRAGMA auto_vacuum=FULL; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS tasks "
            "(study, task, outcome, saved, PRIMARY KEY (study, task))"
        )
    except (OSError, sqlite3.Error) as error:
        raise BacktestError(
            f"{path}: finished runs cannot be kept there ({error}). "
            "Free some space, delete that file, or set BACKTESTER_HOME to a folder that you can "
            "write in."
        ) from error
    return database
