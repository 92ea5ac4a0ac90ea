"""The tables of saved runs, column by column: a row for each bet would take longer than a replay.

Rules that are saved together keep their candidates once, and each only its own rows and money.
"""

from __future__ import annotations

import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from sqlite3 import Connection
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from backtester.analysis.ledger import Ledger
from backtester.analysis.records import ANSWER_NAMES, SELECTION_NAMES
from backtester.errors import BacktestError
from backtester.market.rows import Rows, Shared, compact
from backtester.market.table import SavedColumn, Table
from backtester.runs.scope import digest

_FIELDS = "name, dtype, length, names, data, compressed"
_STEPS = "steps"  # from each of a run's rows in the shared table to the next
# Selections are numbered anew as markets are added, so those of a saved run are read by name.
_RENUMBERED = {"selection": SELECTION_NAMES} | dict.fromkeys(
    ("pick", "answer_1", "answer_2", "answer_3"), ANSWER_NAMES
)
_in_use: WeakValueDictionary[str, Shared] = WeakValueDictionary()


def _stored(table: Table, compress: bool) -> Iterator[tuple[Any, ...]]:
    for place, column in enumerate(table.save(shorten=True)):
        names = None if column.names is None else json.dumps(column.names)
        data = zlib.compress(column.data, 1) if compress else column.data
        yield place, column.name, column.dtype, len(table), names, data, compress


def write_shared(db: Connection, ledgers: Sequence[Ledger]) -> dict[Shared, str]:
    """Write each table that these take more rows from than it has, and give its key."""
    taken: Counter[Shared] = Counter()
    for ledger in ledgers:
        if isinstance(ledger.columns, Rows):
            taken[ledger.columns.shared] += len(ledger)
    keys = {}
    for shared in (each for each, rows in taken.items() if rows > len(each.table)):
        table = shared.table
        key = keys[shared] = digest(
            json.dumps([*table.columns, table.names]), *table.columns.values()
        )
        if not db.execute("SELECT 1 FROM shared_columns WHERE shared = ?", [key]).fetchone():
            rows = ((key, *column) for column in _stored(table, compress=True))
            db.executemany("INSERT INTO shared_columns VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
    return keys


def write_tables(
    db: Connection, run: int, ledger: Ledger, forecasts: Table, keys: dict[Shared, str]
) -> None:
    """`keys` are those of the shared tables that have been written."""
    bets: Table = ledger
    if isinstance(rows := ledger.columns, Rows) and rows.shared in keys:
        db.execute("UPDATE runs SET shared = ? WHERE id = ?", [keys[rows.shared], run])
        steps = np.diff(rows.rows, prepend=0).astype(np.int32)
        bets = Table({_STEPS: steps, **{name: rows[name] for name in rows.own}})
    parts = {"bets": bets, "legs": ledger.leg_table, "forecasts": forecasts}
    write_parts(db, run, parts, compress=bets is not ledger)


def write_parts(
    db: Connection, run: int, parts: Mapping[str, Table | None], compress: bool = True
) -> None:
    for part, table in parts.items():
        if table is not None:
            columns = ((run, part, *each) for each in _stored(table, compress))
            db.executemany("INSERT INTO columns VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", columns)


def _loaded(rows: Iterable[Sequence[Any]], run: int) -> Table:
    table = Table.load(
        SavedColumn(
            name,
            dtype,
            [length],
            json.loads(names) if names else None,
            memoryview(bytearray(zlib.decompress(data) if compressed else data)),
        )
        for name, dtype, length, names, data, compressed in rows
    )
    for column in table.names.keys() & _RENUMBERED:
        now = _RENUMBERED[column]
        codes = np.array([now.index(n) if n in now else -1 for n in table.names[column]], np.int16)
        renumbered = codes[table[column]]
        if (renumbered < 0).any():
            raise BacktestError(f"Run {run} bet on a market that this version lacks. Upgrade it.")
        table = table.with_columns({column: renumbered}, **{column: now})
    return table


def read_table(db: Connection, run: int, part: str) -> Table:
    query = f"SELECT {_FIELDS} FROM columns WHERE run = ? AND part = ? ORDER BY place"
    return _loaded(db.execute(query, [run, part]), run)


def read_ledger(db: Connection, run: int) -> Ledger:
    bets = read_table(db, run, "bets")
    (key,) = db.execute("SELECT shared FROM runs WHERE id = ?", [run]).fetchone()
    if key is None:
        return Ledger(bets.columns, bets.names, read_table(db, run, "legs") or None)
    if (shared := _in_use.get(key)) is None:
        query = f"SELECT {_FIELDS} FROM shared_columns WHERE shared = ? ORDER BY place"
        shared = _in_use[key] = Shared(_loaded(db.execute(query, [key]), run))
    own = {name: compact(values) for name, values in bets.without([_STEPS]).columns.items()}
    return Ledger(Rows(shared, bets[_STEPS].cumsum(), own), shared.table.names)


def write_level(db: Connection, run: int, level: Ledger) -> None:
    write_parts(db, run, {"level bets": level, "level legs": level.leg_table})


def read_level(db: Connection, run: int) -> Ledger | None:
    if not (bets := read_table(db, run, "level bets")):
        return None
    return Ledger(bets.columns, bets.names, read_table(db, run, "level legs") or None)


def delete_tables(db: Connection, runs: Iterable[int]) -> None:
    """Delete the tables of runs that are gone, and the shared tables that no other run needs."""
    db.executemany("DELETE FROM columns WHERE run = ?", [[run] for run in runs])
    needed = "SELECT shared FROM runs WHERE shared IS NOT NULL"
    db.execute(f"DELETE FROM shared_columns WHERE shared NOT IN ({needed})")
