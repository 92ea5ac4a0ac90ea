"""The format of journal.sqlite, as the migrations that build it."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, Any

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


def _version_3(db: Database) -> None:
    """What a row states is kept apart, where it was one key; free bets; and dated transfers."""
    for statement in (
        "ALTER TABLE changes ADD COLUMN day TEXT",
        "ALTER TABLE changes ADD COLUMN needs TEXT NOT NULL DEFAULT '[]'",
        "ALTER TABLE changes ADD COLUMN made_without TEXT NOT NULL DEFAULT '[]'",
        "UPDATE changes SET day = substr(made, 1, 10) WHERE amount IS NOT NULL",
        """UPDATE changes SET made_without = (SELECT json_group_array(id) FROM changes AS earlier
            WHERE earlier.undone AND earlier.id < changes.id) WHERE NOT undone""",
        "ALTER TABLE bets ADD COLUMN slip_odds REAL",
        "ALTER TABLE bets ADD COLUMN free_stake REAL NOT NULL DEFAULT 0",
        "ALTER TABLE bets ADD COLUMN before_commission INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE bets ADD COLUMN row_date TEXT",
        "ALTER TABLE bets ADD COLUMN reference TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE bets ADD COLUMN event TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE bets ADD COLUMN market_words TEXT NOT NULL DEFAULT ''",
        "CREATE INDEX accounts_by_strategy ON accounts (strategy)",
    ):
        db.execute(statement)
    rows = map(_unpacked, list(db.query("SELECT * FROM bets WHERE identity IS NOT NULL")))
    db.conn.executemany(
        """UPDATE bets SET placed = :placed, row_date = :row_date, reference = :reference,
            event = :event, market_words = :market_words, before_commission = :before_commission,
            stated_profit = :stated_profit WHERE id = :id AND change = :change""",
        rows,
    )
    db.execute("ALTER TABLE bets DROP COLUMN identity")


def _unpacked(bet: dict[str, Any]) -> dict[str, Any]:
    """An imported bet of format 2, with the parts of its key."""
    key, _, terms = bet["identity"].rpartition("\n")
    day, home, away, *_, reference, _, _ = key.split("|")
    date, _, _, _, _, side, odds, *_, dated = json.loads(bet["legs"])[0]
    profit, (then_odds, then_stake) = bet["stated_profit"], terms.split("|")
    # Terms that were amended by hand settled it then, so the file's win or loss follows them.
    if bet["state"] == "struck" and profit and odds and then_odds != "None" and not bet["ending"]:
        old, new = float(then_stake), bet["stake"]
        if profit > 0:
            power = -1 if side == "lay" else 1
            old, new = old * (float(then_odds) - 1) ** power, new * (odds - 1) ** power
        amended = (
            abs(odds - float(then_odds)) > 0.005 or abs(bet["stake"] - float(then_stake)) > 0.005
        )
        if amended and any(0.9 * old <= abs(profit) * times <= 1.01 * old for times in (1, 2)):
            profit *= new / old
    return bet | {
        "placed": bet["placed"] and bet["placed"].removesuffix(":00"),
        "row_date": day if not bet["placed"] and (dated == "placed" or day != date) else None,
        "reference": "" if re.fullmatch(r"#?\d{0,6}", reference) else reference,
        "event": f"{home} v {away}" if away else home,
        "market_words": bet["words"].rpartition(": ")[0],
        "before_commission": bet["bookmaker"] == "Betfair" and reference.startswith("1:"),
        "stated_profit": profit,
    }


MIGRATIONS = [_version_1, _version_2, _version_3]
