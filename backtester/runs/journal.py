"""The journal: picks as they were recorded, and what became of them."""

from __future__ import annotations

import datetime as dt
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from backtester.analysis import verdict
from backtester.analysis.bet_table import BetTable
from backtester.engine.clock import pricing_days
from backtester.errors import BacktestError
from backtester.market.matches import Matches
from backtester.market.selections import CODES
from backtester.runs.live.pick_results import OPEN, SETTLED, VOID, VOID_AFTER, Settler
from backtester.runs.live.picks import Pick, Picks
from backtester.runs.storage.sqlite import transaction

if TYPE_CHECKING:
    from sqlite_utils import Database

FILE = "journal.sqlite"
_LONGEST_WAIT = 365
_KEY = ("strategy", "kind", "plan", "prices")
_BACKTEST = ("bets", "roi", "roi_low", "roi_high", "clv")


def _version_1(db: Database) -> None:
    for statement in (
        """CREATE TABLE accounts (
            id INTEGER PRIMARY KEY, strategy TEXT, kind TEXT, plan TEXT, prices TEXT,
            settings TEXT, backtest_data TEXT, backtest_bets INTEGER, backtest_roi REAL,
            backtest_roi_low REAL, backtest_roi_high REAL, backtest_clv REAL,
            UNIQUE (strategy, kind, plan, prices))""",
        """CREATE TABLE picks (
            id INTEGER PRIMARY KEY AUTOINCREMENT, account INTEGER REFERENCES accounts(id),
            recorded TEXT, date TEXT, time TEXT, league TEXT, home TEXT, away TEXT,
            selection TEXT, line REAL, odds REAL, min_odds REAL, stake REAL, probability REAL,
            commission REAL, bookmaker TEXT, early INTEGER, status TEXT, played TEXT,
            home_goals INTEGER, away_goals INTEGER, margin REAL, profit REAL,
            closing_probability REAL)""",
        "CREATE INDEX picks_by_match ON picks (home, away)",
    ):
        db.execute(statement)


MIGRATIONS = [_version_1]


@dataclass(frozen=True, eq=False)
class Account:
    """The picks of one strategy, plan and source of prices."""

    strategy: str
    kind: str  # live, backdated or simulated
    plan: str
    prices: str
    backtest: dict[str, Any]  # its figures when the first pick was recorded
    picks: list[dict[str, Any]]

    def having(self, status: str) -> list[dict[str, Any]]:
        return [pick for pick in self.picks if pick["status"] == status]

    def total(self, column: str, status: str = SETTLED) -> float:
        return float(sum(pick[column] for pick in self.having(status)))

    @cached_property
    def evidence(self) -> verdict.Evidence:
        """ROI, CLV and luck, weighed as a backtest's are."""
        settled = self.having(SETTLED)
        numbers = ("stake", "profit", "odds", "commission", "margin", "line", "closing_probability")
        columns = {name: np.array([pick[name] for pick in settled], float) for name in numbers}
        days = np.array([pick["played"] for pick in settled], "datetime64[D]")
        matches = [f"{pick['played']}\n{pick['home']}\n{pick['away']}" for pick in settled]
        grouping: dict[str, Any] = {
            "share": np.clip(2 * columns["margin"], -1, 1),
            "side": np.zeros(len(settled)),
            "exit_odds": np.full(len(settled), np.nan),
            "offered": pricing_days(days),
            "match": np.unique(matches, return_inverse=True)[1],
            "selection": np.array([CODES[pick["selection"]] for pick in settled]),
        }
        return verdict.weigh(BetTable(columns | grouping, {}), compounds=False)

    def to_dict(self) -> dict[str, Any]:
        evidence = ("bets", "roi", "roi_low", "roi_high", "p_value", "clv", "clv_coverage")
        return {
            **{name: getattr(self, name) for name in _KEY},
            **{status: len(self.having(status)) for status in (OPEN, VOID)},
            "open_stakes": self.total("stake", OPEN),
            "staked": self.total("stake"),
            "profit": self.total("profit"),
            **{name: getattr(self.evidence, name) for name in evidence},
            "verdict": verdict.verdict(self.evidence),
            "backtest": self.backtest,
            "picks": self.picks,
        }


