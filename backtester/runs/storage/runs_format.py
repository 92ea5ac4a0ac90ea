"""The format of runs.sqlite, as the migrations that build it."""

import json
import re
from sqlite3 import Connection

import numpy as np

from backtester.runs.scope import digest

FILE = "runs.sqlite"


def _version_1(db: Connection) -> None:
    for statement in (
        # AUTOINCREMENT, so that the number of a deleted run never comes to mean another.
        """CREATE TABLE runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT, saved TEXT, version TEXT, name TEXT, stake TEXT,
            settings TEXT, data TEXT, scope TEXT, source TEXT, start_bank REAL, compounds INTEGER,
            bust TEXT, accuracy REAL, market_accuracy REAL, counts TEXT, notes TEXT,
            bets INTEGER, roi REAL, profit REAL, p_value REAL, searched INTEGER)""",
        """CREATE TABLE columns (
            run INTEGER REFERENCES runs(id), part TEXT, place INTEGER, name TEXT, dtype TEXT,
            length INTEGER, names TEXT, data BLOB, PRIMARY KEY (run, part, place))""",
        "CREATE TABLE scopes (fingerprint TEXT PRIMARY KEY, parts TEXT)",
        "CREATE TABLE tries (scope TEXT, bets TEXT, PRIMARY KEY (scope, bets)) WITHOUT ROWID",
    ):
        db.execute(statement)


def _version_2(db: Connection) -> None:
    """Add runs.suspect, tries.strategy and tries.number."""
    for statement in (
        "ALTER TABLE runs ADD COLUMN suspect TEXT",
        "ALTER TABLE tries RENAME TO old_tries",
        """CREATE TABLE tries (scope TEXT, strategy TEXT, bets TEXT, number INTEGER,
            PRIMARY KEY (scope, strategy, bets)) WITHOUT ROWID""",
        "INSERT INTO tries SELECT scope, '', bets, 1 FROM old_tries",
        "DROP TABLE old_tries",
    ):
        db.execute(statement)
    # The strategy of an old try is known if its run is still there, with the same digest of bets.
    query = """SELECT name, data, dtype, length FROM columns
        WHERE run = ? AND part = 'bets' AND name IN ('date', 'selection', 'odds', 'stake')"""
    names = {}
    for run, name in db.execute("SELECT id, name FROM runs WHERE bets > 0").fetchall():
        bets = {
            column: np.resize(np.frombuffer(data, dtype), length)
            for column, data, dtype, length in db.execute(query, [run])
        }
        stakes = (bets["stake"] / bets["stake"][0]).astype(np.float32)
        names[digest(bets["date"], bets["selection"], bets["odds"], stakes)] = re.split(
            "[:,]", name
        )[0]
    named = [(name, key) for key, name in names.items()]
    db.executemany("UPDATE tries SET strategy = ? WHERE bets = ?", named)


def _version_3(db: Connection) -> None:
    """Add the bets' side and exit_odds, and replace margin with share."""
    query = """SELECT run, place, dtype, length, data FROM columns
        WHERE part = 'bets' AND name = 'margin'"""
    for run, place, dtype, length, data in db.execute(query).fetchall():
        share = np.clip(2 * np.frombuffer(data, dtype), -1, 1).astype("<f8")
        db.execute(
            "DELETE FROM columns WHERE run = ? AND part = 'bets' AND place = ?", [run, place]
        )
        db.executemany(
            "INSERT INTO columns VALUES (?, 'bets', ?, ?, ?, ?, ?, ?)",
            [
                (run, place, "share", "<f8", length, None, share.tobytes()),
                (run, 100, "side", "|i1", length, '["back", "lay"]', bytes(1)),
                (run, 101, "exit_odds", "<f8", length, None, np.array(np.nan, "<f8").tobytes()),
            ],
        )


