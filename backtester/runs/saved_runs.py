"""Saved runs."""

from __future__ import annotations

import datetime as dt
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from backtester.analysis.ledger import Ledger
from backtester.analysis.luck import after_trying
from backtester.analysis.records import ANSWER_NAMES, SELECTION_NAMES
from backtester.errors import BacktestError
from backtester.market.table import SavedColumn, Table
from backtester.runs import tries
from backtester.runs.bet_keys import key_of_all, key_of_each
from backtester.runs.result import RunResult
from backtester.runs.scope import Scope
from backtester.runs.settings import Settings
from backtester.runs.storage.runs_format import FILE, MIGRATIONS
from backtester.runs.storage.saved_tries import read_tries, write_tries
from backtester.runs.storage.sqlite import sql_transaction, transaction
from backtester.version import VERSION

if TYPE_CHECKING:
    from sqlite_utils import Database

_PLAIN = ("name", "stake", "start_bank", "accuracy", "market_accuracy", "searched")
_FLAGS = ("compounds", "is_rule", "disputable")
_FIGURES = ("bets", "roi", "profit", "p_value", "outlook")
# Selections are numbered anew as markets are added, so those of a saved run are read by name.
_RENUMBERED = {"selection": SELECTION_NAMES} | dict.fromkeys(
    ("pick", "answer_1", "answer_2", "answer_3"), ANSWER_NAMES
)


def _run_row(result: RunResult) -> dict[str, Any]:
    return {name: getattr(result, name) for name in (*_PLAIN, *_FLAGS, *_FIGURES, "digest")} | {
        "saved": dt.datetime.now(dt.UTC).isoformat(timespec="seconds"),
        "version": VERSION,
        "settings": json.dumps(asdict(result.settings), default=np.generic.item),
        "data": result.scope.describe(),
        "scope": json.dumps(asdict(result.scope)),
        "source": result.source,
        "bust": result.bust and result.bust.isoformat(),
        "counts": json.dumps(result.counts),
        "notes": json.dumps(result.notes),
        "suspect": json.dumps(result.suspect),
        "open_seasons": result.open_seasons and json.dumps(result.open_seasons),
    }


def _column_rows(run: int, part: str, table: Table) -> Iterator[tuple[Any, ...]]:
    """A column is stored as its bytes: a row for each bet would take longer than the replay."""
    for place, column in enumerate(table.save(shorten=True)):
        names = None if column.names is None else json.dumps(column.names)
        yield run, part, place, column.name, column.dtype, len(table), names, column.data


def save_runs(results: Sequence[RunResult]) -> None:
    """Save all of these or none, with the tries that bear on them, and give each its `id`."""
    rows, ids = [_run_row(result) for result in results], []
    with sql_transaction(FILE, MIGRATIONS, write=True) as db:
        for result, row in zip(results, rows, strict=True):
            insert = f"INSERT INTO runs ({', '.join(row)}) VALUES (:{', :'.join(row)})"
            ids.append(run := db.execute(insert, row).lastrowid or 0)
            bets = result.bet_table
            parts = {"bets": bets, "legs": bets.leg_table, "forecasts": result.forecast_table}
            for part, table in parts.items():
                columns = _column_rows(run, part, Table({}, {}) if table is None else table)
                db.executemany("INSERT INTO columns VALUES (?, ?, ?, ?, ?, ?, ?, ?)", columns)
        write_tries(db, [result.subject for result in results])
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


def _ledger(db: Database, run: int) -> Ledger:
    bets = _table(db, run, "bets")
    return Ledger(bets.columns, bets.names, _table(db, run, "legs") or None)


def saved_run(run: int) -> RunResult:
    """Open a saved run, whole, without replaying it.

    Args:
        run: The run's number, as `backtest runs` lists it.

    Returns:
        A `RunResult`, as from `run`.
    """
    with transaction(FILE, MIGRATIONS, write=False) as db:
        row = _row(db, run)
        result = RunResult(
            **{name: row[name] for name in _PLAIN},
            **{name: row[name] == 1 for name in _FLAGS},
            settings=Settings(**json.loads(row["settings"])),
            scope=Scope(**json.loads(row["scope"])),
            open_seasons=json.loads(row["open_seasons"] or "null"),
            bust=row["bust"] and dt.date.fromisoformat(row["bust"]),
            counts=json.loads(row["counts"]),
            notes=json.loads(row["notes"]),
            bet_table=_ledger(db, run),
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
    shown = ("id", "saved", "name", "stake", "data", *_FIGURES)
    select = ", ".join((*shown, "scope", "searched", "digest", "is_rule"))
    listed = []
    with transaction(FILE, MIGRATIONS, write=False) as db:
        every = read_tries(db.conn)
        for row in list(db["runs"].rows_where(select=select, order_by="id")):
            contender = _contender(db, row)
            tried = max(contender.count_others(every) - row["searched"], 0) + 1
            listed.append(
                {name: row[name] for name in shown}
                | {"p_tried": row["p_value"] and after_trying(row["p_value"], tried)}
                | {"validation": contender.subject.kind is tries.TryKind.VALIDATION}
            )
    return listed


def _contender(db: Database, row: dict[str, Any]) -> tries.Contender:
    """The run's bets are read only where they are needed."""
    return tries.Contender(
        tries.Subject.of(row["name"], Scope(**json.loads(row["scope"]))),
        row["digest"] or key_of_all(_ledger(db, row["id"])),
        bool(row["is_rule"]),
        lambda parts: key_of_each(_ledger(db, row["id"]), parts),
    )


def delete_runs(runs: Iterable[int]) -> None:
    """Delete all of these or none. They still count as tries: forgetting one does not undo it."""
    with transaction(FILE, MIGRATIONS, write=True) as db:
        for run in set(runs):
            _row(db, run)
            db.table("columns").delete_where("run = ?", [run])
            db.table("runs").delete(run)
