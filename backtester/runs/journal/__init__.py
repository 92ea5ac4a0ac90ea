"""The journal: the bets that were advised and struck, what became of them, and the bank."""

from backtester.runs.journal.changes import history, undo
from backtester.runs.journal.editing import (
    add_bet,
    amend,
    cash_out,
    confirm,
    delete_picks,
    deposit,
    void,
)
from backtester.runs.journal.importing import import_bets
from backtester.runs.journal.recording import record
from backtester.runs.journal.totals import Journal, journal

__all__ = [
    "Journal",
    "add_bet",
    "amend",
    "cash_out",
    "confirm",
    "delete_picks",
    "deposit",
    "history",
    "import_bets",
    "journal",
    "record",
    "undo",
    "void",
]