def _version_4(db: Connection) -> None:
    """Add the column `stated`, and drop the made-up exit_odds that stood for a stated profit."""
    parts = "SELECT DISTINCT run, part, length FROM columns WHERE part != 'forecasts'"
    query = """SELECT name, dtype, names, data FROM columns WHERE run = ? AND part = ?
        AND name IN ('exit_odds', 'bookmaker', 'market_probability')"""
    for run, part, length in db.execute(parts).fetchall():
        rows = {
            name: {"dtype": dtype, "names": names, "data": data}
            for name, dtype, names, data in db.execute(query, [run, part])
        }
        stated, bookmakers = np.zeros(1, bool), json.loads(rows["bookmaker"]["names"] or "[]")
        if "stated" in bookmakers:
            exits, bookmaker, chance = (
                np.resize(np.frombuffer(rows[name]["data"], rows[name]["dtype"]), length)
                for name in ("exit_odds", "bookmaker", "market_probability")
            )
            stated = ~np.isnan(exits) & np.isnan(chance) & (bookmaker == bookmakers.index("stated"))
            db.execute(
                "UPDATE columns SET data = ? WHERE run = ? AND part = ? AND name = 'exit_odds'",
                [np.where(stated, np.nan, exits).astype("<f8").tobytes(), run, part],
            )
        db.execute(
            "INSERT INTO columns VALUES (?, ?, 102, 'stated', '|b1', ?, NULL, ?)",
            [run, part, length, stated.tobytes()],
        )


def _version_5(db: Connection) -> None:
    """Add validations, the outlook, the kinds of tries, and the bets of the rules of a search."""
    for statement in (
        "ALTER TABLE runs ADD COLUMN digest TEXT",
        "ALTER TABLE runs ADD COLUMN outlook REAL",
        "ALTER TABLE runs ADD COLUMN open_seasons TEXT",
        "ALTER TABLE runs ADD COLUMN disputable INTEGER DEFAULT 1",
        "ALTER TABLE runs ADD COLUMN is_rule INTEGER DEFAULT 0",
        """CREATE TABLE listed_rules (search TEXT, place INTEGER, bets BLOB,
            PRIMARY KEY (search, place))""",
        "ALTER TABLE tries RENAME TO old_tries",
        """CREATE TABLE tries (scope TEXT, strategy TEXT, kind TEXT, bets TEXT, number INTEGER,
            time INTEGER, series TEXT, PRIMARY KEY (scope, strategy, kind, bets)) WITHOUT ROWID""",
        """INSERT INTO tries SELECT scope, strategy, 'run', bets, number, 0, '' FROM old_tries
            WHERE strategy NOT GLOB 'discover *'""",
        """INSERT OR IGNORE INTO tries SELECT scope, 'discover', 'search', bets, number, 0,
            substr(strategy, 10) FROM old_tries WHERE strategy GLOB 'discover *'""",
        "DROP TABLE old_tries",
        """UPDATE runs SET scope = json_set(scope, '$.simulated', json('true'))
            WHERE json_extract(scope, '$.origin') GLOB 'simulated data (*'""",
    ):
        db.execute(statement)
    rules = [
        [run]
        for run, name, source in db.execute("SELECT id, name, source FROM runs").fetchall()
        if name.startswith("discover,") or re.match(r"(?i)([^:\n]+: )?(back|lay) ", source or "")
    ]
    db.executemany("UPDATE runs SET is_rule = 1 WHERE id = ?", rules)


def _version_6(db: Connection) -> None:
    """Add the tables of bets that several runs take their rows from, and compressed columns."""
    for statement in (
        "ALTER TABLE runs ADD COLUMN shared TEXT",
        "ALTER TABLE columns ADD COLUMN compressed INTEGER DEFAULT 0",
        """CREATE TABLE shared_columns (shared TEXT, place INTEGER, name TEXT, dtype TEXT,
            length INTEGER, names TEXT, data BLOB, compressed INTEGER,
            PRIMARY KEY (shared, place))""",
    ):
        db.execute(statement)


MIGRATIONS = [_version_1, _version_2, _version_3, _version_4, _version_5, _version_6]
