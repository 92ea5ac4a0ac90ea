"""The usable quotes in a table, and the faults of the rest."""

from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.datasets.parsing.formats.tables import TextTable, marked_cells, shown
from backtester.datasets.parsing.header.price_columns import PriceColumns
from backtester.datasets.parsing.headings import squash
from backtester.datasets.parsing.keyed_rows import KeyedRows
from backtester.datasets.parsing.price_names import source_code
from backtester.datasets.parsing.values.numbers import prices, small_numbers
from backtester.datasets.reading import OddsFormat
from backtester.errors import BacktestError
from backtester.market.arrays import Array, Bools, Floats, Ints, Times
from backtester.market.market import Market
from backtester.market.quotes import QuoteKey, Quotes, When
from backtester.market.selections import MARKETS
from backtester.market.sources import OWN

_MOST_BOOKMAKERS = 500
_ENOUGH_TO_JUDGE = 5
_MOST_SHOWN = 7  # of a bad quote's cells


class _Piece(NamedTuple):
    """The usable quotes of one set of columns, in few bytes, as a load holds millions of them."""

    rows: Ints
    back: Ints  # indices into the table's distinct prices, by outcome and row
    lay: Ints | None
    lines: Floats | None


class _Packed(Mapping[QuoteKey, Quotes]):
    """Quotes that are unpacked when they are read."""

    def __init__(
        self,
        pieces: Mapping[QuoteKey, list[_Piece]],
        distinct: Floats,
        times: Times | None,
        second_hand: bool,
    ) -> None:
        self._pieces, self._distinct, self._times = pieces, distinct, times
        self._second_hand = second_hand

    def __getitem__(self, key: QuoteKey) -> Quotes:
        times = self._times if key.when == When.TIMED else None
        marked = self._second_hand and times is not None
        quotes = [
            Quotes(
                each.rows.astype(np.int32),
                self._distinct.take(each.back.T),
                None if each.lines is None else each.lines.astype(float),
                None if each.lay is None else self._distinct.take(each.lay.T),
                times=None if times is None else times[each.rows],
                second_hand=np.ones(len(each.rows), bool) if marked else None,
            )
            for each in self._pieces[key]
        ]
        return Quotes.joined(quotes).distinct() if quotes[1:] else quotes[0]

    def __contains__(self, key: object) -> bool:
        return key in self._pieces

    def __iter__(self) -> Iterator[QuoteKey]:
        return iter(self._pieces)

    def __len__(self) -> int:
        return len(self._pieces)


def read_quotes(
    rows: KeyedRows, odds_format: OddsFormat | None, odds_time: Times, late: Bools, past: Bools
) -> tuple[Mapping[QuoteKey, Quotes], list[Fault]]:
    """`late` marks rows whose pre-match prices were taken after kick-off, which are left out.

    `past` marks those up to the last result, for which some layouts hold closing prices.
    """
    table, sets, site = rows.table, rows.layout.prices, rows.layout.site
    if not sets:
        return {}, []
    distinct, indices = _indexed_prices(rows, odds_format)
    closed = past & rows.layout.known.closing & all(p.key.when != When.CLOSING for p in sets)
    timed = ~np.isnat(odds_time)
    closed &= ~timed | late  # a row that says when it was taken, before kick-off, is believed
    moments, bookmakers = _moments(closed, timed, late), _bookmakers(rows)
    pieces: dict[QuoteKey, list[_Piece]] = {}
    faults = []
    for name, members in groupby(sets, lambda each: each.key.market):
        market, group = MARKETS[name], list(members)
        back, lay = indices([each.back for each in group]), None
        if laid := [n for n, each in enumerate(group) if set(each.lay) != {None}]:
            lay = indices([each.lay for each in group])
        for side in [] if site else [each for each in (back, lay) if each is not None]:
            side[market.placeholders(distinct.take(side).swapaxes(1, 2)).swapaxes(1, 2)] = 0
        lines = _lines(table, group) if market.lines else None
        laying = None if lay is None else distinct.take(lay).swapaxes(1, 2)
        good, bad = _judged(market, distinct.take(back).swapaxes(1, 2), laying, lines, site)
        if market.whole and not site:
            _check_format(table, group, good, bad)
        faults += [_fault(table, row, group[n]) for n, row in marked_cells(bad)]
        for n, each in enumerate(group):
            for key, usable in _keyed(each.key, good[n], moments, bookmakers):
                if len(kept := usable.nonzero()[0]):
                    piece = _Piece(
                        kept.astype(np.min_scalar_type(len(table))),
                        back[n].take(kept, 1),
                        lay[n].take(kept, 1) if lay is not None and n in laid else None,
                        None if lines is None else lines[n].take(kept).astype(np.float32),
                    )
                    pieces.setdefault(key, []).append(piece)
    times = odds_time if timed.any() else None
    return _Packed(pieces, distinct, times, rows.layout.known.second_hand), faults


