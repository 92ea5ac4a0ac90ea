"""Saved runs."""

from __future__ import annotations

import datetime as dt
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from backtester.analysis.ledger import Ledger
from backtester.analysis.luck import after_trying
from backtester.analysis.records import ANSWER_NAMES, SELECTION_NAMES
from backtester.errors import BacktestError
from backtester.market.table import SavedColumn, Table
from backtester.runs import tries
from backtester.runs.result import RunResult
from backtester.runs.scope import Scope
from backtester.runs.settings import Settings
from backtester.runs.storage.runs_format import FILE, MIGRATIONS
from backtester.runs.storage.saved_tries import read_tries, write_tries
from backtester.runs.storage.sqlite import sql_transaction, transaction
from backtester.strategies.loading.specs import source_of
from backtester.version import VERSION

if TYPE_CHECKING:
    from sqlite_utils import Database

_PLAIN = ("name", "stake", "start_bank", "accuracy", "market_accuracy", "searched")
_FIGURES = ("bets", "roi", "profit", "p_value")
# Selections are numbered anew as markets are added, so those of a saved run are read by name.
_RENUMBERED = {"selection": SELECTION_NAMES} | dict.fromkeys(
    ("pick", "answer_1", "answer_2", "answer_3"), ANSWER_NAMES
)


def _run_row(result: RunResult) -> dict[str, Any]:
    return {name: getattr(result, name) for name in _PLAIN + _FIGURES} | {
        "saved": dt.datetime.now(dt.UTC).isoformat(timespec="seconds"),
        "version": VERSION,
        "settings": json.dumps(asdict(result.settings), default=np.generic.item),
        "data": result.scope.describe(),
        "scope": json.dumps(asdict(result.scope)),
        "source": _source(result),
        "compounds": result.compounds,
        "bust": result.bust and result.bust.isoformat(),
        "counts": json.dumps(result.counts),
        "notes": json.dumps(result.notes),
        "suspect": json.dumps(result.suspect),
    }


def _source(result: RunResult) -> str:
    ran = [result.strategy] if result.strategy else result.members
    return "\n".join(dict.fromkeys(source_of(strategy) for strategy in ran))


def _column_rows(run: int, part: str, table: Table) -> Iterator[tuple[Any, ...]]:
    """A column is stored as its bytes: a row for each bet would take longer than the replay."""
    for place, column in enumerate(table.save(shorten=True)):
        names = None if column.names is None else json.dumps(column.names)
        yield run, part, place, column.name, column.dtype, len(table), names, column.data


def save_runs(results: Sequence[RunResult]) -> None:
    """Save all of these or none, with the tries that bear on them, and give each its `id`."""
    rows, ids = [_run_row(result) for result in results], []
    tried: tries.Tries = {}
    for result in results:
        tries.note(result.subject, {result.digest: 1})
        tried |= tries.noted(result.subject)
    with sql_transaction(FILE, MIGRATIONS, write=True) as db:
        for result, row in zip(results, rows, strict=True):
            insert = f"INSERT INTO runs ({', '.join(row)}) VALUES (:{', :'.join(row)})"
            ids.append(run := db.execute(insert, row).lastrowid or 0)
            bets = result.bet_table
            parts = {"bets": bets, "legs": bets.leg_table, "forecasts": result.forecast_table}
            for part, table in parts.items():
                columns = _column_rows(run, part, Table({}, {}) if table is None else table)
                db.executemany("INSERT INTO columns VALUES (?, ?, ?, ?, ?, ?, ?, ?)", columns)
        write_tries(db, tried)
    for result, run in zip(results, ids, strict=True):
        result.id = run


def _row(db: Database, run: int) -> dict[str, Any]:
    for row in db["runs"].rows_where("id = ?", [min(run, 2**62)]):
        return row
    raise BacktestError(f"There is no saved run {run}. List them with: backtest runs")


def _saved_column(row: dict[str, Any]) -> SavedColumn:
    names = json.loads(row["names"]) if row["names"] else None
    writable = memoryview(bytearray(row["data"]))
    return SavedColumn(row["name"], row["dtype"], [row["length"]], names, writable)


