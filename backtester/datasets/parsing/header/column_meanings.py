"""How each column of a table was read."""

from collections.abc import Iterator
from functools import lru_cache

from backtester.datasets.parsing.formats.tables import shown
from backtester.datasets.parsing.header.columns import Layout
from backtester.datasets.parsing.header.price_columns import PriceColumns, line_field
from backtester.market.file_columns import FileColumn
from backtester.market.quotes import QuoteKey, When
from backtester.market.selections import MARKETS
from backtester.market.sources import CONSENSUS, EXCHANGES, OWN


@lru_cache(256)
def file_columns(
    found: Layout, keys: frozenset[QuoteKey], averaged: bool
) -> tuple[FileColumn, ...]:
    """`keys` are those of the quotes that the table gave."""
    plain = {each.line_column: line_field(each.key.market) for each in found.prices}
    plain |= {column: field for field, column in found.fields.items()}
    prices: dict[int, list[FileColumn]] = {}
    for each in found.prices:
        for column, meaning in _prices(found, each, keys, averaged):
            prices.setdefault(column, []).append(meaning)
    known = found.known
    return tuple(
        meaning
        for n, heading in enumerate(found.header)
        if heading
        for meaning in prices.get(n)
        or [FileColumn(known.name, shown(heading), plain.get(n, ""), caution=known.caution)]
    )


def _prices(
    found: Layout,
    each: PriceColumns,
    keys: frozenset[QuoteKey],
    averaged: bool,
) -> Iterator[tuple[int, FileColumn]]:
    market = MARKETS[each.key.market]
    for source, closing in _sources(found, each.key, keys):
        rivals = {key.source for key in keys if key[1] == market.name and _closes(key) == closing}
        made = "" if averaged else " ".join(c for c in CONSENSUS if _makes(source, c, rivals))
        for lay, columns in enumerate((each.back, each.lay)):
            for selection, column in zip(market.outcomes, columns, strict=True):
                if column is not None:
                    line = "" if each.line is None else f" {each.line:g}"
                    kind = "lay price" if lay else "price"
                    if closing:
                        kind = f"closing {kind}"
                    meaning = f"{source}'s {kind} of {selection}{line}"
                    terms = selection, each.line, bool(lay), closing, source, made
                    yield (
                        column,
                        FileColumn(found.known.name, shown(found.header[column]), meaning, *terms),
                    )


def _closes(key: QuoteKey) -> bool:
    return key.when == When.CLOSING


def _sources(found: Layout, headed: QuoteKey, keys: frozenset[QuoteKey]) -> list[tuple[str, bool]]:
    """Whose prices a set of columns held and whether closing ones, which its rows may decide."""
    by_row = headed.source == OWN and "bookmaker" in found.fields
    unsaid = found.known.closing and not any(_closes(each.key) for each in found.prices)
    held = {
        (key.source, _closes(key))
        for key in keys
        if key.market == headed.market
        and (by_row or key.source == headed.source)
        and (unsaid or _closes(key) == _closes(headed))
    }
    return sorted(held) or [(headed.source, _closes(headed))]


def _makes(source: str, consensus: str, sources: set[str]) -> bool:
    """Whether a source's prices go into an average or best price that the table does not state."""
    if source in CONSENSUS or consensus in sources:
        return False
    if consensus == "avg" and OWN in sources:
        return source == OWN
    return source not in EXCHANGES or sources <= {*EXCHANGES, *CONSENSUS}
