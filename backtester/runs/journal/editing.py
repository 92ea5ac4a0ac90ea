"""Changing the journal by hand. Each function makes one change, which `undo` takes back."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import log
from typing import Any

import numpy as np

from backtester.datasets.bets.bet_cells import CASHED_OUT, VOID
from backtester.datasets.bets.bet_columns import split_event
from backtester.datasets.bets.legs import Leg, backers_stake, liability
from backtester.datasets.bets.slip_words import understood, with_sides
from backtester.datasets.merging.aliases import team_name
from backtester.errors import BacktestError
from backtester.market.selections import NAMES, selection_named
from backtester.market.settlement import risk_odds
from backtester.market.sources import EXCHANGE_COMMISSION
from backtester.runs.journal.entries import (
    ADVISED,
    DELETED,
    STATED,
    STRUCK,
    Entry,
    next_number,
    now,
    opened,
    own_account,
    read_entries,
    risk_prices,
    write_change,
)
from backtester.runs.live.current_time import uk_time
from backtester.runs.settings import Settings, Share

_GREATEST = 1e15
_EXCHANGES = re.compile(r"(?i)bfe|betfair|smarkets|matchbook|betdaq|exchange")
_BETFAIR_EXCHANGE = re.compile(r"(?i)bfe|betfair ?exchange")


@dataclass(frozen=True)
class Terms:
    """The terms that a bet was really struck on. What is None stays as it is."""

    odds: float | Sequence[float] | None = None  # one price, or one for each leg
    stake: float | None = None  # the backer's, even for a lay
    liability: float | None = None
    bookmaker: str | None = None
    commission: Share | None = None
    line: float | None = None
    date: str | dt.date | None = None

    def on(self, entry: Entry) -> Entry:
        new = entry._replace(
            state=STRUCK,
            legs=self._priced(self._moved(entry.legs)),
            commission=self._rate(entry),
            bookmaker=entry.bookmaker if self.bookmaker is None else team_name(self.bookmaker),
        )
        if new.legs[0].line != entry.legs[0].line:  # the advice was about another bet
            new = new._replace(advised_odds=None, probability=None, worst_odds=None)
        return new._replace(stake=self._at_risk(entry, new.odds))

    def _rate(self, entry: Entry) -> float:
        """Unless given, the commission follows the bookmaker that a bet is first struck at."""
        if (rate := Settings(commission=self.commission).source.commission) is not None:
            return rate
        if not self.bookmaker or (entry.state != ADVISED and entry.stake):
            return entry.commission
        if not (entry.is_lay or _EXCHANGES.search(self.bookmaker)):
            return 0.0
        # Betfair takes backs as a bookmaker too, so its name alone is the exchange only for a lay.
        name = self.bookmaker + " exchange" * entry.is_lay
        moved = _BETFAIR_EXCHANGE.match(name) and not _EXCHANGES.search(entry.bookmaker)
        return entry.commission or (EXCHANGE_COMMISSION if moved else 0.0)

    def _moved(self, legs: tuple[Leg, ...]) -> tuple[Leg, ...]:
        if self.line is None and self.date is None:
            return legs
        if len(legs) > 1 or (self.line is not None and legs[0].selection is None):
            raise BacktestError("That cannot be changed in this bet. Delete it, and add it again.")
        (leg,) = legs
        if self.line is not None:
            leg = leg._replace(line=selection_named(str(leg.selection), self.line).line)
        return (leg if self.date is None else leg._replace(date=_day(self.date)),)

    def _priced(self, legs: tuple[Leg, ...]) -> tuple[Leg, ...]:
        if not (prices := [] if self.odds is None else np.ravel(self.odds).astype(float).tolist()):
            return legs
        for price in prices:
            if not 1 < price < _GREATEST:
                raise BacktestError(f"The odds are a decimal price above 1, and {price:g} is not.")
        if len(prices) == 1 < len(legs) and legs[0].odds:  # each leg takes its part of the change
            before = risk_prices(legs)
            after = before ** (log(prices[0]) / np.log(before).sum())
            prices = risk_odds(after, np.array([leg.side == "lay" for leg in legs])).tolist()
        if len(prices) != len(legs):
            raise BacktestError(f"Give --odds once for each leg of the bet, which has {len(legs)}.")
        return tuple(leg._replace(odds=price) for leg, price in zip(legs, prices, strict=True))

    def _at_risk(self, entry: Entry, odds: float | None) -> float:
        if self.liability is not None:
            if self.stake is not None or not entry.is_lay:
                raise BacktestError("--liability is for a lay, in place of --stake.")
            return _positive("The liability", self.liability)
        lay = entry.is_lay and odds is not None
        if self.stake is not None:
            stake = _positive("The stake", self.stake)
        elif lay and not entry.odds:
            return entry.stake
        else:
            stake = backers_stake(entry.stake, entry.odds or 0) if lay else entry.stake
            if entry.state == ADVISED:  # as it was shown
                stake = max(round(stake, 2), 0.01)
        return liability(stake, odds or 0) if lay else stake


def _positive(name: str, amount: float) -> float:
    if not 0 < amount <= _GREATEST:
        raise BacktestError(f"{name} is an amount above 0 and up to 1e15, and {amount:g} is not.")
    return float(amount)


def _day(date: str | dt.date | None) -> str:
    return str(uk_time(date))[:10]


def _change(verb: str, numbers: Iterable[int], edit: Callable[[Entry], Entry]) -> list[Entry]:
    """Edit all of these bets, or none."""
    wanted = list(dict.fromkeys(numbers))
    with opened(write=True) as db:
        entries = {entry.id: entry for entry in read_entries(db)}
        for number in wanted:
            if number not in entries:
                raise BacktestError(f"There is no pick {number}. List them with: backtest journal")
        edited = [edit(entries[number]) for number in wanted]
        write_change(db, f"{verb} {', '.join(map(str, wanted))}", edited)
    return edited


def confirm(*numbers: int, **terms: Any) -> list[Entry]:
    """Say that picks were struck: as advised, or on the Terms that the keywords give."""
    given = Terms(**terms)
    if len(numbers) > 1 and (given.odds or given.line is not None or given.date):
        raise BacktestError(
            "A price, a line or a date is that of one pick. Confirm each by itself."
        )
    return _change("Confirmed", numbers, given.on)


def _with_profit(entry: Entry, ending: str, profit: float) -> Entry:
    if not -round(entry.stake, 2) - 0.005 <= profit <= _GREATEST:
        raise BacktestError(
            f"Bet {entry.id} has {entry.stake:,.2f} at stake, so it cannot make {profit:,.2f}."
        )
    return entry._replace(ending=ending, stated_profit=float(profit))


def _struck(entry: Entry) -> Entry:
    if entry.state == ADVISED:
        raise BacktestError(
            f"Pick {entry.id} was never confirmed. First: backtest journal confirm {entry.id}"
        )
    return entry._replace(state=STRUCK)


def amend(number: int, *, profit: float | None = None, **terms: Any) -> Entry:
    """Correct a struck bet's Terms. A `profit` settles it at that, whatever its match says."""

    def edit(entry: Entry) -> Entry:
        new = Terms(**terms).on(_struck(entry))
        return new if profit is None else _with_profit(new, STATED, profit)

    return _change("Amended", [number], edit)[0]


