"""The journal as a whole: its accounts, its grand total and its bank."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from math import fsum
from typing import TYPE_CHECKING, Any

from backtester.datasets.bets.legs import MISTYPED, MOVES_BY
from backtester.datasets.bets.reader import some
from backtester.datasets.bets.unmatched import suggestions
from backtester.engine.bulk_tuples import collector_paused
from backtester.engine.settled import Settled, Standing
from backtester.errors import BacktestError
from backtester.market.matches import Matches
from backtester.market.settlement import risk_odds
from backtester.runs.journal.accounts import Account, Bundle, holders
from backtester.runs.journal.as_run import JournalResult, as_run
from backtester.runs.journal.entries import ADVISED, Entry, opened, read_entries
from backtester.runs.journal.outcomes import OPEN, Outcome, settle
from backtester.runs.journal.results import Results, find_results, news, read_results, write_results

if TYPE_CHECKING:
    from sqlite_utils import Database

_LONGEST_WAIT = 365


@dataclass(frozen=True)
class Bank:
    deposits: float
    withdrawals: float
    profit: float  # of the struck bets
    open_stakes: float

    @property
    def balance(self) -> float:
        return round(self.deposits - self.withdrawals + self.profit, 2)

    @property
    def cash(self) -> float:
        """What there is to bet with."""
        return round(self.deposits - self.withdrawals + self.profit - self.open_stakes, 2)

    def to_dict(self) -> dict[str, float]:
        return asdict(self) | {"balance": self.balance, "cash": self.cash}


class Journal(list[Account]):
    """The accounts. `struck` has the bets that were struck, and `unconfirmed` the other picks."""

    def __init__(self, db: Database, entries: Iterable[Entry], results: Results) -> None:
        query = "SELECT amount FROM changes WHERE amount IS NOT NULL AND NOT undone"
        self._transfers = [amount for (amount,) in db.execute(query)]
        in_order = sorted(entries, key=lambda entry: (entry.legs[0].date, entry.legs[0].time or ""))
        self.outcomes = [Outcome.of(entry, results) for entry in in_order]
        accounts, systems = holders(db["accounts"].rows_where(order_by="id"))
        table = settle(self.outcomes, accounts, systems)
        parts = defaultdict(list)
        for each in self.outcomes:
            parts[each.entry.account, each.entry.state == ADVISED].append(each)
        super().__init__(
            accounts[number].account(parts[number, advised], table, not advised)
            for number, advised in sorted(parts)
        )
        self.struck = Bundle([o for o in self.outcomes if o.entry.state != ADVISED], table)
        self.unconfirmed = Bundle([o for o in self.outcomes if o.entry.state == ADVISED], table)

    @cached_property
    def bank(self) -> Bank | None:
        """None until money is paid in."""
        if not self._transfers:
            return None
        paid_in, taken = (fsum(max(sign * a, 0) for a in self._transfers) for sign in (1, -1))
        return Bank(paid_in, taken, self.struck.total("profit"), self.struck.total("stake", OPEN))

    @property
    def standing(self) -> Standing:
        """What `picks` stakes by. A struck bet counts from the day of its match."""
        table = self.struck.table
        odds = risk_odds(table["odds"], table["side"].astype(bool))
        odds = 1 + (odds - 1) * (1 - table["commission"])
        settled = Settled(table["date"], table["stake"], odds, table["profit"])
        cash = self.bank.cash if self.bank else None
        return Standing(cash, self.struck.total("stake", OPEN), settled)

    @cached_property
    def result(self) -> JournalResult:
        """The struck bets, as `report` and `write_html` take them."""
        slips = [
            f"{o.entry.place} (bet {o.entry.id}): {o.entry.odds:g} against the market's "
            f"{result.market_odds:.2f}"
            for o in self.struck.outcomes
            if o.mistyped and (result := o.results[0])
        ]
        doubts = [MISTYPED.format(some(slips))] if slips else []
        return as_run(self.struck.table, self.bank.deposits if self.bank else None, doubts)

    @property
    def differences(self) -> list[Outcome]:
        """The bets that we settle at another profit than their file has."""
        return [each for each in self.outcomes if each.differs]

    @property
    def total(self) -> dict[str, Any]:
        """Of the struck bets."""
        judged = ("roi", "roi_low", "roi_high", "p_value", "clv", "clv_coverage")
        figures = {name: getattr(self.result, name) for name in (*judged, "suspect", "verdict")}
        return self.struck.sums() | figures

    def notices(self, matches: Matches | None) -> Iterator[str]:
        """About the bets that these matches could not settle."""
        if matches is None:
            if any(not any(each.results) and not each.entry.ending for each in self.outcomes):
                yield "There are no results to settle by. Fetch them, or give --data or --demo."
            return
        last = str(max(matches.date[matches.played].tolist(), default=""))
        lost = {
            each.entry.id: (each, leg)
            for each in self.outcomes
            if each.status == OPEN or (each.stated and not each.entry.ending)
            for leg, result in zip(each.entry.legs, each.results, strict=True)
            if result is None and leg.date < last
        }
        for status, said in (
            (True, "Open bets from before the latest result"),
            (False, "Bets that this data cannot settle, and that keep their file's profit"),
        ):
            if these := [(o, leg) for o, leg in lost.values() if (o.status == OPEN) == status]:
                examples = [f"bet {o.entry.id}, {leg.fixture} on {leg.date}" for o, leg in these]
                advice = suggestions([leg for _, leg in these], matches.teams)
                yield (
                    f"{said}: {some(examples)}. The data lacks their match, or what settles them. "
                    f"{advice}"
                )


def check_void_after(days: int) -> None:
    if not 0 <= days <= _LONGEST_WAIT:
        raise BacktestError(f"void-after is {days}. Give 0 to {_LONGEST_WAIT} days.")


def has_bets() -> bool:
    with opened(write=False) as db:
        return db.execute("SELECT 1 FROM bets WHERE change LIMIT 1").fetchone() is not None


@collector_paused()
def journal(matches: Matches | None = None, *, void_after: int = MOVES_BY) -> Journal:
    """The journal, after settling every bet that `matches` decide.

    A corrected score settles its bets again. Bets that the matches know nothing of stay as is.
    """
    check_void_after(void_after)
    with opened(write=False) as db:
        entries, results, fresh = read_entries(db), read_results(db), {}
        if matches is not None and entries:
            legs = (leg for entry in entries for leg in entry.legs)
            fresh = news(results, find_results(matches, legs, void_after))
        whole = Journal(db, entries, results | fresh)
    if fresh:
        with opened(write=True) as db:
            write_results(db, fresh)
    return whole
