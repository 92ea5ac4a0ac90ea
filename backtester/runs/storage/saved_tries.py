"""The tries that are kept in runs.sqlite."""

from __future__ import annotations

import json
from sqlite3 import Connection

from backtester.datasets.home import home
from backtester.runs.scope import digest
from backtester.runs.storage.runs_format import FILE, MIGRATIONS
from backtester.runs.storage.sqlite import sql_transaction
from backtester.runs.tries import Subject, Tries


def write_tries(db: Connection, tries: Tries) -> None:
    for subject, keys in tries.items():
        parts = json.dumps(sorted(subject.parts))
        db.execute("INSERT OR IGNORE INTO scopes VALUES (?, ?)", [scope := digest(parts), parts])
        rows = [(scope, subject.strategy, key, number) for key, number in keys.items()]
        db.executemany("INSERT OR REPLACE INTO tries VALUES (?, ?, ?, ?)", rows)


def read_tries(db: Connection) -> Tries:
    query = """SELECT strategy, parts, json_group_object(bets, number) FROM tries
        JOIN scopes ON scope = fingerprint GROUP BY scope, strategy"""
    return {
        Subject(strategy, frozenset(json.loads(parts))): json.loads(keys)
        for strategy, parts, keys in db.execute(query).fetchall()
    }


def saved_tries(subject: Subject) -> Tries:
    """The saved tries that bear on a subject."""
    if not (home() / FILE).exists():
        return {}
    with sql_transaction(FILE, MIGRATIONS, write=False) as db:
        return subject.bearing(read_tries(db))