def cash_out(number: int, *, returned: float | None = None, profit: float | None = None) -> Entry:
    """End a bet for what was paid back, its stake included, or else at a profit."""
    if (returned is None) == (profit is None):
        raise BacktestError("Give either what was paid back, as --returned, or the --profit.")

    def edit(entry: Entry) -> Entry:
        made = (returned or 0) - entry.stake if profit is None else profit
        return _with_profit(_struck(entry), CASHED_OUT, made)

    return _change("Cashed out", [number], edit)[0]


def void(*numbers: int) -> list[Entry]:
    """Say that bets were called off, and their stakes returned."""

    def edit(entry: Entry) -> Entry:
        return (entry if entry.state == ADVISED else _struck(entry))._replace(ending=VOID)

    return _change("Voided", numbers, edit)


def delete_picks(ids: Iterable[int]) -> None:
    """Delete all of these or none: bets that were recorded by mistake, or never placed."""
    _change("Deleted", ids, lambda entry: entry._replace(state=DELETED))


def _leg(match: str, selection: str, day: str, lay: bool, alone: bool) -> Leg:
    home, away = split_event(team_name(match))
    found = understood(with_sides(selection, [home], [away])) if away else None
    if found and found.line is None and selection_named(found.selection).market.lines:
        raise BacktestError(f'"{selection}" needs its line, like "over 2.5" or "{home} -0.5".')
    if not found and not alone:
        raise BacktestError(
            f'"{selection}" in "{match}" is not a selection that can be settled. Write the match '
            f'like "Leeds v Hull", and use a team\'s name or: {", ".join(NAMES)}.'
        )
    name, line = found or (None, None)
    return Leg(day, home, away, name, line, "lay" if lay else "back", None, dated="placed")


