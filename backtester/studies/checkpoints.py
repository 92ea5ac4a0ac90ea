"""The finished tasks of unfinished studies, kept so that a study can resume."""

from __future__ import annotations

import pickle
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from backtester.datasets.home import home
from backtester.errors import BacktestError

_KEPT_SECONDS = 30 * 24 * 3600
_LIBRARIES = ("numba", "numpy", "pandas", "scikit-learn", "scipy")


@dataclass(frozen=True)
class Checkpoint:
    database: sqlite3.Connection
    study: str

    def load(self) -> dict[int, Any]:
        rows = self.database.execute("SELECT task, outcome FROM tasks WHERE study=?", [self.study])
        return {task: pickle.loads(outcome) for task, outcome in rows}

    def save(self, task: int, outcome: Any) -> None:
        row = (self.study, task, pickle.dumps(outcome), time.time())
        self.database.execute("REPLACE INTO tasks VALUES (?, ?, ?, ?)", row)


@contextmanager
def checkpoint(study: object) -> Iterator[Checkpoint]:
    """The store for a study with exactly these inputs and this code. Success empties it."""
    import joblib

    code = [file.read_bytes() for file in sorted(Path(__file__).parents[1].rglob("*.py"))]
    key = joblib.hash((study, code, list(map(version, _LIBRARIES))), "sha1")
    with closing(_connect(home() / "unfinished.db")) as database:
        yield Checkpoint(database, key)
        database.execute(
            "DELETE FROM tasks WHERE study=? OR saved<?", (key, time.time() - _KEPT_SECONDS)
        )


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
            "Delete that file, or set BACKTESTER_HOME to a folder that you can write in."
        ) from error
    return database
