"""Adding a history of bets to the journal: each bet once, and nothing on a guess."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from backtester.datasets.bets.reader import read_bets
from backtester.datasets.bets.recorded_bet import DELETED, IMPORTED, UNREAD, Leg, RecordedBet
from backtester.datasets.bets.references import intact
from backtester.datasets.files import Input, printable
from backtester.engine.bulk_tuples import collector_paused
from backtester.errors import BacktestError, some
from backtester.market.matches import Matches
from backtester.recorded.matching import Schedule
from backtester.runs.journal.identity import (
    Identity,
    Relation,
    same_words,
    size,
    stated_bookmaker,
    stated_system,
)
from backtester.runs.journal.pairing import Pair, Pairing
from backtester.runs.journal.stored import (
    IMPORTED_SYSTEM,
    Version,
    next_number,
    now,
    opened,
    own_account,
    read_versions,
    write_change,
)
from backtester.runs.settings import Settings, Share

_MOST_LISTED = 20


@dataclass(frozen=True)
class Imported:
    added: int
    updated: int  # such as a bet that was still open in the file before
    known: int
    notices: list[str]


def _with_details(bet: RecordedBet, row: RecordedBet, account: Callable[[str], int]) -> RecordedBet:
    """The bet with what only the row states, so that it cannot stand for another bet later."""
    if stated_system(row.strategy) and not stated_system(bet.strategy):
        bet = bet._replace(strategy=row.strategy, account=account(row.strategy))
    if row.bookmaker and not stated_bookmaker(bet.bookmaker):
        bet = bet._replace(bookmaker=row.bookmaker)
    if intact(row.reference) and not intact(bet.reference):
        bet = bet._replace(reference=row.reference)
    if not bet.event:
        bet = bet._replace(event=row.event, place=row.place)
    placed = max(bet.placed or "", row.placed or "", key=len) or None
    return bet._replace(
        placed=placed, row_date=max(bet.row_date or "", row.row_date or "", key=len) or None
    )


def _better_leg(bet: RecordedBet, row: RecordedBet) -> Leg:
    """An imported bet's leg, with what the row says or is now read to say more exactly."""
    leg, new = bet.legs[0], row.legs[0]
    if new.selection and (not leg.selection or same_words(bet, row)):
        leg = leg._replace(selection=new.selection, line=new.line)
    if new.fixture != row.event:  # through aliases, whose names stay when they are not given
        leg = leg._replace(home=new.home, away=new.away)
    if new.dated != "placed" and (new.dated == "match" or leg.dated != "match"):
        leg = leg._replace(date=new.date, dated=new.dated)
    return leg._replace(odds=leg.odds or new.odds)


def _with_terms(bet: RecordedBet, row: RecordedBet) -> RecordedBet:
    """The bet as the row corrects it. A multiple keeps its legs, which a row cannot give."""
    if bet.is_multiple:
        return bet._replace(event=row.event)
    leg, new = bet.legs[0], row.legs[0]
    if leg.selection and not new.selection and same_words(bet, row):
        new = new._replace(selection=leg.selection, line=leg.line)
    if bet.state != IMPORTED and leg.fixture.casefold() == new.fixture.casefold():
        new = leg._replace(odds=new.odds)  # a pick knows its match better
    said = ("stake", "free_stake", "event", "words", "market_words", "place")
    terms = {name: getattr(row, name) for name in said}
    corrected = bet._replace(legs=(new._replace(odds=new.odds or leg.odds),), **terms)
    return corrected._replace(
        stated_profit=bet.profit_on_terms_of(corrected), row_date=row.row_date or bet.row_date
    )


def _with_ending(bet: RecordedBet, row: RecordedBet, versions: Sequence[Version]) -> RecordedBet:
    """The bet as the row says that it ended, unless a hand or a later file has said otherwise."""
    if bet.state != IMPORTED and bet.ending not in ("", UNREAD):
        return bet
    ending = row.ending, row.stated_profit
    if bet.stated_profit is not None and (
        row.stated_profit is None
        or any((old.ending, old.stated_profit) == ending for _, old in versions)
    ):
        return bet
    return bet._replace(
        ending=row.ending,
        stated_profit=row.stated_profit,
        before_commission=row.before_commission,
    )


def _merged(
    pair: Pair,
    row: RecordedBet,
    versions: Sequence[Version],
    account: Callable[[str], int],
) -> RecordedBet:
    bet = versions[-1].bet
    if bet.state == DELETED:
        return bet
    if pair.bet is not bet:  # the row is from before a correction
        row = row._replace(stated_profit=row.profit_on_terms_of(bet))
        return bet if bet.stated_profit is not None else _with_ending(bet, row, versions)
    bet = _with_details(bet, row, account)
    if pair.relation is not Relation.SAME:
        bet, versions = _with_terms(bet, row), ()
    elif bet.state == IMPORTED:
        if (leg := _better_leg(bet, row))[3:5] != bet.legs[0][3:5] or not bet.words:
            bet = bet._replace(words=row.words, market_words=row.market_words)
        bet = bet._replace(legs=(leg,))
        if row.is_free:
            bet = bet._replace(stake=0.0, free_stake=row.free_stake or bet.free_stake)
    if row.commission is not None and (bet.state == IMPORTED or not bet.commission):
        bet = bet._replace(commission=row.commission)
    return _with_ending(bet, row, versions)


