"""The usable quotes in a table, and the faults of the rest."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.datasets.parsing.columns import squash
from backtester.datasets.parsing.keyed_rows import KeyedRows
from backtester.datasets.parsing.numbers import OddsFormat, prices, small_numbers
from backtester.datasets.parsing.price_columns import PriceColumns, source_code
from backtester.datasets.parsing.tables import TextTable, shown
from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Floats, Times
from backtester.market.quotes import QuoteKey, Quotes, When
from backtester.market.selections import MARKETS
from backtester.market.sources import OWN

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
    rows: KeyedRows, odds_format: OddsFormat | None, odds_time: Times, late: Bools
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
    every_row, timed = np.arange(len(table), dtype=np.int32), ~np.isnat(odds_time)
    for market, members in groupby(sets, lambda each: each.key.market):
        group = list(members)
        shape = (len(group), len(group[0].columns), len(table))
        indices, index = index[: shape[0] * shape[1]].reshape(shape), index[shape[0] * shape[1] :]
        block = distinct.take(indices)
        lines = None if market == "1x2" else _lines(table, group)
        good = MARKETS[market].usable(block.transpose(0, 2, 1), lines)
        good &= ~np.isnan(block).any(axis=1)
        bad = ~good & ~np.isnan(block).all(axis=1)
        if market == "1x2" and not rows.layout.site:
            _check_format(table, group, good, bad)
        faults += [_fault(table, row, group[n]) for n, row in np.argwhere(bad).tolist()]
        for n, each in enumerate(group):
            found = Quotes(every_row, indices[n].T, None if lines is None else lines[n])
            kinds = [(each.key, found, good[n])]
            if each.key.when == When.PRE_MATCH and timed.any():
                key, stamped = each.key._replace(when=When.TIMED), replace(found, times=odds_time)
                kinds = [
                    (each.key, found, good[n] & ~timed),
                    (key, stamped, good[n] & timed & ~late),
                ]
            for key, found, keep in kinds:
                if len(kept := found.take(keep)):
                    quotes[key] = (
                        Quotes.joined([quotes[key], kept]).distinct() if key in quotes else kept
                    )
    if "bookmaker" in rows.layout.fields:
        quotes = _by_bookmaker(quotes, table, rows.layout.fields["bookmaker"])
    return _Packed(quotes, distinct), faults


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
                split.setdefault(key._replace(source=str(codes[n])), found.take(named == n))
    return split
