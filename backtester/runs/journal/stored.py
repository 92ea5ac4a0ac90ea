"""The journal's tables. A change adds versions of bets, and overwrites none."""

from __future__ import annotations

import datetime as dt
import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from backtester.datasets.bets.recorded_bet import DELETED, Leg, RecordedBet
from backtester.recorded.matching import LegResult, Results
from backtester.runs.storage.journal_format import FILE, MIGRATIONS
from backtester.runs.storage.sqlite import transaction

if TYPE_CHECKING:
    from sqlite_utils import Database

LIVE = "live"
# The systems of bets that were imported or added without one.
IMPORTED_SYSTEM, OWN_SYSTEM = "imported", "own"
_encode = json.JSONEncoder(check_circular=False).encode
_FIELDS = RecordedBet._fields[:-1]  # without `parts`, since a dutch is stored as its singles
_COLUMNS = [name for name in _FIELDS[1:] if name != "strategy"]  # but for the legs
_columns_of = itemgetter(*map(RecordedBet._fields.index, _COLUMNS))


class Version(NamedTuple):
    change: int
    bet: RecordedBet


def opened(write: bool) -> AbstractContextManager[Database]:
    return transaction(FILE, MIGRATIONS, write)


def now() -> str:
    return dt.datetime.now(dt.UTC).isoformat(timespec="seconds")


def read_versions(db: Database, change: int | None = None) -> dict[int, list[Version]]:
    """Each bet's versions by its number, oldest first: those that stand, or one change's."""
    columns = (name if name == "strategy" else f"bets.{name}" for name in _FIELDS)
    query = f"""SELECT change, {", ".join(columns)} FROM bets
        JOIN changes ON changes.id = change JOIN accounts ON accounts.id = account
        WHERE {"change = ?" if change else "undone = ?"} ORDER BY bets.id, change"""
    rows = db.execute(query, [change or False]).fetchall()
    every = json.loads(f"[{','.join(row[1] for row in rows)}]")
    versions = defaultdict(list)
    for row, legs in zip(rows, every, strict=True):
        bet = RecordedBet._make((tuple(map(Leg._make, legs)), *row[2:], ()))
        versions[bet.id].append(Version(row[0], bet))
    return versions


def latest_bets(db: Database) -> list[RecordedBet]:
    """Each bet's latest version, in order of number."""
    latest = (versions[-1].bet for versions in read_versions(db).values())
    return [bet for bet in latest if bet.state != DELETED]


def next_number(db: Database) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) + 1 FROM bets").fetchone()[0])


def write_change(
    db: Database,
    what: str,
    bets: Iterable[RecordedBet] = (),
    needs: Collection[int] = (),
    *,
    amount: float | None = None,
    day: str | None = None,
) -> None:
    """Store new bets, new versions of bets, or money paid in or out, as one step to undo.

    `needs` are the changes whose bets an import found, and so did not add.
    """
    undone = [row["id"] for row in db["changes"].rows_where("undone", select="id")]
    row = {"made": now(), "what": what, "amount": amount, "day": day}
    row |= {"needs": _encode(sorted(needs)), "made_without": _encode(undone)}
    change = db.table("changes").insert(row).last_rowid
    db.conn.executemany(
        f"INSERT INTO bets (change, legs, {', '.join(_COLUMNS)}) "
        f"VALUES ({change}, ?{', ?' * len(_COLUMNS)})",
        ((_encode(bet.legs), *_columns_of(bet)) for bet in bets),
    )


def account_number(db: Database, key: dict[str, str], **others: Any) -> int:
    """The id of the account that has the columns in `key`. A new account gets `others` too."""
    for row in db["accounts"].rows_where(" AND ".join(f"{name} = :{name}" for name in key), key):
        return int(row["id"])
    return int(db.table("accounts").insert(key | others).last_rowid or 0)


def own_account(db: Database, system: str) -> int:
    """The account of bets that no strategy picked."""
    key = {"strategy": system, "kind": LIVE, "plan": "", "prices": "", "file": ""}
    return account_number(db, key)


def read_results(db: Database) -> Results:
    return {row[0]: LegResult._make(row[1:]) for row in db.execute("SELECT * FROM results")}


def write_results(db: Database, results: Results) -> None:
    query = f"INSERT OR REPLACE INTO results VALUES (?{', ?' * len(LegResult._fields)})"
    db.conn.executemany(query, ((leg, *results[leg]) for leg in sorted(results)))


def changed_results(known: Results, found: Results) -> Results:
    """Those that are new or corrected. Data that says less never erases what other data said."""
    changed = {}
    for leg, result in found.items():
        if (old := known.get(leg)) is not None and old != result:
            result = LegResult._make(
                o if n is None else n for o, n in zip(old, result, strict=True)
            )
        if old != result:
            changed[leg] = result
    return changed
