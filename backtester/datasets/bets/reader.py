"""Reading a list of bets, for `tips` and for the journal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from backtester.datasets.bets import betfair_statement
from backtester.datasets.bets.bet_cells import CASHED_OUT, VOID, BetCells
from backtester.datasets.bets.bet_columns import (
    BET_FIELDS,
    DATES,
    DATES_IN_TURN,
    find_bet_fields,
    lacks_for_bets,
)
from backtester.datasets.bets.legs import Leg
from backtester.datasets.bets.slip_words import understood, with_sides
from backtester.datasets.files import Input, as_list, expand
from backtester.datasets.merging.aliases import read_aliases
from backtester.datasets.parsing.checks.bad_rows import without_bad_rows
from backtester.datasets.parsing.formats.tables import TextTable, read_tables, shown
from backtester.datasets.parsing.header.headings import squash
from backtester.datasets.reading import Aliases, DateOrder, OddsFormat, Reading
from backtester.errors import BacktestError, unknown
from backtester.market.selections import selection_named, share_table

_EXAMPLES = 3


class ListedBet(NamedTuple):
    leg: Leg
    stake: float  # at risk, which for a lay is its liability
    commission: float | None
    bookmaker: str
    system: str
    probability: float | None
    result: str  # CASHED_OUT, VOID, or nothing where the match decides
    profit: float | None  # the file's own
    placed: str | None  # the moment, where the file has it
    words: str  # what it is on, as the file says it
    identity: str  # the file's own date, match, words and number for it
    place: str


@dataclass(frozen=True)
class BetList:
    bets: list[ListedBet]
    notices: list[str]


def some(examples: Sequence[str]) -> str:
    """A count, with the first few."""
    return f"{len(examples):,} ({'; '.join(examples[:_EXAMPLES])})"


@cache
def _can_push(selection: str, line: float | None) -> bool:
    return bool((share_table(selection_named(selection, line)) == 0).any())


def _bets(table: TextTable, reading: Reading) -> list[ListedBet]:
    cells = BetCells(table, find_bet_fields(table.header, reading.columns), reading)
    (days, dated), (sides, markets), odds = (
        cells.days(DATES),
        cells.sides_and_markets(),
        cells.odds(),
    )
    stakes = cells.stakes(sides, odds)
    commissions = cells.commissions(sides, odds, stakes)
    results, profits = cells.outcomes(sides, odds, stakes, commissions)
    events, selections, ids = cells.events(), cells.texts("selection"), cells.texts("id")
    bookmakers, systems, placed = cells.texts("bookmaker"), cells.texts("system"), cells.placed()
    own_lines, home_lines = cells.lines("handicap"), cells.lines("line")
    # The day that it was placed is in the file from the first, unlike the day that it was settled.
    first_days = cells.days(DATES_IN_TURN)[0]
    probabilities, bets = cells.probabilities(), []

    @cache
    def names(team: str) -> tuple[str, ...]:
        """Its name in the data first."""
        return tuple(dict.fromkeys((reading.aliases.get(team.casefold(), team), team)))

    for row, (event, text, market) in enumerate(zip(events, selections, markets, strict=True)):
        home, away = map(names, event)
        texts = (with_sides(each, home, away) if each else "" for each in (names(text)[0], market))
        found = understood(*texts, own_lines[row], home_lines[row]) if all(event) else None
        selection, line = found or (None, None)
        on = days[row], home[0], away[0], selection, line
        words = f"{market}: {text}" if market and text else market or text
        # A push is void to a bookmaker, but it is a bet that the match decided.
        pushed = results[row] == VOID and found and _can_push(*found)
        bets.append(
            ListedBet(
                Leg(*on, sides[row], odds[row], dated=dated[row]),
                stakes[row],
                commissions[row],
                bookmakers[row],
                systems[row],
                probabilities[row],
                "" if pushed else results[row],
                profits[row],
                placed[row],
                words,
                "|".join((first_days[row], *event, words, sides[row], ids[row])).casefold(),
                table.place(row),
            )
        )
    return bets


def _table_bets(table: TextTable, reading: Reading, notices: list[str]) -> list[ListedBet]:
    if not len(table):
        return []
    header, nine = table.header, []
    if lacks_for_bets(header, reading.columns):
        nine = betfair_statement.statement_columns(header)
        table = betfair_statement.as_plain_list(table, nine)
    fields = find_bet_fields(table.header, reading.columns)
    used = nine or fields.values()
    if unused := [shown(name) for n, name in enumerate(header) if name and n not in used]:
        notices.append(f"Columns of {table.name} that were not used: {', '.join(unused)}.")
    if fields.keys().isdisjoint(("stake", "backers_stake", "liability")):
        notices.append(f"{table.name} has no column of stakes, so each bet has a stake of 1.")
    is_bet = BetCells(table, fields, reading).are_bets()
    bets, faults = without_bad_rows(table.where(is_bet), partial(_bets, reading=reading))
    left_out = [f"{fault.place}: {fault.detail}" for fault in faults]
    left_out += [
        f"{table.place(row)}: {quoted} has no date or no match."
        for row in np.flatnonzero(~is_bet).tolist()
        if (quoted := table.quoted(row)) != '""'
    ]
    if left_out:
        notices.append(f"Rows that were left out: {some(left_out)}")
    return bets


def _tables(source: Input | Iterable[Input], reading: Reading) -> Iterator[TextTable]:
    def lacks(header: list[str]) -> list[str]:
        known = betfair_statement.statement_columns(header)
        return [] if known else lacks_for_bets(header, reading.columns)

    for each in expand(as_list(source)):
        yield from read_tables(each, lacks)


def read_bets(
    source: Input | Iterable[Input],
    *,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    odds_format: OddsFormat | None = None,
    aliases: Aliases | None = None,
) -> BetList:
    """The bets in some files or DataFrames, and what a user should hear about them."""
    fields = {squash(field): field for field in BET_FIELDS}
    for field in columns or {}:
        if squash(field) not in fields:
            raise unknown("column of a list of bets called", field, BET_FIELDS)
    chosen = tuple((fields[squash(field)], name) for field, name in (columns or {}).items())
    reading = Reading(chosen, date_order, odds_format, read_aliases(aliases))
    notices: list[str] = []
    bets = [
        bet for table in _tables(source, reading) for bet in _table_bets(table, reading, notices)
    ]
    if not bets:
        raise BacktestError("The list has no row with a date, a match and a selection.")
    strange = [
        f'{bet.place}: "{shown(bet.words or bet.leg.home)}"'
        for bet in bets
        if bet.leg.selection is None and bet.result not in (CASHED_OUT, VOID)
    ]
    if strange:
        notices.append(
            f"Bets of a kind that cannot be settled here: {some(strange)}. Each counts only at "
            "the file's own profit, and stays out of CLV."
        )
    return BetList(bets, notices)
