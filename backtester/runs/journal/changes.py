"""The history of changes, and taking them back."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from backtester.datasets.bets.recorded_bet import ADVISED, DELETED, RecordedBet
from backtester.errors import BacktestError
from backtester.runs.journal.identity import Identity
from backtester.runs.journal.pairing import Pairing
from backtester.runs.journal.stored import opened, read_versions

if TYPE_CHECKING:
    from sqlite_utils import Database

# The other changes that have versions of a change's bets.
_SHARING = """SELECT DISTINCT other.change FROM bets AS own
    JOIN bets AS other ON other.id = own.id
    WHERE own.change = ? AND other.change != own.change"""


def history() -> list[dict[str, Any]]:
    """Every change: its `id`, when it was `made`, `what` it was, and whether it is `undone`."""
    with opened(write=False) as db:
        rows = db.query("SELECT id, made, what, undone FROM changes ORDER BY id")
        return [row | {"undone": bool(row["undone"])} for row in rows]


def undo(change: int | None = None, *, redo: bool = False) -> dict[str, Any]:
    """Take back a change to the journal.

    Args:
        change: The change's `id` in `history()`. By default, the latest change that stands.
        redo: Whether to bring back a change that was taken back.
    """
    with opened(write=True) as db:
        rows = {row["id"]: row for row in db.query("SELECT * FROM changes")}
        standing = [number for number, row in rows.items() if not row["undone"]]
        undone = rows.keys() - standing
        if change is None:
            latest = max(standing, default=0)
            following = min((n for n in undone if n > latest), default=max(undone, default=0))
            change = following if redo else latest
        if change not in (undone if redo else standing):
            raise BacktestError(
                f"There is no such change to {'redo' if redo else 'undo'}. "
                "List them with: backtest journal history"
            )
        sharing = {number for (number,) in db.execute(_SHARING, [change])}
        needing = {number for number in standing if change in json.loads(rows[number]["needs"])}
        if later := {n for n in standing if n > change and n in sharing | needing}:
            raise BacktestError(
                f"Change {max(later)} came later, to the same bets. Undo that first."
            )
        if redo:
            made_without = set(json.loads(rows[change]["made_without"]))
            needs = {*json.loads(rows[change]["needs"]), *(n for n in sharing if n < change)}
            if lacking := (needs - made_without) & undone:
                raise BacktestError(f"It builds on change {min(lacking)}. Redo that first.")
            unseen = {n for n in standing if n > change or n in made_without}
            returning = [own[0].bet for own in read_versions(db, change).values()] if unseen else []
        else:
            unseen = {n for n in standing if n > change}
            returning = _deleted_by(db, change) if unseen else []
        if doubled := _doubled(db, returning, unseen):
            raise BacktestError(
                f"Change {change} was not {'redone' if redo else 'undone'}, since the journal has "
                f"{len(doubled):,} of its bets again, such as bet {min(doubled)}. To bring back "
                "any others, add them or import their file again."
            )
        db.table("changes").update(change, {"undone": not redo})
    return {name: rows[change][name] for name in ("id", "made", "what")}


def _deleted_by(db: Database, change: int) -> list[RecordedBet]:
    """Those bets, as they were before."""
    return [
        own[-2].bet
        for own in read_versions(db).values()
        if len(own) > 1 and own[-1].change == change and own[-1].bet.state == DELETED
    ]


def _doubled(db: Database, returning: list[RecordedBet], unseen: set[int]) -> set[int]:
    """The bets that some would double, among those of the `unseen` changes."""
    if not (returning := [bet for bet in returning if bet.state != DELETED]):
        return set()
    numbers = {bet.id for bet in returning}
    others = [
        versions
        for number, versions in read_versions(db).items()
        if number not in numbers
        and versions[-1].bet.state != DELETED
        and any(version.change in unseen for version in versions)
    ]
    pairing = Pairing([bet for bet in returning if bet.state != ADVISED], others, Identity(None))
    picked = {(bet.account, bet.date, bet.home) for bet in returning if bet.state == ADVISED}
    latest = (versions[-1].bet for versions in others)
    picks = {bet.id for bet in latest if (bet.account, bet.date, bet.home) in picked}
    return picks | {pair.bet.id for pair in (*pairing.pairs, *pairing.doubts)}
