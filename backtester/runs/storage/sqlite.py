"""Versioned SQLite files under BACKTESTER_HOME, which change only in whole transactions."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from backtester.datasets.home import home
from backtester.errors import BacktestError

if TYPE_CHECKING:
    from sqlite_utils import Database

# The migration at place n takes a file from version n to version n + 1. Never edit one: add one.
Migration = Callable[[sqlite3.Connection], None]
_PATIENCE = 60  # seconds to wait for another process's transaction


class StoreError(BacktestError):
    """A store could not be read or written. It is as it was before."""


@contextmanager
def transaction(name: str, migrations: Sequence[Migration], write: bool) -> Iterator[Database]:
    """The store with that file name, at the current version. Reading never creates a store."""
    from sqlite_utils import Database

    with sql_transaction(name, migrations, write) as connection:
        yield Database(connection, execute_plugins=False)


@contextmanager
def sql_transaction(
    name: str, migrations: Sequence[Migration], write: bool
) -> Iterator[sqlite3.Connection]:
    """The bare connection under `transaction`, for the few statements that every backtest runs.

    sqlite-utils imports pandas, which takes longer than most backtests.
    """
    path = home() / name
    try:
        if write:
            path.parent.mkdir(parents=True, exist_ok=True)
        place = path if write or path.exists() else ":memory:"
        with ExitStack() as closed_after:
            db = closed_after.enter_context(closing(sqlite3.connect(place, timeout=_PATIENCE)))
            # A writer takes the lock first, so that two never start from the same version.
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > len(migrations):
                raise StoreError(
                    f"{path} was written by a newer version (format {version}; this one reads up "
                    f"to {len(migrations)}), and is left untouched. Upgrade football-backtester."
                )
            if not write and version < len(migrations):
                # Reading changes nothing, and needs no right to: a copy is migrated instead.
                copy = closed_after.enter_context(closing(sqlite3.connect(":memory:")))
                db.backup(copy)
                db = copy
            for number, migrate in enumerate(migrations[version:], start=version + 1):
                migrate(db)
                db.execute(f"PRAGMA user_version = {number}")
            yield db
            if write:
                db.commit()
    except (sqlite3.Error, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        fix = " Move it aside to start a new one." if type(error) is sqlite3.DatabaseError else ""
        raise StoreError(
            f"Could not {'write' if write else 'read'} {path}: {cause}.{fix}"
        ) from error
