"""The format of journal.sqlite, as the migrations that build it."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

FILE = "journal.sqlite"


def _version_1(db: Database) -> None:
    for statement in (
        """CREATE TABLE accounts (
            id INTEGER PRIMARY KEY, strategy TEXT, kind TEXT, plan TEXT, prices TEXT,
            settings TEXT, backtest_data TEXT, backtest_bets INTEGER, backtest_roi REAL,
            backtest_roi_low REAL, backtest_roi_high REAL, backtest_clv REAL,
            UNIQUE (strategy, kind, plan, prices))""",
        """CREATE TABLE picks (
            id INTEGER PRIMARY KEY AUTOINCREMENT, account INTEGER REFERENCES accounts(id),
            recorded TEXT, date TEXT, time TEXT, league TEXT, home TEXT, away TEXT,
            selection TEXT, line REAL, odds REAL, min_odds REAL, stake REAL, probability REAL,
            commission REAL, bookmaker TEXT, early INTEGER, status TEXT, played TEXT,
            home_goals INTEGER, away_goals INTEGER, margin REAL, profit REAL,
            closing_probability REAL)""",
        "CREATE INDEX picks_by_match ON picks (home, away)",
    ):
        db.execute(statement)


def _version_2(db: Database) -> None:
    """Bets of every kind, kept in versions; the results apart from them; and a bank.

    A live pick counts as struck, since those that were not placed were to be deleted.
    """
    for statement in (
        "ALTER TABLE accounts RENAME TO old_accounts",
        """CREATE TABLE accounts (
            id INTEGER PRIMARY KEY, strategy TEXT, kind TEXT, plan TEXT, prices TEXT,
            settings TEXT, backtest_data TEXT, backtest_bets INTEGER, backtest_roi REAL,
            backtest_roi_low REAL, backtest_roi_high REAL, backtest_clv REAL, file TEXT)""",
        "INSERT INTO accounts SELECT *, NULL FROM old_accounts",
        """CREATE TABLE changes (
            id INTEGER PRIMARY KEY, made TEXT, what TEXT, amount REAL,
            undone INTEGER NOT NULL DEFAULT 0)""",
        """CREATE TABLE bets (
            change INTEGER REFERENCES changes(id), id INTEGER,
            account INTEGER REFERENCES accounts(id), state TEXT, recorded TEXT, legs TEXT,
            stake REAL, commission REAL, bookmaker TEXT, probability REAL, worst_odds REAL,
            early INTEGER, advised_odds REAL, ending TEXT, stated_profit REAL, placed TEXT,
            words TEXT, identity TEXT, place TEXT, PRIMARY KEY (id, change)) WITHOUT ROWID""",
        """CREATE TABLE results (
            leg TEXT PRIMARY KEY, share REAL, kickoff TEXT, league TEXT, season TEXT, home TEXT,
            away TEXT, home_goals INTEGER, away_goals INTEGER, margin REAL, market_odds REAL,
            market_probability REAL, closing_probability REAL, exit_odds REAL) WITHOUT ROWID""",
        """INSERT INTO changes (id, made, what)
            SELECT 1, max(recorded), 'Kept the picks of format 1' FROM picks GROUP BY ''""",
        # So that the number of a pick that was deleted never comes to mean another.
        """INSERT INTO bets (change, id, state)
            SELECT 0, seq, 'deleted' FROM sqlite_sequence WHERE name = 'picks'""",
    ):
        db.execute(statement)
    query = """SELECT picks.*, kind FROM picks JOIN accounts ON accounts.id = account
        ORDER BY status = 'settled', closing_probability IS NOT NULL"""
    for pick in list(db.query(query)):
        on = [*(pick[name] for name in ("date", "home", "away", "selection", "line")), "back"]
        split = "1x2" if "-or-" in pick["selection"] else None
        leg = [*on, pick["odds"], pick["time"], pick["league"], split, None, "match"]
        state = "assumed" if pick["kind"] == "live" else "advised"
        db.execute(
            """INSERT INTO bets VALUES (1, :id, :account, :state, :recorded, :legs, :stake,
                :commission, :bookmaker, :probability, :min_odds, :early, :odds, '', NULL, NULL,
                '', NULL, NULL)""",
            pick | {"state": state, "legs": json.dumps([leg])},
        )
        if pick["status"] != "open":
            db.execute(
                """INSERT OR REPLACE INTO results VALUES (:leg, max(-1, min(1, 2 * :margin)),
                    :played, :league, NULL, :home, :away, :home_goals, :away_goals, :margin, NULL,
                    NULL, :closing_probability, NULL)""",
                pick | {"leg": "|".join(map(str, [*on, None, "match"]))},
            )
    db.execute("DROP TABLE picks")
    db.execute("DROP TABLE old_accounts")


MIGRATIONS = [_version_1, _version_2]
