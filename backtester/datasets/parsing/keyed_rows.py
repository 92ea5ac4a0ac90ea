"""The part that all tables share: each row's date and two teams."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.datasets.parsing.checks.shifted_cells import refuse_shifted_rows
from backtester.datasets.parsing.formats.tables import NothingToRead, TextTable, shown, tidy
from backtester.datasets.parsing.header.candidates import is_event, is_name, mostly
from backtester.datasets.parsing.header.columns import KEYS, Layout, layout
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.reshaping import in_our_words, texts, with_columns
from backtester.datasets.parsing.values import dates
from backtester.datasets.parsing.values.numbers import may_be_prices
from backtester.datasets.parsing.values.team_names import split_event, teams
from backtester.datasets.reading import DateOrder, Reading
from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Ints, Times


@dataclass(frozen=True, eq=False)
class KeyedRows:
    table: TextTable  # only the rows that have a date and two teams
    layout: Layout
    date_order: DateOrder | None
    zone: str | None
    kickoff: Times
    timed: Bools
    teams: list[str]
    sides: Ints  # home and away, as indices into teams
    faults: list[Fault]


def keyed_rows(table: TextTable, reading: Reading) -> KeyedRows:
    found = layout(tuple(table.header), reading.columns)
    table = _without_repeated_headers(table, found.fields["date"])
    refuse_shifted_rows(table, [each.columns for each in found.prices], found.fields.values())
    table = in_our_words(table, found.fields, found.known.words)
    if (apart := teams_apart(table, found.fields)) is not table:
        table, found = apart, layout(tuple(apart.header), reading.columns, found.known)
    if found.known.reshape and len(table):
        table = found.known.reshape(table, found.fields)
        found = layout(tuple(table.header), reading.columns, found.known)
    if lacking := [key for key in KEYS if key not in found.fields]:
        raise NothingToRead(f"{table.name} has no matches, or no column for {KEYS[lacking[0]]}.")
    if no_prices := _no_prices(table, found):
        found = layout(tuple(table.header), reading.columns, found.known, no_prices)
    _check_repeats(table, found)
    fields = found.fields
    names, sides = teams(table, [fields["home"], fields["away"]], reading.aliases)
    paired = (sides >= 0).all(axis=1) & (sides[:, 0] != sides[:, 1])
    # With a date and one team it was meant for a match, unlike a footer or a round's heading.
    meant = (sides >= 0).any(axis=1) & (table.cells[:, fields["date"]] != 0)
    faults = _left_out(table, found, ~paired, meant, "does not name two teams.")
    if not paired.all():
        table, sides = table.where(paired), sides[paired]
    dated = [fields[name] for name in ("date", "odds_time") if name in fields]
    order = dates.date_order(table, dated, reading.date_order, found.site)
    zone = reading.zone or found.known.zone
    kickoff, timed = dates.moments(table, fields["date"], order, zone)
    faults += [
        Fault(Kind.SWAPPED_DATE, table.place(row), f"read as {kickoff[row].item():%d %B %Y}.")
        for row in np.flatnonzero(dates.unswap(table, fields["date"], kickoff)).tolist()
    ]
    if "time" in fields:
        dates.add_times(table, fields["time"], kickoff, timed, zone)
    keep = ~np.isnat(kickoff)
    if not keep.all():
        faults += _left_out(table, found, ~keep, ~keep, "has no date.")
        table = table.where(keep)
    return KeyedRows(
        table, found, order, zone, kickoff[keep], timed[keep], names, sides[keep], faults
    )


def teams_apart(table: TextTable, fields: Mapping[str, int]) -> TextTable:
    """The table with two columns for a match like `A v B`, unless others name its teams."""
    if "event" not in fields or not mostly(is_event, table, fields["event"]):
        return table
    if {"home", "away"} <= fields.keys() and mostly(is_name, table, fields["home"]):
        return table
    sides = {
        heading: texts(table, fields["event"], partial(_side, place))
        for place, heading in enumerate(("home_team", "away_team"))
    }
    return with_columns(table, sides, without=[fields["event"]])


def _side(place: int, event: str) -> str:
    """Empty where the text splits in more ways than one, which makes its row a bad one."""
    sides = split_event(tidy(event))
    return sides[place] if sides[1] and not split_event(sides[1])[1] else ""


def _no_prices(table: TextTable, found: Layout) -> frozenset[int]:
    """Columns like `over_2.5` or `home_win` that hold results, chances or counts."""
    bare = [n for n in found.bare if not (found.site and found.price_names[n].bookmaker)]
    if not bare:
        return frozenset()
    lone = {n for each in found.prices if None in each.back for n in each.columns}
    few = {n for n, name in found.price_names.items() if len(name.market.outcomes) <= 3}
    return frozenset(n for n in bare if not may_be_prices(table, n, n in lone & few))


def _left_out(table: TextTable, found: Layout, rows: Bools, meant: Bools, why: str) -> list[Fault]:
    """Any number of fixtures may await a date or a side, but a result without one is a bad row."""
    if not rows.any():
        return []
    if (score := found.fields.get("home_goals", found.fields.get("score"))) is not None:
        texts, index = table.distinct(score)
        scored = np.array([any(map(str.isdigit, text)) for text in texts])[index]
        table.refuse(rows & meant & scored, None, why)
    return [
        Fault(
            Kind.BAD_ROW if meant[row] else Kind.ROW,
            table.place(row),
            f"{table.quoted(row)} {why}",
        )
        for row in np.flatnonzero(rows).tolist()
        if any(tidy(table.texts[n]) for n in table.cells[row, :12])
    ]


def _check_repeats(table: TextTable, found: Layout) -> None:
    for first, second in found.repeats:
        ours, theirs = table.cells[:, first], table.cells[:, second]
        if not found.site and ((ours != theirs) & (theirs != 0)).any():
            name = shown(table.header[first])
            raise BacktestError(f'{table.name} has two columns named "{name}". Rename one of them.')


def _without_repeated_headers(table: TextTable, date: int) -> TextTable:
    """Files that were joined end to end repeat their header, which must then be the same."""
    heading = squash(table.header[date])
    texts, index = table.distinct(date)
    repeats = [n for n, text in enumerate(texts) if text[-1:].isalpha() and squash(text) == heading]
    if not repeats:
        return table
    rows = np.isin(index, repeats)
    for row in np.flatnonzero(rows).tolist():
        if [squash(table.texts[n]) for n in table.cells[row]] != list(map(squash, table.header)):
            raise BacktestError(
                f"{table.place(row)} is a second header, with other columns. Keep the files apart."
            )
    return table.where(~rows)
