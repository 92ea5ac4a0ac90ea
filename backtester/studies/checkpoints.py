"""The finished tasks of unfinished studies, kept so that a study can resume."""

from __future__ import annotations

import pickle
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from backtester.datasets.home import home
from backtester.errors import BacktestError
from backtester.studies.files_read import Read, unchanged

_KEPT_SECONDS = 30 * 24 * 3600
_LIBRARIES = ("numba", "numpy", "pandas", "scikit-learn", "scipy")


@dataclass(frozen=True)
class Checkpoint:
    database: sqlite3.Connection
    study: str

    def load(self) -> dict[int, Any]:
        """The finished tasks' outcomes; none if a file that any of them read has changed."""
        rows = self.database.execute("SELECT task, outcome FROM tasks WHERE study=?", [self.study])
        saved = {task: pickle.loads(row) for task, row in rows}
        if unchanged({read for _, reads in saved.values() for read in reads}):
            return {task: outcome for task, (outcome, _) in saved.items()}
        self.forget()
        return {}

    def save(self, task: int, outcome: Any, reads: set[Read]) -> None:
        row = (self.study, task, pickle.dumps((outcome, reads)), time.time())
        self._write("REPLACE INTO tasks VALUES (?, ?, ?, ?)", row)

    def forget(self) -> None:
        """Drop this study's tasks, and those of any that was left long ago."""
        stale = time.time() - _KEPT_SECONDS
        self._write("DELETE FROM tasks WHERE study=? OR saved<?", (self.study, stale))

    def _write(self, statement: str, values: tuple[Any, ...]) -> None:
        with suppress(sqlite3.Error):  # a full disk costs the means to resume, not the study
            self.database.execute(statement, values)


@contextmanager
def checkpoint(study: object) -> Iterator[Checkpoint]:
    """The store for a study with exactly these inputs and this code. Success empties it."""
    import joblib

    code = [file.read_bytes() for file in sorted(Path(__file__).parents[1].rglob("*.py"))]
    # The folder decides which file a task's relative path names.
    key = joblib.hash((study, str(Path.cwd()), code, list(map(version, _LIBRARIES))), "sha1")
    with closing(_connect(home() / "unfinished.db")) as database:
        yield (stored := Checkpoint(database, key))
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
