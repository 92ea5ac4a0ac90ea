"""Changing the journal by hand. Each function makes one change, which `undo` takes back."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product
from typing import Any

from backtester.datasets.bets.recorded_bet import (
    ADVISED,
    CASHED_OUT,
    DELETED,
    IMPORTED,
    MOVES_BY,
    STATED,
    STRUCK,
    VOID,
    Leg,
    RecordedBet,
)
from backtester.datasets.bets.slip_words import understood, with_sides
from backtester.datasets.parsing.values.team_names import split_event, team_name
from backtester.errors import BacktestError
from backtester.market.matches import Matches
from backtester.market.selections import NAMES, selection_named
from backtester.recorded.matching import MatchFinder, key
from backtester.recorded.team_names import likely_match
from backtester.runs.journal.identity import Identity
from backtester.runs.journal.pairing import Pairing
from backtester.runs.journal.stored import (
    OWN_SYSTEM,
    latest_bets,
    next_number,
    now,
    opened,
    own_account,
    read_results,
    read_versions,
    write_change,
)
from backtester.runs.journal.terms import GREATEST, Terms, day_of, on_match, on_selection, positive

Number = int | str  # a bet's number, a range like "5-8", or "last"
_RANGE = re.compile(r"(\d{1,30})(?:[-–](\d{1,30}))?")


def _numbers(given: Iterable[Number], bets: Mapping[int, RecordedBet]) -> Iterator[int]:
    for word in (part.strip().lower() for each in given for part in str(each).split(",")):
        if word == "last" and bets:
            yield max(bets)
        elif (found := _RANGE.fullmatch(word)) and int(found[1]) <= int(found[2] or found[1]):
            first, last = int(found[1]), int(found[2] or found[1])
            for end in {first, last} - bets.keys():
                raise BacktestError(
                    f"There is no pick {end}. List them with: backtest journal --all"
                )
            yield from (number for number in range(first, last + 1) if number in bets)
        elif word:
            raise BacktestError(f'"{word}" is no bet of the journal. Give one like 7, 5-8 or last.')


def numbered(*numbers: Number) -> list[int]:
    """The numbers that words like "5-8" and "last" stand for."""
    with opened(write=False) as db:
        return list(dict.fromkeys(_numbers(numbers, {bet.id: bet for bet in latest_bets(db)})))


def _change(
    verb: str, numbers: Iterable[Number], edit: Callable[[RecordedBet], RecordedBet]
) -> list[RecordedBet]:
    """Edit all of these bets, or none."""
    with opened(write=True) as db:
        bets = {bet.id: bet for bet in latest_bets(db)}
        if not (wanted := list(dict.fromkeys(_numbers(numbers, bets)))):
            raise BacktestError("Give the number of a bet. List them with: backtest journal --all")
        edited = [edit(bets[number]) for number in wanted]
        write_change(db, f"{verb} {', '.join(map(str, wanted))}", edited)
    return edited


def _one(number: Number) -> list[int]:
    if len(numbers := numbered(number)) != 1:
        raise BacktestError(f'This takes one bet, and "{number}" is {len(numbers)}.')
    return numbers


def _waiting_picks() -> list[int]:
    """The unconfirmed picks of the latest recording, and any others still open in its round."""
    with opened(write=False) as db:
        results = read_results(db)
        picks = [own for own in read_versions(db).values() if own[0].bet.advised_odds]
    recording = max((own[0].change for own in picks), default=0)
    latest = {own[0].bet.id: own[0].bet.date for own in picks if own[0].change == recording}
    round_began = min(latest.values(), default=dt.date.max) - dt.timedelta(MOVES_BY)
    return [
        bet.id
        for bet in (own[-1].bet for own in picks)
        if bet.state == ADVISED and not bet.ending and bet.date >= round_began
        if bet.id in latest or any(key(leg) not in results for leg in bet.legs)
    ]


def confirm(*numbers: Number, **terms: Any) -> list[RecordedBet]:
    """Say that picks were struck, as advised or on other terms.

    Args:
        *numbers: The bets' numbers, ranges like "5-8", or "last". "all" stands for the latest
            picks, never for those of an earlier round.
        **terms: Any of `odds` (one price, or one for each leg), `stake` (the backer's, even for a
            lay), `liability`, `bookmaker`, `commission`, `line`, `date` and `free`.

    Returns:
        The bets as they now stand.
    """
    given = Terms(**terms)
    if [str(number).lower() for number in numbers] == ["all"]:
        numbers = tuple(_waiting_picks())
        if not numbers:
            raise BacktestError("None of the latest picks is waiting to be confirmed.")
    if len(numbered(*numbers)) > 1 and (given.odds or given.line is not None or given.date):
        raise BacktestError(
            "A price, a line or a date is that of one pick. Confirm each by itself."
        )
    _refuse_imported(numbered(*numbers), given)
    return _change("Confirmed", numbers, given.on)


def _refuse_imported(numbers: list[int], given: Terms) -> None:
    """A statement that was imported first has these bets already. A stated price shows if not."""
    with opened(write=False) as db:
        stored = read_versions(db)
    picks = [given.on(bet) for n in numbers if (bet := stored[n][-1].bet).state == ADVISED]
    imported = [own for own in stored.values() if own[0].bet.state == IMPORTED]
    imported = [own for own in imported if own[-1].bet.state != DELETED]
    pairing = Pairing(picks, imported, Identity(None))
    for pair in pairing.pairs if given.odds else (*pairing.pairs, *pairing.doubts):
        raise BacktestError(
            f"Nothing was confirmed. Pick {picks[pair.row].id} seems to have been imported as bet "
            f"{pair.bet.id}: {pair.bet}. If you struck both, confirm the pick with its own --odds "
            "or --bookmaker, or add it."
        )


def _with_profit(bet: RecordedBet, ending: str, profit: float) -> RecordedBet:
    if not -round(bet.stake, 2) - 0.005 <= profit <= GREATEST:
        raise BacktestError(
            f"Bet {bet.id} has {bet.stake:,.2f} at stake, so it cannot make {profit:,.2f}."
        )
    return bet._replace(ending=ending, stated_profit=float(profit))


def _struck(bet: RecordedBet) -> RecordedBet:
    if bet.state == ADVISED:
        raise BacktestError(
            f"Pick {bet.id} was never confirmed. First: backtest journal confirm {bet.id}"
        )
    return bet._replace(state=STRUCK)


def amend(
    number: Number,
    *,
    match: str | None = None,
    selection: str | None = None,
    profit: float | None = None,
    matches: Matches | Iterable[Matches] = (),
    **terms: Any,
) -> RecordedBet:
    """Correct a struck bet.

    Args:
        number: The bet's number, or "last".
        match: The right match, like "A v B".
        selection: The right selection.
        profit: The profit to settle the bet at, whatever the match's result.
        matches: Matches to check the match against. Other spellings, and swapped sides, are
            refused.
        **terms: The bet's price, stake and other terms, as for `confirm`.

    Returns:
        The bet as it now stands.
    """

    def edit(bet: RecordedBet) -> RecordedBet:
        new = bet if match is None else on_match(bet, match, selection is None)
        new = Terms(**terms).on(_struck(new if selection is None else on_selection(new, selection)))
        old_matches = {leg.fixture for leg in bet.legs}
        _ask_if_mistyped([leg for leg in new.legs if leg.fixture not in old_matches], matches)
        return new if profit is None else _with_profit(new, STATED, profit)

    return _change("Amended", _one(number), edit)[0]


def cash_out(
    number: Number, *, returned: float | None = None, profit: float | None = None
) -> RecordedBet:
    """End a bet early.

    Args:
        number: The bet's number, or "last".
        returned: What was paid back, the stake included.
        profit: The profit, in place of `returned`.

    Returns:
        The bet as it now stands.
    """
    if (returned is None) == (profit is None):
        raise BacktestError("Give either what was paid back, as --returned, or the --profit.")

    def edit(bet: RecordedBet) -> RecordedBet:
        made = (returned or 0) - bet.stake if profit is None else profit
        return _with_profit(_struck(bet), CASHED_OUT, made)

    return _change("Cashed out", _one(number), edit)[0]


def void(*numbers: Number) -> list[RecordedBet]:
    """Say that bets were called off, and their stakes returned.

    Args:
        *numbers: The bets' numbers, ranges like "5-8", or "last".

    Returns:
        The bets as they now stand.
    """

    def edit(bet: RecordedBet) -> RecordedBet:
        return (bet if bet.state == ADVISED else _struck(bet))._replace(ending=VOID)

    return _change("Voided", numbers, edit)


def delete_picks(ids: Iterable[Number]) -> list[RecordedBet]:
    """Delete bets that were recorded by mistake or never placed: all of them, or none.

    Args:
        ids: The bets' numbers, ranges like "5-8", or "last".

    Returns:
        The deleted bets.
    """
    return _change("Deleted", ids, lambda bet: bet._replace(state=DELETED))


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


def _ask_if_mistyped(legs: Iterable[Leg], known: Matches | Iterable[Matches]) -> None:
    schedules = list(map(MatchFinder, [known] if isinstance(known, Matches) else known))
    lacking = [leg for leg in legs if leg.away and all(s.row(leg) is None for s in schedules)]
    for leg, schedule in product(lacking, schedules):
        if (row := likely_match(schedule, leg)) is not None:
            matches = schedule.matches
            raise BacktestError(
                f'The data has no "{leg.fixture}" within two weeks of {leg.date}. Did you mean '
                f'"{matches.describe(row)}", on {matches.date[row]}? Nothing was changed. If the '
                "match is as you typed it, give --force."
            )


def add_bet(
    *legs: tuple[str, str],
    lay: bool = False,
    system: str = OWN_SYSTEM,
    matches: Matches | Iterable[Matches] = (),
    **terms: Any,
) -> RecordedBet:
    """Add a bet that no strategy picked.

    Its date is the match's or up to two weeks before, and by default today. A single that we do not
    understand stays open until it is given a profit.

    Args:
        *legs: Each a pair of a match, like "A v B", and a selection.
        lay: Whether the bet is a lay.
        system: The name of the account to keep the bet in.
        matches: Matches to check the match against. Other spellings, and swapped sides, are
            refused.
        **terms: The bet's price, stake and other terms, as for `confirm`.

    Returns:
        The new bet.
    """
    day = day_of(terms.pop("date", None))
    given, alone = Terms(**terms), len(legs) == 1
    if not legs or not given.odds or (given.stake is None and given.liability is None):
        raise BacktestError("A bet needs a match, a selection, --odds and --stake.")
    made = tuple(_leg(match, selection, day, lay, alone) for match, selection in legs)
    if len({leg.fixture.casefold() for leg in made}) < len(made) or (lay and not alone):
        raise BacktestError("A multiple is backed, and its legs are on different matches.")
    _ask_if_mistyped(made, matches)
    words = team_name(legs[0][1]) if alone else ""
    bet = given.on(RecordedBet(made, 0, 0, "", ADVISED, system, words=words, recorded=now()))
    with opened(write=True) as db:
        bet = bet._replace(id=next_number(db), account=own_account(db, system))
        write_change(db, f"Added {bet.id}", [bet])
    return bet


def deposit(amount: float, *, date: str | dt.date | None = None) -> None:
    """Pay money into the bank, or take money out.

    Args:
        amount: The amount, negative for a withdrawal.
        date: The day on which the money moved. By default, today.
    """
    size, day = positive("The amount", abs(amount)), day_of(date)
    if day > day_of(None):
        raise BacktestError(f"{day} is still to come. Record the money once it has moved.")
    what = f"{'Deposited' if amount > 0 else 'Withdrew'} {size:,.2f}"
    with opened(write=True) as db:
        write_change(db, f"{what} on {day}" if date else what, amount=amount, day=day)
