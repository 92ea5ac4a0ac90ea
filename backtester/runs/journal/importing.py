"""Adding a history of bets to the journal: each bet once, and nothing on a guess."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from backtester.datasets.bets.reader import read_bets
from backtester.datasets.bets.recorded_bet import (
    DELETED,
    IMPORTED,
    PENNY,
    UNREAD,
    VOID,
    Leg,
    RecordedBet,
)
from backtester.datasets.bets.references import intact
from backtester.datasets.files import Input, printable
from backtester.engine.bulk_tuples import collector_paused
from backtester.errors import BacktestError, some
from backtester.market.matches import Matches
from backtester.recorded.matching import MatchFinder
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
_STAKE = ("stake", "free_stake", "has_stake")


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
    leg, new = bet.legs[0], row.legs[0]
    if new.selection and (not leg.selection or same_words(bet, row)):
        leg = leg._replace(selection=new.selection, line=new.line)
    # Names that aliases gave stay when the file is read without them.
    if new.fixture != row.event or not leg.away:
        leg = leg._replace(home=new.home, away=new.away)
    if new.dated != "placed" and (new.dated == "match" or leg.dated != "match"):
        leg = leg._replace(date=new.date, dated=new.dated)
    return leg._replace(odds=leg.odds or new.odds, league=leg.league or new.league)


def _with_terms(bet: RecordedBet, row: RecordedBet) -> RecordedBet:
    """The bet as the row corrects it. A multiple keeps its legs, which a row cannot give."""
    if bet.is_multiple:
        return bet._replace(event=row.event)
    leg, new = bet.legs[0], row.legs[0]
    if leg.selection and not new.selection and same_words(bet, row):
        new = new._replace(selection=leg.selection, line=leg.line)
    if bet.state != IMPORTED and leg.fixture.casefold() == new.fixture.casefold():
        new = leg._replace(odds=new.odds)  # a pick knows its match better
    said = ("event", "words", "market_words", "place", *(_STAKE if row.has_stake else ()))
    terms = {name: getattr(row, name) for name in said}
    corrected = bet._replace(legs=(new._replace(odds=new.odds or leg.odds),), **terms)
    if bet.free_stake and corrected.stake:  # few files say that a bet was free
        corrected = corrected._replace(stake=0.0, free_stake=corrected.stake)
    if "T" in (row.placed or row.row_date or "") or not bet.placed:
        corrected = corrected._replace(placed=row.placed, row_date=row.row_date)
    return corrected._replace(stated_profit=bet.profit_on_terms_of(corrected))


def _with_ending(bet: RecordedBet, row: RecordedBet, earlier: Sequence[Version]) -> RecordedBet:
    """The bet as the row says that it ended, unless a hand or a better record says otherwise."""
    if bet.state != IMPORTED and bet.ending not in ("", UNREAD):
        return bet
    ending = row.ending, row.stated_profit
    # Format 2 took some figures from files that the reader now knows better than to take.
    misread_then = bet.implied is None and bet.state == IMPORTED and bet.file == row.file
    if bet.stated_profit is not None and not misread_then:
        vaguer = row.implied and bet.implied not in (None, True) and row.ending != VOID
        superseded = any((old.ending, old.stated_profit) == ending for _, old in earlier)
        if row.stated_profit is None or vaguer or superseded:
            return bet
    if ending == (bet.ending, bet.stated_profit) and (bet.implied is None or row.implied):
        return bet
    return bet._replace(
        ending=row.ending,
        stated_profit=row.profit_on_terms_of(bet) if row.implied else row.stated_profit,
        before_commission=row.before_commission,
        implied=row.implied,
    )


def _with_reading(bet: RecordedBet, row: RecordedBet) -> RecordedBet:
    """An imported bet, with what its row says or is now read to say more exactly."""
    if (leg := _better_leg(bet, row)).meaning != bet.legs[0].meaning or not bet.words:
        bet = bet._replace(words=row.words, market_words=row.market_words)
    new = bet._replace(legs=(leg,))
    if row.has_stake and not bet.has_stake:
        new = new._replace(**{name: getattr(row, name) for name in _STAKE})
    elif row.is_free:
        new = new._replace(stake=0.0, free_stake=row.free_stake or bet.free_stake)
    return new._replace(stated_profit=bet.profit_on_terms_of(new)) if bet.implied else new


def _merged(
    pair: Pair,
    row: RecordedBet,
    versions: Sequence[Version],
    account: Callable[[str], int],
    update: bool,
) -> RecordedBet:
    bet, earlier = versions[-1].bet, () if update else versions[:-1]
    if pair.bet is not bet:  # the row is from before a correction
        return bet if bet.state == DELETED else _with_ending(bet, row, versions[:-1])
    bet = _with_details(bet, row, account)
    if bet.state == DELETED:
        return bet
    if pair.relation is not Relation.SAME:
        bet, earlier = _with_terms(bet, row), ()
    elif bet.state == IMPORTED:
        bet = _with_reading(bet, row)
    if row.commission is not None and (bet.state == IMPORTED or not bet.commission):
        bet = bet._replace(commission=row.commission)
    return _with_ending(bet, row, earlier)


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
    """Add the bets of a file that the journal lacks: all of them, or none.

    A row that may be either a correction or another bet stops the import, unless `update` or `add`
    says which.

    Args:
        file: A bookmaker's statement or a list of bets.
        system: The account for rows that name no system.
        commission: The commission for rows that state none, like "2%".
        update: Whether such rows correct the stored bets.
        add: Whether such rows are other bets.
        matches: Matches whose kick-offs tell a kick-off from the time of a bet.
        **reading: How to read the file: `columns`, `date_order`, `zone`, `odds_format` and
            `aliases` as for `load`, and `results`, like `{"ganhou": "won"}`.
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
        pairing = Pairing(
            rows, stored.values(), Identity(MatchFinder(matches) if matches else None)
        )
        _resolve(pairing, rows, update, add)
        merged = [_merged(p, rows[p.row], stored[p.bet.id], account, update) for p in pairing.pairs]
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
            name = printable(rows[0].file)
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
        elif pair.relation is not Relation.SAME:
            corrected.append(f"bet {old.id} was {old}, and is now {new}")
        elif old.stated_profit not in (None, new.stated_profit):
            after = "none" if new.stated_profit is None else f"{new.stated_profit:+,.2f}"
            resettled.append(f"bet {old.id}, from {old.stated_profit:+,.2f} to {after}")
        elif pair.bet is not old:
            outdated.append(f"{row.place} is now bet {old.id}, {old}")
        elif old.state == IMPORTED and _other_profit(row, new):
            outdated.append(f"{row.place} is bet {old.id}, at {new.stated_profit:+,.2f}")
    said = {
        "Bets that the file corrects": corrected,
        "Bets whose profit has changed in the file": resettled,
        "Rows that differ from a later or fuller record of their bet, which stays": outdated,
        "Rows whose bets you deleted, and that stay out": deleted,
    }
    return [f"{what}: {some(bets)}." for what, bets in said.items() if bets]


def _other_profit(row: RecordedBet, bet: RecordedBet) -> bool:
    if row.stated_profit is None or bet.stated_profit is None or not row.has_stake:
        return False
    return abs(row.stated_profit - bet.stated_profit) > PENNY