def _keyed(
    key: QuoteKey, good: Bools, moments: list[tuple[When, Bools]], bookmakers: Mapping[str, Bools]
) -> Iterator[tuple[QuoteKey, Bools]]:
    """The rows of each key, where it is the row that says when or whose a price is."""
    by_moment = (
        [(key.when, good)] if key.when == When.CLOSING else [(w, good & r) for w, r in moments]
    )
    for when, then in by_moment:
        if key.source == OWN and bookmakers:
            for source, theirs in bookmakers.items():
                yield QuoteKey(source, key.market, when), then & theirs
        else:
            yield QuoteKey(key.source, key.market, when), then


def _indexed_prices(
    rows: KeyedRows, odds_format: OddsFormat | None
) -> tuple[Floats, Callable[[list[tuple[int | None, ...]]], Array]]:
    """The distinct prices, of which the first is none, and a way from sets of columns to indices
    into them: by set, outcome and row.
    """
    columns = [column for each in rows.layout.prices for column in each.columns]
    values, index = prices(rows.table, columns, odds_format, rows.layout.site)
    if not rows.layout.site:  # whose own zeros are typing errors
        values[(values == 0) | (values == 1)] = np.nan
    by_column = np.zeros((len(columns) + 1, len(index)), np.min_scalar_type(len(values)))
    np.add(index.T, 1, out=by_column[1:], casting="unsafe")
    place = {column: n for n, column in enumerate([None, *columns])}

    def indices(sets: list[tuple[int | None, ...]]) -> Array:
        return by_column.take([[place[n] for n in each] for each in sets], 0)

    return np.append(np.nan, values), indices


def _moments(closed: Bools, timed: Bools, late: Bools) -> list[tuple[When, Bools]]:
    """Which rows have which kind of price, in the columns that do not say closing."""
    kinds = (
        (When.CLOSING, closed),
        (When.PRE_MATCH, ~closed & ~timed),
        (When.TIMED, ~closed & timed & ~late),
    )
    return [(when, rows) for when, rows in kinds if rows.any()]


def _judged(
    market: Market, back: Floats, lay: Floats | None, lines: Floats | None, whole: bool
) -> tuple[Bools, Bools]:
    """Which quotes are usable, and which are there but are not."""
    good, lacking = market.usable(back, lines, lay), np.isnan(back)
    if whole:
        good &= ~lacking.any(axis=-1)
    blank = lacking if lay is None else lacking & np.isnan(lay)
    return good, ~good & ~blank.all(axis=-1)


def _lines(table: TextTable, group: list[PriceColumns]) -> Floats:
    columns = {each.line_column for each in group if each.line_column is not None}
    stated = {column: small_numbers(table, column) + 0.0 for column in columns}
    return np.array(
        [
            np.full(len(table), each.line) if each.line_column is None else stated[each.line_column]
            for each in group
        ]
    )


def _fault(table: TextTable, row: int, each: PriceColumns) -> Fault:
    columns = [c for c in (*each.columns, each.line_column) if c is not None][:_MOST_SHOWN]
    cells = ", ".join(
        f"{shown(table.header[c])} {shown(table.text(row, c)) or 'empty'}" for c in columns
    )
    return Fault(Kind.QUOTE, table.place(row), f"{cells}.")


def _check_format(table: TextTable, group: list[PriceColumns], good: Bools, bad: Bools) -> None:
    """Prices that are mostly impossible are not typing errors: they are being read wrongly."""
    if bad.sum() >= _ENOUGH_TO_JUDGE and (bad.sum(axis=1) >= good.sum(axis=1)).all():
        n, row = np.argwhere(bad)[0]
        example = _fault(table, row, group[n])
        raise BacktestError(
            f"{example.place}: most prices make no possible book, such as {example.detail} "
            "Check those columns, or pass --odds-format decimal, fractional or american."
        )


def _bookmakers(rows: KeyedRows) -> dict[str, Bools]:
    """The rows that each is named in, in a table with a row for each bookmaker."""
    if (column := rows.layout.fields.get("bookmaker")) is None:
        return {}
    texts, index = rows.table.distinct(column)
    codes, numbers = np.unique([source_code(squash(text)) for text in texts], return_inverse=True)
    if len(codes) > _MOST_BOOKMAKERS:
        raise BacktestError(f"{rows.table.name} names more than {_MOST_BOOKMAKERS} bookmakers.")
    named = numbers[index]
    return {code: named == n for n, code in enumerate(codes.tolist())}
