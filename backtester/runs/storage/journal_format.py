"""The format of journal.sqlite, as the migrations that build it."""

from __future__ import annotations

import json
import re
from sqlite3 import Connection, Row
from typing import Any

FILE = "journal.sqlite"


def _rows(db: Connection, query: str) -> list[dict[str, Any]]:
    cursor = db.cursor()
    cursor.row_factory = Row
    return list(map(dict, cursor.execute(query)))


def _version_1(db: Connection) -> None:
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


def _version_2(db: Connection) -> None:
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
    for pick in _rows(db, query):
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


def _version_3(db: Connection) -> None:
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
        "ALTER TABLE bets ADD COLUMN implied INTEGER",
        "ALTER TABLE bets ADD COLUMN has_stake INTEGER NOT NULL DEFAULT 1",
        "ALTER TABLE bets ADD COLUMN row_date TEXT",
        "ALTER TABLE bets ADD COLUMN reference TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE bets ADD COLUMN event TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE bets ADD COLUMN market_words TEXT NOT NULL DEFAULT ''",
        "CREATE INDEX accounts_by_strategy ON accounts (strategy)",
    ):
        db.execute(statement)
    shares = dict(db.execute("SELECT leg, share FROM results").fetchall())
    query = "SELECT * FROM bets WHERE identity IS NOT NULL"
    rows = [bet | _from_key(bet) | _from_profit(bet, shares) for bet in _rows(db, query)]
    db.executemany(
        """UPDATE bets SET placed = :placed, row_date = :row_date, reference = :reference,
            event = :event, market_words = :market_words, before_commission = :before_commission,
            stated_profit = :stated_profit WHERE id = :id AND change = :change""",
        rows,
    )
    db.execute("ALTER TABLE bets DROP COLUMN identity")


def _from_key(bet: dict[str, Any]) -> dict[str, Any]:
    """What an imported bet's key of format 2 says: day|home|away|words|side|id|and more."""
    day, home, away, rest = bet["identity"].split("|", 3)
    reference = re.split(r"\|(?:back|lay)\|", rest)[-1].partition("|")[0]
    date, *_, dated = json.loads(bet["legs"])[0]
    placed = bet["placed"] and bet["placed"].removesuffix(":00")
    return {
        "placed": placed,
        "row_date": day if not placed and (dated == "placed" or day != date) else None,
        "reference": "" if re.fullmatch(r"#?\d{0,6}", reference) else reference,
        "event": f"{home} v {away}" if away else home,
        "market_words": bet["words"].rpartition(": ")[0],
    }


def _from_profit(bet: dict[str, Any], shares: dict[str, float | None]) -> dict[str, Any]:
    """A file's profit was only a check in format 2. Now that it counts, it must mean the same."""
    date, home, away, selection, line, side, odds, *_, dated = json.loads(bet["legs"])[0]
    profit, then = bet["stated_profit"], bet["identity"].rpartition("\n")[2].split("|")
    gross = bet["bookmaker"] == "Betfair" and bool(re.search(r"\|(back|lay)\|1:", bet["identity"]))
    share = shares.get("|".join(map(str, (date, home, away, selection, line, side, None, dated))))
    if bet["ending"] or not odds or then[0] == "None":
        return {"before_commission": gross}
    if profit == 0 and share:  # a sheet's formula for a bet that was still open
        return {"before_commission": gross, "stated_profit": None}

    def at_stake(price: float, stake: float) -> float:
        """What a bet on those terms wins or loses, as this one did."""
        return stake if profit < 0 else stake * (price - 1) ** (-1 if side == "lay" else 1)

    if profit:
        old, new = at_stake(*map(float, then)), at_stake(odds, bet["stake"])
        # A win that followed from "won" was kept less commission, which is netted by market.
        net = old * (1 - bet["commission"])
        if share and profit > 0 and any(abs(profit * n - net) < 1e-9 for n in (1, 2)):
            profit, gross = profit * old / net, gross or net < old
        # A price or a stake that was amended by hand moves a plain win or loss with it.
        amended = bet["state"] == "struck" and abs(new - old) > 0.01
        if amended and any(0.9 * old <= abs(profit) * n <= 1.01 * old for n in (1, 2)):
            profit *= new / old
    return {"before_commission": gross, "stated_profit": profit}


MIGRATIONS = [_version_1, _version_2, _version_3]
