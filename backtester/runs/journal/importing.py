"""Adding a history of bets to the journal, each bet once."""

from __future__ import annotations

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from backtester.datasets.bets.legs import WINDOWS
from backtester.datasets.bets.reader import ListedBet, read_bets, some
from backtester.datasets.files import Input, printable
from backtester.engine.bulk_tuples import collector_paused
from backtester.runs.journal.entries import (
    ADVISED,
    DELETED,
    IMPORTED,
    Entry,
    next_number,
    now,
    opened,
    own_account,
    read_entries,
    write_change,
)
from backtester.runs.settings import Settings, Share


@dataclass(frozen=True)
class Imported:
    added: int
    updated: int  # such as a bet that was still open in the file before
    known: int
    notices: list[str]


def _row(bet: ListedBet) -> str:
    """All that the file says of a bet when it is struck."""
    return f"{bet.identity}|{bet.bookmaker}|{bet.system}".casefold()


def _identity(bet: ListedBet) -> str:
    return f"{_row(bet)}\n{bet.leg.odds}|{bet.stake:.2f}"


def _terms(bet: ListedBet | Entry) -> Hashable:
    leg = bet.leg if isinstance(bet, ListedBet) else bet.legs[0]
    on = leg.home.casefold(), leg.away.casefold(), leg.selection, leg.line, leg.side
    return *on, round(leg.odds or 0, 2), round(bet.stake, 2)


def _days_apart(bet: ListedBet, entry: Entry) -> int:
    first, second = map(dt.date.fromisoformat, (bet.leg.date, entry.legs[0].date))
    return abs((first - second).days)


class _Pairing:
    """Pairs a file's bets with the journal's, one to one, as two alike are two bets."""

    def __init__(self, bets: Iterable[ListedBet]) -> None:
        self.left, self.paired = list(bets), set[int]()

    def by(
        self,
        of_bet: Callable[[ListedBet], Hashable],
        entries: Iterable[tuple[Hashable, Entry]],
        fits: Callable[[ListedBet, Entry], bool] = lambda *_: True,
    ) -> list[tuple[ListedBet, Entry]]:
        waiting = defaultdict(list)
        for key, entry in entries:
            if entry.id not in self.paired:
                waiting[key].append(entry)
        if not waiting:
            return []
        pairs, left = [], []
        for bet in self.left:
            alike = waiting.get(of_bet(bet), [])
            if (at := next((n for n, e in enumerate(alike) if fits(bet, e)), None)) is None:
                left.append(bet)
            else:
                pairs.append((bet, alike.pop(at)))
        self.left = left
        self.paired.update(entry.id for _, entry in pairs)
        return pairs


def _updated(entry: Entry, bet: ListedBet, rate: float | None) -> Entry:
    """What the file now says, but for anything that was put in by hand."""
    if entry.state == DELETED:
        return entry
    entry = entry._replace(identity=_identity(bet))
    if bet.profit is not None and (entry.state == IMPORTED or not entry.ending):
        entry = entry._replace(stated_profit=bet.profit, ending=bet.result)
    if entry.state != IMPORTED:
        return entry
    commission = next(c for c in (bet.commission, rate, entry.commission) if c is not None)
    # Names that aliases gave before are kept when the file is read without them.
    renamed = f"|{bet.leg.home}|{bet.leg.away}|".casefold() not in bet.identity
    leg = bet.leg if renamed or not entry.legs[0].selection else entry.legs[0]
    legs = (leg._replace(odds=bet.leg.odds),)
    return entry._replace(legs=legs, stake=bet.stake, commission=commission)


def _new(bet: ListedBet, number: int, account: int, recorded: str, rate: float | None) -> Entry:
    return Entry(
        number,
        account,
        IMPORTED,
        recorded,
        (bet.leg,),
        bet.stake,
        (rate or 0.0) if bet.commission is None else bet.commission,
        bet.bookmaker,
        bet.probability,
        ending=bet.result,
        stated_profit=bet.profit,
        placed=bet.placed,
        words=bet.words,
        identity=_identity(bet),
        place=bet.place,
    )


@collector_paused()
def import_bets(
    file: Input, *, system: str = "imported", commission: Share | None = None, **reading: Any
) -> Imported:
    """Add the bets of a file that the journal lacks: all of them, or none if it is stopped.

    `system` and `commission` are for the rows that have none of their own. The other keywords
    say how to read the file: `columns`, `date_order`, `odds_format` and `aliases`.
    """
    rate, listed = Settings(commission=commission).source.commission, read_bets(file, **reading)
    notices, pairing = list(listed.notices), _Pairing(bet for bet in listed.bets if bet.stake)
    if unstaked := [bet.place for bet in listed.bets if not bet.stake]:
        notices.append(f"Rows with a stake of 0, which were left out: {some(unstaked)}.")
    with opened(write=True) as db:
        entries = read_entries(db, deleted=True)
        imported = [(entry.identity, entry) for entry in entries if entry.identity]
        same = pairing.by(_identity, imported)
        # A row of a file that was imported before, in which a price or a stake has been corrected.
        corrected = pairing.by(
            _row,
            ((identity.partition("\n")[0], entry) for identity, entry in imported),
            lambda bet, entry: bool(same) or bet.place == entry.place,
        )
        by_hand = (e for e in entries if not e.identity and e.state not in (ADVISED, DELETED))
        confirmed = pairing.by(
            _terms,
            ((_terms(entry), entry) for entry in by_hand if len(entry.legs) == 1),
            lambda bet, entry: _days_apart(bet, entry) <= WINDOWS["placed"][1],
        )
        pairs = [*same, *corrected, *confirmed]
        updated = [new for bet, entry in pairs if (new := _updated(entry, bet, rate)) != entry]
        account, recorded = cache(partial(own_account, db)), now()
        added = [
            _new(bet, number, account(bet.system or system), recorded, rate)
            for number, bet in enumerate(pairing.left, start=next_number(db))
        ]
        if added or updated:
            name = printable(listed.bets[0].place.rpartition(",")[0])
            what = f"Imported {name}: {len(added):,} added, {len(updated):,} updated"
            write_change(db, what, [*updated, *added])
    if corrected:
        places = [f"{bet.place} is bet {entry.id}" for bet, entry in corrected]
        notices.append(f"Bets whose price or stake has changed in the file: {some(places)}.")
    return Imported(len(added), len(updated), len(pairs) - len(updated), notices)