def add_bet(*legs: tuple[str, str], lay: bool = False, system: str = "own", **terms: Any) -> Entry:
    """Add a bet that no strategy picked. Each leg is a match, like "A v B", and a selection.

    The keywords are its Terms. Its date is that of its match or up to two weeks before, and by
    default today. A single that we do not understand stays open until it is given a profit.
    """
    day = _day(terms.pop("date", None))
    given, alone = Terms(**terms), len(legs) == 1
    if not legs or not given.odds or (given.stake is None and given.liability is None):
        raise BacktestError("A bet needs a match, a selection, --odds and --stake.")
    made = tuple(_leg(match, selection, day, lay, alone) for match, selection in legs)
    if len({leg.fixture.casefold() for leg in made}) < len(made) or (lay and not alone):
        raise BacktestError("A multiple is backed, and its legs are on different matches.")
    words = team_name(legs[0][1]) * alone
    with opened(write=True) as db:
        blank = Entry(next_number(db), own_account(db, system), STRUCK, now(), made, 0, 0, "")
        entry = given.on(blank._replace(words=words))
        write_change(db, f"Added {entry.id}", [entry])
    return entry


def deposit(amount: float) -> None:
    """Pay money into the bank or, if it is negative, take it out."""
    size = _positive("The amount", abs(amount))
    with opened(write=True) as db:
        write_change(db, f"{'Deposited' if amount > 0 else 'Withdrew'} {size:,.2f}", amount=amount)


def history() -> list[dict[str, Any]]:
    """Every change: its `id`, when it was `made`, `what` it was, and whether it is `undone`."""
    with opened(write=False) as db:
        rows = db.query("SELECT id, made, what, undone FROM changes ORDER BY id")
        return [row | {"undone": bool(row["undone"])} for row in rows]


def undo(change: int | None = None, *, redo: bool = False) -> dict[str, Any]:
    """Take back a change, by default the latest that stands. With `redo`, bring one back."""
    with opened(write=True) as db:
        rows = {
            row["id"]: row for row in db.query("SELECT * FROM changes WHERE undone = ?", [redo])
        }
        if change is None:
            standing = db.execute("SELECT max(id) FROM changes WHERE NOT undone").fetchone()[0]
            undone = [number for number in rows if number > (standing or 0)]
            change = min(undone, default=max(rows, default=0)) if redo else standing
        if change not in rows:
            raise BacktestError(
                f"There is no such change to {'redo' if redo else 'undo'}. "
                "List them with: backtest journal history"
            )
        query = """SELECT max(other.change) FROM bets AS own
            JOIN bets AS other ON other.id = own.id AND other.change > own.change
            JOIN changes ON changes.id = other.change WHERE own.change = ? AND NOT undone"""
        if later := db.execute(query, [change]).fetchone()[0]:
            raise BacktestError(f"Change {later} came later, to the same bets. Undo that first.")
        db.execute("UPDATE changes SET undone = ? WHERE id = ?", [not redo, change])
    return {name: rows[change][name] for name in ("id", "made", "what")}
