"""Writing picks to the journal."""

from __future__ import annotations

import datetime as dt
import json
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from backtester.datasets.bets.recorded_bet import MOVES_BY, RecordedBet
from backtester.runs.journal.accounts import BACKTEST, KEY
from backtester.runs.journal.stored import (
    account_number,
    latest_bets,
    next_number,
    now,
    opened,
    write_change,
)

if TYPE_CHECKING:
    from sqlite_utils import Database

    from backtester.runs.live.picks import Picks, System

_MOST_NAMED = 5  # systems, in the history


def _claim_accounts(db: Database, system: System) -> None:
    """Those of its name from before files were kept, or whose file has moved here, are its own."""
    query = "SELECT id, file FROM accounts WHERE strategy = ? AND plan != ''"
    for number, file in db.execute(query, [system.backtest.name]).fetchall():
        moved = file and Path(file).name == Path(system.file).name and not Path(file).exists()
        if file is None or moved:
            db.table("accounts").update(number, {"file": system.file})


def _account(db: Database, system: System, kind: str) -> int:
    run = system.backtest
    key = dict(zip(KEY, (run.name, kind, run.stake, str(run.settings.source)), strict=True))
    return account_number(
        db,
        key | {"file": system.file},
        **{f"backtest_{name}": getattr(run.evidence, name) for name in BACKTEST},
        backtest_data=run.scope.describe(),
        settings=json.dumps(asdict(run.settings), default=np.generic.item),
    )


def _new_picks(picks: list[RecordedBet], earlier: list[RecordedBet]) -> list[RecordedBet]:
    """Those on matches that the same strategy has no earlier pick on."""
    days = defaultdict(list)
    for leg in (leg for bet in earlier for leg in bet.legs):
        days[leg.home, leg.away].append(dt.date.fromisoformat(leg.date))
    return [
        pick
        for pick in picks
        if not any(
            abs((day - dt.date.fromisoformat(leg.date)).days) <= MOVES_BY
            for leg in pick.legs
            for day in days[leg.home, leg.away]
        )
    ]


def record(picks: Picks) -> dict[int, RecordedBet]:
    """Write picks to the journal.

    A strategy's first picks on a match stand, even if later prices make it choose otherwise.
    A dutch is recorded as a single on each of its outcomes.

    Args:
        picks: The result of `picks`.

    Returns:
        The picks that were new to the journal, by their numbers there.
    """
    if not picks:
        return {}
    with opened(write=True) as db:
        by_account, by_system = defaultdict(list), defaultdict(list)
        for bet in latest_bets(db):
            by_account[bet.account].append(bet)
        for pick in picks:
            by_system[pick.strategy].append(pick)
        query = "SELECT id FROM accounts WHERE strategy = ? AND file = ? AND kind = ?"
        accounts, fresh = {}, set()
        for system in picks.systems:
            _claim_accounts(db, system)
            own = db.execute(query, [system.backtest.name, system.file, picks.kind])
            earlier = [bet for (account,) in own for bet in by_account[account]]
            if unrecorded := _new_picks(by_system[system.name], earlier):
                accounts[system.name] = _account(db, system, picks.kind)
                fresh.update(unrecorded)
        bets = (bet for pick in picks if pick in fresh for bet in pick.to_place)
        new = dict(enumerate(bets, start=next_number(db)))
        recorded = now()
        added = [
            pick._replace(id=number, account=accounts[pick.strategy], recorded=recorded)
            for number, pick in new.items()
        ]
        if added:
            whose = (
                f"{len(accounts):,} systems" if len(accounts) > _MOST_NAMED else ", ".join(accounts)
            )
            write_change(db, f"Recorded {len(added):,} picks of {whose}", added)
    return new
