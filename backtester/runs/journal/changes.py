"""The history of changes, and taking them back."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from backtester.datasets.bets.recorded_bet import ADVISED, DELETED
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
    """Take back a change, by default the latest that stands. With `redo`, bring one back."""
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
            _refuse_doubles(db, change, {n for n in standing if n > change or n in made_without})
        db.execute("UPDATE changes SET undone = ? WHERE id = ?", [not redo, change])
    return {name: rows[change][name] for name in ("id", "made", "what")}


def _refuse_doubles(db: Database, change: int, unseen: set[int]) -> None:
    """`unseen` are the changes that stand now, and did not when this one was made."""
    if not unseen:
        return
    own = [versions[0].bet for versions in read_versions(db, change).values()]
    own = [bet for bet in own if bet.state not in (ADVISED, DELETED)]
    numbers = {bet.id for bet in own}
    others = [
        versions
        for number, versions in read_versions(db).items()
        if number not in numbers
        and versions[-1].bet.state != DELETED
        and any(version.change in unseen for version in versions)
    ]
    pairing = Pairing(own, others, Identity(None))
    if doubled := sorted({pair.bet.id for pair in (*pairing.pairs, *pairing.doubts)}):
        raise BacktestError(
            f"Change {change} was not redone, since the journal has {len(doubled):,} of its bets "
            f"again, such as bet {doubled[0]}. To add any others, import their file again."
        )
