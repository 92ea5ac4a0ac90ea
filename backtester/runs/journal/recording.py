"""Writing picks to the journal."""

from __future__ import annotations

import datetime as dt
import json
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from backtester.datasets.bets.legs import MOVES_BY
from backtester.runs.journal.accounts import BACKTEST, KEY
from backtester.runs.journal.entries import (
    ADVISED,
    Entry,
    account_number,
    next_number,
    now,
    opened,
    read_entries,
    write_change,
)

if TYPE_CHECKING:
    from sqlite_utils import Database

    from backtester.runs.live.pick import Pick
    from backtester.runs.live.picks import Picks, System


def _claim_accounts(db: Database, system: System) -> None:
    """Those of its name from before files were kept, or whose file has moved here, are its own."""
    query = "SELECT id, file FROM accounts WHERE strategy = ? AND plan != ''"
    for number, file in db.execute(query, [system.backtest.name]).fetchall():
        moved = file and Path(file).name == Path(system.file).name and not Path(file).exists()
        if file is None or moved:
            db.execute("UPDATE accounts SET file = ? WHERE id = ?", [system.file, number])


def _account(db: Database, system: System, kind: str) -> int:
    run = system.backtest
    key = dict(zip(KEY, (run.name, kind, run.stake, str(run.settings.source)), strict=True))
    return account_number(
        db,
        key | {"file": system.file},
        **{f"backtest_{name}": getattr(run, name) for name in BACKTEST},
        backtest_data=run.scope.describe(),
        settings=json.dumps(asdict(run.settings), default=np.generic.item),
    )


def _new_picks(db: Database, entries: list[Entry], picks: Picks, system: System) -> list[Pick]:
    query = "SELECT id FROM accounts WHERE strategy = ? AND file = ? AND kind = ?"
    own = {n for (n,) in db.execute(query, [system.backtest.name, system.file, picks.kind])}
    days = defaultdict(list)
    for leg in (leg for entry in entries if entry.account in own for leg in entry.legs):
        days[leg.home, leg.away].append(dt.date.fromisoformat(leg.date))
    return [
        pick
        for pick in picks
        if pick.strategy == system.name
        and not any(
            abs((day - dt.date.fromisoformat(leg.date)).days) <= MOVES_BY
            for leg in pick.legs
            for day in days[leg.home, leg.away]
        )
    ]


def record(picks: Picks) -> dict[int, Pick]:
    """Write picks to the journal, and return those that are new to it, by their numbers there.

    A strategy's first picks on a match stand, even if other prices now make it choose otherwise.
    """
    if not picks:
        return {}
    with opened(write=True) as db:
        entries, accounts, fresh = read_entries(db), {}, set()
        for system in picks.systems:
            _claim_accounts(db, system)
            if own := _new_picks(db, entries, picks, system):
                accounts[system.name] = _account(db, system, picks.kind)
                fresh.update(own)
        new = dict(enumerate((pick for pick in picks if pick in fresh), start=next_number(db)))
        added = [
            Entry(
                number,
                accounts[pick.strategy],
                ADVISED,
                now(),
                pick.legs,
                pick.stake,
                pick.commission,
                pick.bookmaker,
                pick.probability,
                worst_odds=pick.min_odds or pick.max_odds,
                early=int(pick.early),
                advised_odds=pick.odds,
            )
            for number, pick in new.items()
        ]
        if added:
            write_change(db, f"Recorded {len(added):,} picks of {', '.join(accounts)}", added)
    return new
