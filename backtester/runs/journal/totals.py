"""The journal as a whole: its accounts, its grand total and its bank."""

from __future__ import annotations

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from math import fsum
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from backtester.analysis.metrics import prices
from backtester.datasets.bets.recorded_bet import ADVISED, MOVES_BY, UNREAD, Leg, RecordedBet
from backtester.engine.bulk_tuples import collector_paused
from backtester.engine.settled import BankPosition, Settled
from backtester.errors import BacktestError, some
from backtester.market.matches import Matches
from backtester.recorded.checking import (
    OPEN,
    SETTLED,
    check,
    misread_markets,
    typing_errors,
    unread_results,
)
from backtester.recorded.matching import MatchFinder, Results, find_results
from backtester.recorded.team_names import suggestions
from backtester.runs.journal.accounts import JUDGED, Account, Bundle, holders
from backtester.runs.journal.as_run import JournalResult, as_run
from backtester.runs.journal.outcomes import Outcome, settle
from backtester.runs.journal.stored import (
    changed_results,
    latest_bets,
    opened,
    read_results,
    write_results,
)

if TYPE_CHECKING:
    from sqlite_utils import Database

_LONGEST_WAIT = 365


class Period(NamedTuple):
    """The first and last days, as ISO text."""

    since: str = str(dt.date.min)
    until: str = str(dt.date.max)

    @classmethod
    def of(cls, since: str | None, until: str | None) -> Period:
        period = cls(
            _ends(since)[0] if since else cls().since, _ends(until)[1] if until else cls().until
        )
        if period.since > period.until:
            raise BacktestError(f"The period begins on {period.since}, after its end.")
        return period

    def holds(self, day: str) -> bool:
        return self.since <= day <= self.until


def _ends(typed: str) -> tuple[str, str]:
    """The first and last days of a day, a month or a year."""
    try:
        if not re.fullmatch(r"\d{4}(-\d\d){0,2}", text := str(typed).strip()):
            raise ValueError
        span = np.datetime64(text)
    except ValueError:
        raise BacktestError(
            f'"{typed}" is not a day, month or year, like 2024-03-02 or 2024-03.'
        ) from None
    return str(span.astype("datetime64[D]")), str((span + 1).astype("datetime64[D]") - 1)


@dataclass(frozen=True)
class Bank:
    deposits: float
    withdrawals: float
    profit: float  # of the struck bets
    open_stakes: float

    @classmethod
    def of(cls, transfers: list[float], struck: Bundle) -> Bank:
        paid_in, taken = (fsum(max(sign * each, 0) for each in transfers) for sign in (1, -1))
        return cls(paid_in, taken, struck.total("profit"), struck.total("stake", OPEN))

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
    """A list of accounts, with their `total`, the `bank`, and a `result` to give to `report`.

    `struck` has the period's bets, and `unconfirmed` its other picks. The bank is always today's.
    """

    def __init__(
        self, db: Database, bets: Iterable[RecordedBet], results: Results, period: Period
    ) -> None:
        query = "SELECT day, amount FROM changes WHERE amount IS NOT NULL AND NOT undone"
        self._transfers, self.period = db.execute(query).fetchall(), period
        accounts, systems = holders(db["accounts"].rows_where(order_by="id"))
        in_order = sorted(bets, key=lambda bet: (bet.legs[0].date, bet.legs[0].time or ""))
        # Only a pick that was never struck trades out at a price that slippage was assumed for.
        slippage = {b.id: accounts[b.account].slippage for b in in_order if b.state == ADVISED}
        every = list(map(Outcome.of, check(in_order, results, slippage)))
        table = settle(every, {number: each.system for number, each in accounts.items()}, systems)
        self._ever_struck = Bundle([each for each in every if each.bet.state != ADVISED], table)
        self.outcomes = [each for each in every if period.holds(max(each.days))]
        parts = defaultdict(list)
        for each in self.outcomes:
            parts[each.bet.account, each.bet.state == ADVISED].append(each)
        super().__init__(
            accounts[number].account(parts[number, advised], table, not advised)
            for number, advised in sorted(parts)
        )
        self.struck = Bundle([o for o in self.outcomes if o.bet.state != ADVISED], table)
        self.unconfirmed = Bundle([o for o in self.outcomes if o.bet.state == ADVISED], table)

    @cached_property
    def bank(self) -> Bank | None:
        """None until money is paid in."""
        amounts = [amount for _, amount in self._transfers]
        return Bank.of(amounts, self._ever_struck) if amounts else None

    @cached_property
    def moved(self) -> Bank:
        """What was paid in, taken out, won and left open within the period."""
        return Bank.of([amount for _, amount in self.transfers], self.struck)

    @property
    def transfers(self) -> list[tuple[str, float]]:
        """The day and amount of the period's deposits, and of its withdrawals as negatives."""
        return sorted((day, amount) for day, amount in self._transfers if self.period.holds(day))

    @property
    def has_bets_before_deposits(self) -> bool:
        first = min((day for day, _ in self._transfers), default="")
        return any(max(each.days) < first for each in self._ever_struck.having(SETTLED))

    def balances(self) -> tuple[float, dict[str, float]]:
        """The balance before the period, and at the end of each day in it on which money moved."""
        settled = self._ever_struck.having(SETTLED)
        moves = [*self._transfers, *((max(each.days), each.profit or 0) for each in settled)]
        start, balance, by_day = 0.0, 0.0, {}
        for day, amount in sorted(moves):
            balance += amount
            if day < self.period.since:
                start = balance
            elif self.period.holds(day):
                by_day[day] = balance
        return start, by_day

    @property
    def standing(self) -> BankPosition:
        """What `picks` stakes by. A struck bet counts from the day of its match."""
        table = self._ever_struck.table
        table = table.take(table["stake"] > 0)
        money = table["stake"], prices(table), table["profit"]
        settled = Settled(table["date"], *money, table["offered"])
        open_bets = [each.bet for each in self._ever_struck.having(OPEN)]
        return BankPosition(self.bank.cash if self.bank else None, open_bets, settled)

    @cached_property
    def result(self) -> JournalResult:
        """The struck bets, as `report` and `write_html` take them."""
        doubts = typing_errors(each.checked for each in self.struck.outcomes)
        if len(self.struck.table):
            doubts += unread_results([each.bet for each in self.struck.outcomes])
        return as_run(self.struck.table, self._start(), doubts)

    def _start(self) -> float | None:
        """The money paid in by the period's end, and what the bank had made before its start."""
        since, until = self.period
        paid_in = fsum(amount for day, amount in self._transfers if amount > 0 and day <= until)
        earlier = [o.profit or 0 for o in self._ever_struck.having(SETTLED) if max(o.days) < since]
        earlier += [amount for day, amount in self._transfers if amount < 0 and day < since]
        return max(paid_in + fsum(earlier), 0) if paid_in else None

    @property
    def differences(self) -> list[Outcome]:
        """The bets that we would settle at another profit than their file has."""
        return [each for each in self.outcomes if each.checked.differs]

    @property
    def total(self) -> dict[str, Any]:
        """Of the struck bets."""
        names = (*JUDGED, "suspect", "grade", "verdict")
        return self.struck.sums() | {name: getattr(self.result, name) for name in names}

    def notices(self, matches: Matches | None) -> Iterator[str]:
        """About the bets that these matches could not settle, or not check."""
        if matches is None:
            if any(not any(o.checked.results) and not o.bet.ending for o in self.outcomes):
                yield "There are no results to settle by. Fetch them, or give --data or --demo."
        else:
            yield from overdue(self.outcomes, matches)
            stated = [each for each in self.struck.having(SETTLED) if not each.bet.ending]
            if lacking := _lacking_results(o for o in stated if o.bet.stated_profit is not None):
                yield (
                    f"Bets that this data cannot check, and that keep their file's profit: "
                    f"{_listed(lacking)}. {suggestions([leg for _, leg in lacking], matches.teams)}"
                ).rstrip()
        yield from misread_markets(each.checked for each in self.outcomes)
        if unread := [each.bet.label for each in self.outcomes if each.bet.ending == UNREAD]:
            yield f"Open bets with an unknown result: {some(unread)}. Import again with --result."


