"""Average and best prices for matches whose files give only single bookmakers'."""

import numpy as np

from backtester.datasets.parsing.quote_reader import first_quotes, joined, taken
from backtester.market.arrays import Bools
from backtester.market.quotes import QuoteKey, Quotes, usable
from backtester.market.sources import EXCHANGE

CONSENSUS = ("avg", "max")


def add_consensus(quotes: dict[QuoteKey, Quotes], template: QuoteKey, lacking: Bools) -> bool:
    """Add `avg` and `max` of one market for the lacking matches, and say whether any got them."""
    books = {
        key.source: taken(found, lacking[found.rows])
        for key, found in sorted(quotes.items())
        if key[1:] == template[1:] and key.source not in CONSENSUS and lacking[found.rows].any()
    }
    if not books:
        return False
    if len(books) > 1 and (exchange := books.pop(EXCHANGE, None)):
        # Its prices are before commission, so they count only where there are no others.
        others = np.concatenate([found.rows for found in books.values()])
        books[EXCHANGE] = taken(exchange, ~np.isin(exchange.rows, others))
    every = _at_commonest_line(joined(list(books.values())))
    rows, starts, counts = np.unique(every.rows, return_index=True, return_counts=True)
    lines = None if every.lines is None else every.lines[starts]
    mean = np.add.reduceat(every.prices, starts) / counts[:, None]
    for source, prices in zip(
        CONSENSUS, (mean, np.maximum.reduceat(every.prices, starts)), strict=True
    ):
        key = template._replace(source=source)
        derived = taken(Quotes(rows, prices, lines), usable(prices))
        if len(derived.rows):
            quotes[key] = first_quotes([quotes[key], derived]) if key in quotes else derived
    return True


def _at_commonest_line(quotes: Quotes) -> Quotes:
    """Sorted by row. Prices at different lines are different bets, so each match keeps one line."""
    quotes = taken(quotes, np.argsort(quotes.rows, kind="stable"))
    if quotes.lines is None:
        return quotes
    bets, bet, counts = np.unique(
        quotes.rows + 1j * quotes.lines, return_inverse=True, return_counts=True
    )
    order = np.lexsort((-counts, bets.real))
    return taken(quotes, np.isin(bet, order[np.unique(bets.real[order], return_index=True)[1]]))