def _refusal(rows: Sequence[RecordedBet], doubts: Sequence[Pair], fix: str) -> BacktestError:
    listed = [
        f"  {rows[pair.row].place}: {rows[pair.row]}\n    may be bet {pair.bet.id}: {pair.bet}"
        for pair in doubts[:_MOST_LISTED]
    ]
    if more := len(doubts[_MOST_LISTED:]):
        listed.append(f"  and {more:,} more")
    count = len({pair.row for pair in doubts})
    said = f"Nothing was imported. Rows that may be either corrections or other bets: {count:,}."
    return BacktestError("\n".join([said, *listed, fix]))


def _resolve(pairing: Pairing, rows: Sequence[RecordedBet], update: bool, add: bool) -> None:
    if update:
        for term in (size, lambda bet: bet.odds, lambda bet: None):  # the nearest first
            pairing.take([p for p in pairing.doubts if term(rows[p.row]) == term(p.bet)])
    if not add and (doubts := pairing.doubts):
        fix = (
            "Which bet each corrects is not clear. Amend those bets by hand, then import again."
            if update
            else "Give --update to correct those bets, or --add to keep both. If some are of each "
            "kind, amend those that are corrected, then give --add."
        )
        raise _refusal(rows, doubts, fix)


@collector_paused()
def import_bets(
    file: Input,
    *,
    system: str = IMPORTED_SYSTEM,
    commission: Share | None = None,
    update: bool = False,
    add: bool = False,
    matches: Matches | None = None,
    **reading: Any,
) -> Imported:
    """Add the bets of a file that the journal lacks: all of them, or none if it is stopped.

    `system` and `commission` are for the rows that have none of their own. A row that may be
    either a correction or another bet stops the import, unless `update` or `add` says which.
    `matches` tell a kick-off from the time of a bet. The other keywords say how to read the file:
    `columns`, `date_order`, `odds_format`, `aliases` and `results`.
    """
    if update and add:
        raise BacktestError("--update and --add are opposites. Give one of them.")
    rate, listed = Settings(commission=commission).source.commission, read_bets(file, **reading)
    rows = listed.bets
    if rate is not None or system != IMPORTED_SYSTEM:
        rows = [
            row._replace(
                strategy=row.strategy or system,
                commission=rate if row.commission is None else row.commission,
            )
            for row in rows
        ]
    with opened(write=True) as db:
        stored, account, recorded = read_versions(db), cache(partial(own_account, db)), now()
        pairing = Pairing(rows, stored.values(), Identity(Schedule(matches) if matches else None))
        _resolve(pairing, rows, update, add)
        merged = [_merged(p, rows[p.row], stored[p.bet.id], account) for p in pairing.pairs]
        updated = [bet for bet in merged if bet != stored[bet.id][-1].bet]
        added = [
            row._replace(
                id=number,
                account=account(row.strategy or system),
                recorded=recorded,
                commission=row.commission or 0.0,
            )
            for number, row in enumerate(pairing.new_rows, start=next_number(db))
        ]
        if added or updated:
            name = printable(str(rows[0].place).rpartition(",")[0])
            what = f"Imported {name}: {len(added):,} added, {len(updated):,} updated"
            needs = {change for bet in merged for change, _ in stored[bet.id]}
            write_change(db, what, [*updated, *added], needs)
    notices = [*listed.notices, *_notices(rows, pairing.pairs, merged, stored)]
    return Imported(len(added), len(updated), len(merged) - len(updated), notices)


def _notices(
    rows: Sequence[RecordedBet],
    pairs: Sequence[Pair],
    merged: Sequence[RecordedBet],
    stored: dict[int, list[Version]],
) -> list[str]:
    """About all that changed in a stored bet's money, or that the file has and the journal not."""
    corrected, resettled, outdated, deleted = list[str](), list[str](), list[str](), list[str]()
    for pair, new in zip(pairs, merged, strict=True):
        old, row = stored[new.id][-1].bet, rows[pair.row]
        if old.state == DELETED:
            deleted.append(f"{row.place} is bet {old.id}")
        elif pair.bet is not old:
            outdated.append(f"{row.place} is now bet {old.id}, {old}")
        elif pair.relation is not Relation.SAME:
            corrected.append(f"bet {old.id} was {old}, and is now {new}")
        elif old.stated_profit not in (None, new.stated_profit):
            resettled.append(
                f"bet {old.id}, from {old.stated_profit:+,.2f} to {new.stated_profit:+,.2f}"
            )
        elif old.state == IMPORTED and row.stated_profit not in (None, new.stated_profit):
            outdated.append(f"{row.place} is bet {old.id}, now at {new.stated_profit:+,.2f}")
    said = {
        "Bets that the file corrects": corrected,
        "Bets whose profit has changed in the file": resettled,
        "Rows whose bets were corrected since, and stay so": outdated,
        "Rows whose bets you deleted, and that stay out": deleted,
    }
    return [f"{what}: {some(bets)}." for what, bets in said.items() if bets]