def _account(db: Database, picks: Picks) -> int:
    run = picks.backtest
    key = dict(zip(_KEY, (run.name, picks.kind, run.stake, str(run.settings.source)), strict=True))
    for row in db["accounts"].rows_where(" AND ".join(f"{name} = :{name}" for name in key), key):
        return int(row["id"])
    row = key | {f"backtest_{name}": getattr(run, name) for name in _BACKTEST}
    row["backtest_data"] = run.scope.describe()
    row["settings"] = json.dumps(asdict(run.settings), default=np.generic.item)
    return int(db.table("accounts").insert(row).last_rowid or 0)


def _has_match(db: Database, picks: Picks, pick: Pick) -> bool:
    query = """SELECT 1 FROM picks JOIN accounts ON accounts.id = account
        WHERE strategy = ? AND kind = ? AND home = ? AND away = ?
        AND abs(julianday(date) - julianday(?)) <= ?"""
    match = pick.home, pick.away, str(pick.date), VOID_AFTER
    return db.execute(query, [picks.backtest.name, picks.kind, *match]).fetchone() is not None


def record(picks: Picks) -> list[Pick]:
    """Write picks to the journal, and return those that are new to it.

    A strategy's first picks on a match stand, even if other prices now make it choose otherwise.
    """
    if not picks:
        return []
    with transaction(FILE, MIGRATIONS, write=True) as db:
        new = [pick for pick in picks if not _has_match(db, picks, pick)]
        if new:
            shared = {"account": _account(db, picks), "status": OPEN}
            shared["recorded"] = dt.datetime.now(dt.UTC).isoformat(timespec="seconds")
            db.table("picks").insert_all(asdict(pick) | shared for pick in new)
    return new


def _accounts(db: Database) -> list[Account]:
    return [
        Account(
            **{name: row[name] for name in _KEY},
            backtest={name: row[f"backtest_{name}"] for name in ("data", *_BACKTEST)},
            picks=list(db["picks"].rows_where("account = ?", [row["id"]], "date, time, id")),
        )
        for row in list(db["accounts"].rows_where(order_by="id"))
    ]


def journal(matches: Matches | None = None, *, void_after: int = VOID_AFTER) -> list[Account]:
    """The journal's accounts, after settling every pick that `matches` decide.

    A corrected score settles its picks again. Picks that the matches know nothing of stay as is.
    """
    if not 0 <= void_after <= _LONGEST_WAIT:
        raise BacktestError(f"void-after is {void_after}. Give 0 to {_LONGEST_WAIT} days.")
    with transaction(FILE, MIGRATIONS, write=False) as db:
        accounts = _accounts(db)
    if matches is None or not accounts:
        return accounts
    teams = {pick[side] for each in accounts for pick in each.picks for side in ("home", "away")}
    settler = Settler(matches, teams, void_after)
    with transaction(FILE, MIGRATIONS, write=True) as db:
        for account in _accounts(db):
            outcomes = settler.outcomes(account.picks)
            for pick in account.picks:
                # Results without closing prices must not erase those that others brought.
                given = {k: v for k, v in outcomes.get(pick["id"], {}).items() if v is not None}
                if pick | given != pick:
                    changes = ", ".join(f"{column} = :{column}" for column in given)
                    db.execute(f"UPDATE picks SET {changes} WHERE id = :id", pick | given)
        return _accounts(db)


def overdue(accounts: Iterable[Account], matches: Matches) -> int:
    """How many picks are still open, though the matches have results of later days."""
    last = max(matches.date[matches.played].tolist(), default=dt.date.min)
    return sum(pick["date"] < str(last) for account in accounts for pick in account.having(OPEN))


def delete_picks(ids: Iterable[int]) -> None:
    """Delete all of these or none: picks that were recorded by mistake, or never placed."""
    with transaction(FILE, MIGRATIONS, write=True) as db:
        for number in set(ids):
            if not db.execute("DELETE FROM picks WHERE id = ?", [str(number)]).rowcount:
                raise BacktestError(f"There is no pick {number}. List them with: backtest journal")
        db.execute("DELETE FROM accounts WHERE id NOT IN (SELECT account FROM picks)")
