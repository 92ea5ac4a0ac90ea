"""The tries that are kept in runs.sqlite."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from backtester.datasets.home import home
from backtester.runs.scope import digest
from backtester.runs.storage.runs_format import FILE, MIGRATIONS
from backtester.runs.storage.sqlite import transaction
from backtester.runs.tries import Subject, Tries

if TYPE_CHECKING:
    from sqlite_utils import Database


def write_tries(db: Database, tries: Tries) -> None:
    for subject, keys in tries.items():
        parts = json.dumps(sorted(subject.parts))
        db.execute("INSERT OR IGNORE INTO scopes VALUES (?, ?)", [scope := digest(parts), parts])
        rows = [(scope, subject.strategy, key, number) for key, number in keys.items()]
        db.conn.executemany("INSERT OR REPLACE INTO tries VALUES (?, ?, ?, ?)", rows)


def saved_tries(subject: Subject) -> Tries:
    """The saved tries that bear on a subject."""
    if not (home() / FILE).exists():
        return {}
    query = """SELECT strategy, parts, json_group_object(bets, number) FROM tries
        JOIN scopes ON scope = fingerprint GROUP BY scope, strategy"""
    with transaction(FILE, MIGRATIONS, write=False) as db:
        rows = db.execute(query).fetchall()
    return {
        other: json.loads(keys)
        for strategy, parts, keys in rows
        if subject.answers_for(other := Subject(strategy, frozenset(json.loads(parts))))
    }
