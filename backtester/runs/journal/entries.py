"""The journal's bets as they are stored. A change adds versions of them, and overwrites none."""

from __future__ import annotations

import datetime as dt
import json
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from backtester.datasets.bets.legs import Leg
from backtester.market.settlement import risk_odds
from backtester.runs.storage.journal_format import FILE, MIGRATIONS
from backtester.runs.storage.sqlite import transaction

if TYPE_CHECKING:
    from sqlite_utils import Database

LIVE = "live"
# An entry's states. An assumed one is a live pick from before picks could be confirmed.
ADVISED, ASSUMED, IMPORTED, STRUCK = "advised", "assumed", "imported", "struck"
DELETED = "deleted"
STATED = "stated"  # the ending of a bet whose profit was given by hand


class Entry(NamedTuple):
    """A row of the table `bets`."""

    id: int
    account: int
    state: str
    recorded: str
    legs: tuple[Leg, ...]
    stake: float  # at risk
    commission: float
    bookmaker: str
    probability: float | None = None
    worst_odds: float | None = None  # at which the pick broke even
    early: int = 0
    advised_odds: float | None = None
    ending: str = ""  # CASHED_OUT, VOID or STATED, where the match does not settle it
    stated_profit: float | None = None  # the file's, or that of its ending
    placed: str | None = None
    words: str = ""  # what an imported bet is on, as its file says it
    identity: str | None = None  # of its row, by which another import knows it
    place: str | None = None

    @property
    def is_lay(self) -> bool:
        return len(self.legs) == 1 and self.legs[0].side == "lay"

    @property
    def odds(self) -> float | None:
        """A multiple's are the product of its legs'."""
        return self.legs[0].odds if len(self.legs) == 1 else float(risk_prices(self.legs).prod())


def risk_prices(legs: Iterable[Leg]) -> Any:
    odds, lay = zip(*((leg.odds, leg.side == "lay") for leg in legs), strict=True)
    return risk_odds(np.array(odds, float), np.array(lay))


_encode = json.JSONEncoder(check_circular=False).encode
_LEGS = Entry._fields.index("legs")


def opened(write: bool) -> AbstractContextManager[Database]:
    return transaction(FILE, MIGRATIONS, write)


def now() -> str:
    return dt.datetime.now(dt.UTC).isoformat(timespec="seconds")


def read_entries(db: Database, deleted: bool = False) -> list[Entry]:
    """Each bet's latest version among the changes that stand, in order of number."""
    query = f"""SELECT {", ".join(f"bets.{name}" for name in Entry._fields)}
        FROM bets JOIN changes ON changes.id = change WHERE NOT undone ORDER BY bets.id, change"""
    rows = list({row[0]: row for row in db.execute(query)}.values())
    every = json.loads(f"[{','.join(row[_LEGS] for row in rows)}]")
    entries = (
        Entry._make((*row[:_LEGS], tuple(map(Leg._make, legs)), *row[_LEGS + 1 :]))
        for row, legs in zip(rows, every, strict=True)
    )
    return [entry for entry in entries if deleted or entry.state != DELETED]


def next_number(db: Database) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) + 1 FROM bets").fetchone()[0])


def write_change(
    db: Database, what: str, entries: Iterable[Entry] = (), amount: float | None = None
) -> int:
    """Store new bets, new versions of bets, or money paid in or out, as one step to undo."""
    query = "INSERT INTO changes (made, what, amount) VALUES (?, ?, ?)"
    change = int(db.execute(query, [now(), what, amount]).lastrowid or 0)
    db.conn.executemany(
        f"INSERT INTO bets (change, {', '.join(Entry._fields)}) "
        f"VALUES ({change}{', ?' * len(Entry._fields)})",
        ((*entry[:_LEGS], _encode(entry.legs), *entry[_LEGS + 1 :]) for entry in entries),
    )
    return change


def account_number(db: Database, key: dict[str, str], **others: Any) -> int:
    """That of the account with these columns, which is made with the others if it is new."""
    for row in db["accounts"].rows_where(" AND ".join(f"{name} = :{name}" for name in key), key):
        return int(row["id"])
    return int(db.table("accounts").insert(key | others).last_rowid or 0)


def own_account(db: Database, system: str) -> int:
    """The account of bets that no strategy picked."""
    key = {"strategy": system, "kind": LIVE, "plan": "", "prices": "", "file": ""}
    return account_number(db, key)
