"""The tries that are kept in runs.sqlite."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import lru_cache
from sqlite3 import Connection

import numpy as np

from backtester.datasets.home import home
from backtester.market.arrays import Ints
from backtester.runs.scope import digest
from backtester.runs.storage.runs_format import FILE, MIGRATIONS
from backtester.runs.storage.sqlite import StoreError, sql_transaction
from backtester.runs.tries import Subject, Tries, Try, TryKind, noted

_HEADER = 100  # bytes


def write_tries(db: Connection, subjects: Sequence[Subject]) -> None:
    """Write the tries of this process that bear on any of these subjects."""
    tries = noted().bearing_on(subjects)
    for subject, keys in tries.by_subject.items():
        parts = json.dumps(sorted(subject.parts))
        db.execute("INSERT OR IGNORE INTO scopes VALUES (?, ?)", [scope := digest(parts), parts])
        rows = [(scope, subject.strategy, subject.kind, key, *each) for key, each in keys.items()]
        db.executemany("INSERT OR IGNORE INTO tries VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    for search, rules in tries.listed.items():
        listed = [(search, place, bets.tobytes()) for place, bets in enumerate(rules)]
        db.executemany("INSERT OR IGNORE INTO listed_rules VALUES (?, ?, ?)", listed)


def save_tries(subjects: Sequence[Subject]) -> None:
    with sql_transaction(FILE, MIGRATIONS, write=True) as db:
        write_tries(db, subjects)


def read_tries(db: Connection) -> Tries:
    query = """SELECT strategy, parts, kind,
        json_group_object(bets, json_array(number, time, series))
        FROM tries JOIN scopes ON scope = fingerprint GROUP BY scope, strategy, kind"""
    by_subject = {
        Subject(strategy, frozenset(json.loads(parts)), TryKind(kind)): {
            key: Try(*each) for key, each in json.loads(keys).items()
        }
        for strategy, parts, kind, keys in db.execute(query).fetchall()
    }
    listed: dict[str, list[Ints]] = {}
    for search, bets in db.execute("SELECT search, bets FROM listed_rules").fetchall():
        listed.setdefault(search, []).append(np.frombuffer(bets, "<u4"))
    return Tries(by_subject, dict(listed))


def saved_tries() -> Tries:
    """They are read again only when the file has changed."""
    try:
        with (path := home() / FILE).open("rb") as file:
            header = file.read(_HEADER)  # which counts the file's changes
    except (FileNotFoundError, NotADirectoryError):
        return Tries()
    except OSError as error:
        raise StoreError(f"Could not read {path}: {error.strerror}.") from error
    return _tries_as_of(path, path.stat().st_mtime_ns, header)


@lru_cache(1)
def _tries_as_of(*_: object) -> Tries:
    with sql_transaction(FILE, MIGRATIONS, write=False) as db:
        return read_tries(db)
