"""The usable quotes in a table, and the faults of the rest."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.datasets.parsing.columns import squash
from backtester.datasets.parsing.keyed_rows import KeyedRows
from backtester.datasets.parsing.numbers import OddsFormat, prices, small_numbers
from backtester.datasets.parsing.price_columns import OWN, PriceColumns, source_code
from backtester.datasets.parsing.tables import TextTable, shown
from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Floats
from backtester.market.quotes import QuoteKey, Quotes, usable

_GREATEST_GOAL_LINE = 12
_MOST_BOOKMAKERS = 500
_ENOUGH_TO_JUDGE = 5


class _Packed(Mapping[QuoteKey, Quotes]):
    """Quotes that hold their prices as small indices into the few distinct ones."""

    def __init__(self, indexed: dict[QuoteKey, Quotes], distinct: Floats) -> None:
        self._indexed, self._distinct = indexed, distinct

    def __getitem__(self, key: QuoteKey) -> Quotes:
        quotes = self._indexed[key]
        return replace(quotes, prices=self._distinct.take(quotes.prices))  # type: ignore[arg-type]

    def __iter__(self) -> Iterator[QuoteKey]:
        return iter(self._indexed)

    def __len__(self) -> int:
        return len(self._indexed)


def read_quotes(
    rows: KeyedRows, odds_format: OddsFormat | None, late: Bools
) -> tuple[Mapping[QuoteKey, Quotes], list[Fault]]:
    """`late` marks rows whose pre-match prices were taken after kick-off, which are left out."""
    table, sets = rows.table, rows.layout.prices
    if not sets:
        return {}, []
    columns = [column for each in sets for column in each.columns]
    distinct, index = prices(table, columns, odds_format, rows.layout.site)
    index = index.T.astype(np.min_scalar_type(len(distinct)), order="C")
    quotes: dict[QuoteKey, Quotes] = {}
    faults = []
    for market, members in groupby(sets, lambda each: each.key.market):
        group = list(members)
        shape = (len(group), len(group[0].columns), len(table))
        indices, index = index[: shape[0] * shape[1]].reshape(shape), index[shape[0] * shape[1] :]
        block = distinct.take(indices)
        lines = None if market == "1x2" else _lines(table, group)
        good = _usable(block, lines, market)
        bad = ~good & ~np.isnan(block).all(axis=1)
        if market == "1x2" and not rows.layout.site:
            _check_format(table, group, good, bad)
        faults += [_fault(table, row, group[n]) for n, row in np.argwhere(bad).tolist()]
        for n, each in enumerate(group):
            keep = good[n] if each.key.closing else good[n] & ~late
            if len(kept := np.flatnonzero(keep).astype(np.int32)):
                found = Quotes(kept, indices[n].T[kept], None if lines is None else lines[n, kept])
                quotes[each.key] = (
                    first_quotes([quotes[each.key], found]) if each.key in quotes else found
                )
    if "bookmaker" in rows.layout.fields:
        quotes = _by_bookmaker(quotes, table, rows.layout.fields["bookmaker"])
    return _Packed(quotes, distinct), faults


def joined(pieces: list[Quotes]) -> Quotes:
    lines = [piece.lines for piece in pieces if piece.lines is not None]
    return Quotes(
        np.concatenate([piece.rows for piece in pieces]),
        np.concatenate([piece.prices for piece in pieces]),
        np.concatenate(lines) if lines else None,
    )


def taken(quotes: Quotes, which: np.ndarray) -> Quotes:
    lines = None if quotes.lines is None else quotes.lines[which]
    return Quotes(quotes.rows[which], quotes.prices[which], lines)


def first_quotes(pieces: list[Quotes]) -> Quotes:
    """For each row, the quote of the first piece that has one."""
    quotes = joined(pieces)
    return taken(quotes, np.unique(quotes.rows, return_index=True)[1])


def _lines(table: TextTable, group: list[PriceColumns]) -> Floats:
    columns = {each.line_column for each in group if each.line_column is not None}
    stated = {column: small_numbers(table, column) + 0.0 for column in columns}
    return np.array(
        [
            np.full(len(table), each.line) if each.line_column is None else stated[each.line_column]
            for each in group
        ]
    )


def _usable(block: Floats, lines: Floats | None, market: str) -> Bools:
    by_outcome = block.transpose(1, 0, 2).reshape(block.shape[1], -1)
    handicap = lines.ravel() if lines is not None and market == "handicap" else None
    good = usable(by_outcome.T, handicap).reshape(len(block), -1)
    if lines is not None and market == "totals":
        good &= (lines % 0.25 == 0) & (lines > 0) & (lines <= _GREATEST_GOAL_LINE)
    return good


def _fault(table: TextTable, row: int, each: PriceColumns) -> Fault:
    columns = [c for c in (*each.columns, each.line_column) if c is not None]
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


def _by_bookmaker(
    quotes: dict[QuoteKey, Quotes], table: TextTable, column: int
) -> dict[QuoteKey, Quotes]:
    """Give plain prices to the bookmaker that their row names."""
    texts, index = table.distinct(column)
    codes, numbers = np.unique([source_code(squash(text)) for text in texts], return_inverse=True)
    if len(codes) > _MOST_BOOKMAKERS:
        raise BacktestError(f"{table.name} names more than {_MOST_BOOKMAKERS} bookmakers.")
    split = {key: found for key, found in quotes.items() if key.source != OWN}
    for key, found in quotes.items():
        if key.source == OWN:
            named = numbers[index[found.rows]]
            for n in np.unique(named):
                split.setdefault(key._replace(source=str(codes[n])), taken(found, named == n))
    return split
