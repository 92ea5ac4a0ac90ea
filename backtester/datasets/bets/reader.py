"""Reading a list of bets, for `tips` and for the journal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby

import numpy as np

from backtester.datasets.bets import betfair_statement
from backtester.datasets.bets.bet_cells import BetCells
from backtester.datasets.bets.bet_columns import (
    BET_FIELDS,
    STAKES,
    find_bet_fields,
    for_bets,
    lacking_headings,
    lacks_for_bets,
    stakes_in_per_cent,
)
from backtester.datasets.bets.recorded_bet import (
    IMPORTED,
    UNREAD,
    VOID,
    Leg,
    RecordedBet,
)
from backtester.datasets.bets.references import intact
from backtester.datasets.bets.result_words import MEANINGS, chosen_meanings, meaning_of
from backtester.datasets.bets.selections import RowSelections
from backtester.datasets.files import Input, as_list, expand
from backtester.datasets.parsing.checks.bad_rows import without_bad_rows
from backtester.datasets.parsing.formats.tables import TextTable, read_tables, shown
from backtester.datasets.parsing.header.suggestions import advice, tables_or_advice
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.values.team_names import read_aliases
from backtester.datasets.reading import Aliases, DateOrder, OddsFormat, Reading, Renames
from backtester.errors import BacktestError, some, unknown
from backtester.market.selections import selection_named, share_table

_MOST_WORDS_NAMED = 8


@dataclass(frozen=True)
class BetList:
    bets: list[RecordedBet]
    notices: list[str]


@cache
def _can_push(selection: str, line: float | None) -> bool:
    return bool((share_table(selection_named(selection, line)) == 0).any())


def _bets(
    table: TextTable, cells: BetCells, results: Mapping[str, str], gross: bool
) -> tuple[list[RecordedBet], Mapping[str, list[str]]]:
    """The bets, and the places of those that an unread column keeps from being settled."""
    cells = BetCells(table, cells.fields, cells.reading)
    (days, dated), odds, sizes = cells.days(), cells.odds(), cells.sizes.tolist()
    commissions, (endings, profits, implied) = cells.commissions(results), cells.endings(results)
    (placed, row_dates), references = cells.placed_and_row_dates(), cells.texts("id")
    bookmakers, systems = cells.texts("bookmaker"), cells.texts("system")
    probabilities, free, selections = (
        cells.probabilities(),
        cells.free.tolist(),
        RowSelections(cells, endings),
    )
    have_stakes, leagues, bets = cells.have_stakes(), cells.texts("league"), []
    for row, event in enumerate(cells.events()):
        home, away, found, words = selections.read(row, event)
        selection, line = found or (None, None)
        # A push is void to a bookmaker, but it is a bet that the match decided.
        pushed = endings[row] == VOID and found and _can_push(*found)
        on = days[row], home, away, selection, line, cells.sides[row]
        leg = Leg(*on, odds[row], league=leagues[row] or None, dated=dated[row])
        bets.append(
            RecordedBet(
                (leg,),
                0.0 if free[row] else sizes[row],
                commissions[row],
                bookmakers[row],
                IMPORTED,
                strategy=systems[row],
                probability=probabilities[row],
                free_stake=sizes[row] if free[row] else 0.0,
                ending="" if pushed else endings[row],
                stated_profit=profits[row],
                before_commission=gross or implied[row],
                implied=implied[row],
                has_stake=have_stakes[row],
                placed=placed[row],
                row_date=row_dates[row],
                reference=references[row],
                event=" v ".join(event) if event[1] else event[0],
                market_words=cells.markets[row],
                words=words,
                place=table.place(row),
            )
        )
    return bets, selections.doubted


def _one_row_a_slip(bets: list[RecordedBet], cells: BetCells) -> list[RecordedBet]:
    """Rows under one id are a multiple's legs, if each repeats the slip's figures."""
    slips, counted = defaultdict(list), cells.ids_count_rows
    # Small numbers may start again lower down, so they join only neighbouring rows.
    neighbours = groupby(enumerate(bets), lambda pair: intact(pair[1].reference))
    for run, (reference, members) in enumerate(neighbours):
        for row, bet in members if reference else ():
            slips[run if counted else reference, bet.bookmaker].append(row)
    kept = {row: bet._replace(reference="") if counted else bet for row, bet in enumerate(bets)}
    for rows in (rows for rows in slips.values() if len(rows) > 1):
        first, *others = slip = [kept[row] for row in rows]
        repeated = len({(bet.odds, bet.stake, bet.stated_profit) for bet in slip}) == 1
        if repeated and len({(bet.event, bet.words) for bet in slip}) == len(slip):
            words = "; ".join(f"{bet.event}: {bet.words}" for bet in slip)
            leg = first.legs[0]._replace(selection=None, line=None)
            kept[rows[0]] = first._replace(legs=(leg,), words=f"multiple of {words}")
            for row in rows[1:]:
                del kept[row]
        elif any(bet.event != first.event for bet in others):
            raise BacktestError(
                f"{first.place} and {others[-1].place} share an id, and may be the legs of one "
                "multiple. Give a multiple one row, with its price and profit. If they are "
                f'singles, pass --column "ignored={cells.table.header[cells.fields["id"]]}".'
            )
    return list(kept.values())


def _column_notices(cells: BetCells, header: list[str], used: Iterable[int]) -> Iterator[str]:
    name = cells.table.name
    if lacking := lacking_headings(header, cells.reading.columns):
        raise unknown(f"column in {name} called", lacking[0], filter(None, header))
    if unused := [shown(heading) for n, heading in enumerate(header) if heading and n not in used]:
        yield f"Columns of {name} that were not used: {', '.join(unused)}."
    if cells.fields.keys().isdisjoint(STAKES):
        if heading := stakes_in_per_cent(header):
            raise BacktestError(
                f'{name}: "{shown(heading)}" holds shares of a bank, not money. Add a column of '
                f'amounts or, to take the shares as units, pass --column "stake={heading}".'
            )
        yield f"{name} has no column of stakes, so each bet has a stake of 1."
    if "odds" not in cells.fields:
        likely = advice(cells.table, for_bets(cells.table, cells.reading.columns))
        fix = likely or " If it is called otherwise, give --column odds=NAME."
        yield f"{name} has no column of prices.{fix}"
    if cells.in_units:
        yield f"The stakes of {name} are in units, and each unit counts as 1."


def _unknown_results(cells: BetCells, results: Mapping[str, str]) -> Iterator[str]:
    words = [w for w in dict.fromkeys(cells.texts("result")) if meaning_of(w, results) == UNREAD]
    if words := list(map(shown, words[:_MOST_WORDS_NAMED])):
        listed = ", ".join(f'"{word}"' for word in words)
        yield (
            f"Results in {cells.table.name} that are not understood: {listed}. Such a bet stays "
            f'open unless its row has a profit. Map each word, like --result "{words[0]}=MEANING", '
            f"to one of: {', '.join(MEANINGS)}. Or give --column ignored=HEADER."
        )


def _table_bets(
    table: TextTable, reading: Reading, results: Mapping[str, str], notices: list[str]
) -> list[RecordedBet]:
    if not len(table):
        return []
    header, nine = table.header, []
    if lacks_for_bets(header, reading.columns):
        nine = betfair_statement.statement_columns(header)
        table = betfair_statement.as_plain_list(table, nine)
    cells = BetCells(table, find_bet_fields(table.header, reading.columns), reading)
    cells = cells.by_their_values()
    notices += _column_notices(cells, header, nine or cells.fields.values())
    is_bet = cells.are_bets()
    rows = table.where(is_bet)
    read = partial(_bets, cells=cells, results=results, gross=bool(nine))
    (bets, doubted), faults = without_bad_rows(rows, read)
    left_out = {fault.place: fault.detail for fault in faults}
    for row in np.flatnonzero(~is_bet).tolist():
        if (quoted := table.quoted(row)) != '""':
            left_out[table.place(row)] = f"{quoted} has no date or no match."
    if left_out:
        ended = {table.place(row) for row in np.flatnonzero(cells.have_ended()).tolist()}
        if settled := [f"{place}: {why}" for place, why in left_out.items() if place in ended]:
            said = "Settled bets that cannot be read, and without which the total would be wrong:"
            raise BacktestError(f"{said} {some(settled)}")
        rows_left = [f"{place}: {why}" for place, why in left_out.items()]
        notices.append(f"Rows that were left out: {some(rows_left)}")
    unstaked = [str(bet.place) for bet in bets if not bet.has_stake]
    if unstaked and not cells.fields.keys().isdisjoint(STAKES):
        notices.append(f"Rows without a stake, which is taken to be 1: {some(unstaked)}.")
    if not nine:  # a statement's words are translated, and its profits say it all
        notices += _unknown_results(BetCells(rows, cells.fields, reading), results)
    for heading, places in doubted.items():
        notices.append(
            f'The column "{shown(heading)}" may change what a bet is on, so these are not settled '
            f'on goals: {some(places)}. Pass --column "market={heading}" if it is the market, or '
            f'--column "ignored={heading}" if it changes nothing.'
        )
    return _one_row_a_slip(bets, cells) if "id" in cells.fields else bets


def _tables(source: Input | Iterable[Input], reading: Reading) -> Iterator[TextTable]:
    def lacks(header: list[str], chosen: Renames) -> list[str]:
        known = betfair_statement.statement_columns(header)
        return [] if known else lacks_for_bets(header, chosen)

    for each in expand(as_list(source)):
        yield from tables_or_advice(partial(read_tables, each), lacks, for_bets, reading.columns)


def read_bets(
    source: Input | Iterable[Input],
    *,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    odds_format: OddsFormat | None = None,
    aliases: Aliases | None = None,
    zone: str | None = None,
    results: Mapping[str, str] | None = None,
) -> BetList:
    """The bets in some files or DataFrames, and what a user should hear about them.

    `results` gives the meanings of the file's own words, like `{"ganhou": "won"}`.
    """
    fields = {squash(field): field for field in BET_FIELDS}
    for field in columns or {}:
        if squash(field) not in fields:
            raise unknown("column of a list of bets called", field, BET_FIELDS)
    chosen = tuple((fields[squash(field)], name) for field, name in (columns or {}).items())
    reading = Reading(chosen, date_order, odds_format, read_aliases(aliases), zone)
    meanings, notices, bets = chosen_meanings(results), list[str](), []
    for table in _tables(source, reading):
        bets += _table_bets(table, reading, meanings, notices)
    if not bets:
        raise BacktestError("The list has no row with a date, a match and a selection.")
    # A stake of 0 with a result is a free bet.
    empty = [not (b.stake or b.free_stake or b.stated_profit or b.implied) for b in bets]
    if any(empty):
        places = [str(bet.place) for bet, skip in zip(bets, empty, strict=True) if skip]
        notices.append(f"Rows with a stake of 0, which were left out: {some(places)}.")
        bets = [bet for bet, skip in zip(bets, empty, strict=True) if not skip]
    strange = [
        f'{bet.place}: "{shown(bet.words or bet.home)}"'
        for bet in bets
        if bet.legs[0].selection is None and bet.ending in ("", UNREAD)
    ]
    if strange:
        notices.append(
            f"Bets of a kind that cannot be settled here: {some(strange)}. Each counts only at "
            "the file's own profit, and stays out of CLV."
        )
    return BetList(bets, notices)
