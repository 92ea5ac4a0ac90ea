"""Saved runs."""

from __future__ import annotations

import datetime as dt
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from backtester.analysis.luck import after_trying
from backtester.errors import BacktestError
from backtester.runs import conditions, tries
from backtester.runs.bet_keys import key_of_all, key_of_each
from backtester.runs.result import RunResult
from backtester.runs.scope import Scope
from backtester.runs.settings import Settings
from backtester.runs.storage.runs_format import FILE, MIGRATIONS
from backtester.runs.storage.saved_tables import (
    delete_tables,
    read_ledger,
    read_level,
    read_table,
    write_level,
    write_parts,
    write_shared,
    write_tables,
)
from backtester.runs.storage.saved_tries import read_tries, write_tries
from backtester.runs.storage.sqlite import sql_transaction, transaction
from backtester.version import VERSION

if TYPE_CHECKING:
    from sqlite_utils import Database

_PLAIN = ("name", "stake", "start_bank", "accuracy", "market_accuracy", "searched")
_FLAGS = ("compounds", "is_rule", "disputable")
_FIGURES = ("bets", "roi", "profit", "p_value", "outlook")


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


def save_runs(results: Sequence[RunResult]) -> None:
    """Save all of these or none, with the tries that bear on them, and give each its `id`."""
    rows, ids = [_run_row(result) for result in results], []
    # Only a report on one rule shows its conditions, and a long list of rules must stay quick.
    shown = conditions.as_table(results[0].without_each) if len(results) == 1 else None
    with sql_transaction(FILE, MIGRATIONS, write=True) as db:
        shared = write_shared(db, [result.bet_table for result in results])
        for result, row in zip(results, rows, strict=True):
            insert = f"INSERT INTO runs ({', '.join(row)}) VALUES (:{', :'.join(row)})"
            ids.append(run := db.execute(insert, row).lastrowid or 0)
            write_tables(db, run, result.bet_table, result.forecast_table, shared)
            write_parts(db, run, {"unpriced": result.unpriced_table, "conditions": shown})
            if result.level_table is not None:
                write_level(db, run, result.level_table)
        write_tries(db, [result.subject for result in results])
    for result, run in zip(results, ids, strict=True):
        result.id = run


def _row(db: Database, run: int) -> dict[str, Any]:
    for row in db["runs"].rows_where("id = ?", [min(run, 2**62)]):
        return row
    raise BacktestError(f"There is no saved run {run}. List them with: backtest runs")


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
            bet_table=read_ledger(db.conn, run),
            forecast_table=read_table(db.conn, run, "forecasts"),
            level_table=read_level(db.conn, run),
            unpriced_table=read_table(db.conn, run, "unpriced") or None,
            id=run,
        )
        result.without_each = conditions.from_table(read_table(db.conn, run, "conditions"))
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
    shown = ("id", "saved", "name", "stake", "data", *_FIGURES, "bust")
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
        row["digest"] or key_of_all(read_ledger(db.conn, row["id"])),
        bool(row["is_rule"]),
        lambda parts: key_of_each(
            read_level(db.conn, row["id"]) or read_ledger(db.conn, row["id"]), parts
        ),
    )


def delete_runs(runs: Iterable[int]) -> None:
    """Delete all of these or none. They still count as tries: forgetting one does not undo it."""
    with transaction(FILE, MIGRATIONS, write=True) as db:
        for run in (numbers := set(runs)):
            _row(db, run)
            db.table("runs").delete(run)
        delete_tables(db.conn, numbers)