def overdue(outcomes: Iterable[Outcome], matches: Matches) -> Iterator[str]:
    """About those of some bets that are open, though the results have passed their day."""
    last = str(max(matches.date[matches.played].tolist(), default=""))
    late = [each for each in outcomes if each.status == OPEN and max(each.days) < last]
    if lacking := _lacking_results(late):
        advice = suggestions([leg for _, leg in lacking], matches.teams)
        yield (
            f"Open bets from before the latest result: {_listed(lacking)}. The data lacks "
            f"their match, or what settles them, and a struck bet's stake is held back. {advice} "
            'To correct one: backtest journal amend N --match "A v B"'
        )
    if waiting := [each.bet.label for each in late if None not in each.checked.results]:
        yield (
            f"Open bets that the score does not settle: {some(waiting)}. Their stakes are "
            "held back. Give each its --profit or --odds with: backtest journal amend N"
        )


def _lacking_results(outcomes: Iterable[Outcome]) -> list[tuple[int, Leg]]:
    """The number of each bet that has a leg without a result, and the first such leg."""
    return [
        (each.bet.id, each.bet.legs[each.checked.results.index(None)])
        for each in outcomes
        if None in each.checked.results
    ]


def _listed(legs: list[tuple[int, Leg]]) -> str:
    return some([f"bet {number}, {leg.fixture} on {leg.date}" for number, leg in legs])


def check_void_after(days: int) -> None:
    if not 0 <= days <= _LONGEST_WAIT:
        raise BacktestError(f"void-after is {days}. Give 0 to {_LONGEST_WAIT} days.")


def has_bets() -> bool:
    with opened(write=False) as db:
        return db.execute("SELECT 1 FROM bets WHERE change LIMIT 1").fetchone() is not None


@collector_paused()
def journal(
    matches: Matches | None = None,
    *,
    void_after: int = MOVES_BY,
    since: str | None = None,
    until: str | None = None,
) -> Journal:
    """Settle every bet that the matches decide, and give the journal.

    A corrected score settles its bets again. Bets on matches that are not given stay as they are.

    Args:
        matches: The results to settle by.
        void_after: How many days late a match may be played before its bets are void.
        since: The first day, month or year to report, like "2024-03".
        until: The last day, month or year to report.

    Returns:
        A `Journal`.
    """
    check_void_after(void_after)
    period = Period.of(since, until)
    with opened(write=False) as db:
        bets, results, fresh = latest_bets(db), read_results(db), {}
        if matches is not None and bets:
            legs = (leg for bet in bets for leg in bet.legs)
            fresh = changed_results(results, find_results(MatchFinder(matches, void_after), legs))
        whole = Journal(db, bets, results | fresh, period)
    if fresh:
        with opened(write=True) as db:
            write_results(db, fresh)
    return whole