def _table(db: Database, run: int, part: str) -> Table:
    rows = db["columns"].rows_where("run = ? AND part = ?", [run, part], order_by="place")
    table = Table.load(map(_saved_column, rows))
    for column in table.names.keys() & _RENUMBERED:
        now = _RENUMBERED[column]
        codes = np.array([now.index(n) if n in now else -1 for n in table.names[column]], np.int16)
        renumbered = codes[table[column]]
        if (renumbered < 0).any():
            raise BacktestError(f"Run {run} bet on a market that this version lacks. Upgrade it.")
        table = table.with_columns({column: renumbered}, **{column: now})
    return table


def saved_run(run: int) -> RunResult:
    """Open a saved run, whole, without replaying it.

    Args:
        run: The run's number, as `backtest runs` lists it.

    Returns:
        A `RunResult`, as from `run`.
    """
    with transaction(FILE, MIGRATIONS, write=False) as db:
        row, bets = _row(db, run), _table(db, run, "bets")
        result = RunResult(
            **{name: row[name] for name in _PLAIN},
            settings=Settings(**json.loads(row["settings"])),
            scope=Scope(**json.loads(row["scope"])),
            compounds=bool(row["compounds"]),
            bust=row["bust"] and dt.date.fromisoformat(row["bust"]),
            counts=json.loads(row["counts"]),
            notes=json.loads(row["notes"]),
            bet_table=Ledger(bets.columns, bets.names, _table(db, run, "legs") or None),
            forecast_table=_table(db, run, "forecasts"),
            id=run,
        )
    result.evidence = replace(result.evidence, p_value=row["p_value"])  # as it was drawn then
    if row["suspect"] is not None:  # a run from format 1 is judged by its bets and forecasts
        result.suspect = json.loads(row["suspect"])
    elif (p_loss := result.evidence.p_loss) is not None:  # its markets were drawn apart then
        result.evidence = replace(result.evidence, p_loss=max(p_loss, 1 - row["p_value"]))
    return result


def run_number(typed: str) -> int:
    """A number as a user typed it, or "last" for the latest run."""
    if re.fullmatch(r"[0-9]{1,30}", typed):
        return int(typed)
    if typed.lower() != "last":
        raise BacktestError(f'"{typed}" is not a saved run. Give its number, or last.')
    with transaction(FILE, MIGRATIONS, write=False) as db:
        if (latest := db.execute("SELECT max(id) FROM runs").fetchone()[0]) is None:
            raise BacktestError("No run is saved yet. Make one with: backtest run")
    return int(latest)


def saved_source(run: int) -> str:
    """The strategy's code as it was when the run was saved."""
    with transaction(FILE, MIGRATIONS, write=False) as db:
        return str(_row(db, run)["source"])


def saved_runs() -> list[dict[str, Any]]:
    """The headline figures of every saved run, oldest first. `p_tried` allows for all tries."""
    select = ", ".join(("id", "saved", "name", "stake", "data", *_FIGURES, "scope", "searched"))
    with transaction(FILE, MIGRATIONS, write=False) as db:
        rows, every = list(db["runs"].rows_where(select=select, order_by="id")), read_tries(db.conn)

    @cache
    def count(subject: tries.Subject) -> int:
        return tries.count_others(None, subject.bearing(every))

    for row in rows:
        subject = tries.Subject.of(row["name"], Scope(**json.loads(row.pop("scope"))).parts)
        tried = max(count(subject) - row.pop("searched"), 1)
        row["p_tried"] = row["p_value"] and after_trying(row["p_value"], tried)
    return rows


def delete_runs(runs: Iterable[int]) -> None:
    """Delete all of these or none. They still count as tries: forgetting one does not undo it."""
    with transaction(FILE, MIGRATIONS, write=True) as db:
        for run in set(runs):
            _row(db, run)
            db.table("columns").delete_where("run = ?", [run])
            db.table("runs").delete(run)
