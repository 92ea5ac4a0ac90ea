"""The terms for backing or laying a selection: its own quote, or a stake split over others."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from backtester.market.arrays import Bools, Floats, Ints, gather
from backtester.market.books import Book, Side
from backtester.market.market import Market
from backtester.market.markets.match_result import MATCH_RESULT
from backtester.market.money import net_odds
from backtester.market.selections import MARKETS, Selection, by_code, shares_by_result
from backtester.market.settlement import risk_odds

_PLACES = {market: place for place, market in enumerate(MARKETS.values())}


@dataclass(frozen=True, eq=False)
class QuotedTerms:
    """For each of some bets. All but `line` mean nothing where `odds` is NaN."""

    line: Floats
    odds: Floats
    commission: Floats
    takers: Ints  # two for each, which differ where a split stake goes to several
    market: Ints  # in which the money is placed
    available: Floats  # the most that can be put at risk; NaN where that is not known
    last_traded: Bools

    def after(self, slippage: float, lay: Bools | bool) -> Floats:
        """The prices, moved against the bettor."""
        return self.odds * (1 + np.where(lay, slippage, -slippage)) if slippage else self.odds

    def put(self, places: Ints, other: QuotedTerms, which: Ints | Bools) -> None:
        """Replace the terms at some places with some of another's."""
        for name, column in vars(self).items():
            column[places] = getattr(other, name)[which]

    def net_odds(self, slippage: float, lay: bool) -> Floats:
        """The prices that would be worth as much with no slippage or commission."""
        return risk_odds(net_odds(risk_odds(self.after(slippage, lay), lay), self.commission), lay)


def terms_of(
    book: Callable[[Market], Book], row: Ints, selection: Ints, line: Floats, lay: Bools
) -> QuotedTerms:
    """A NaN line is the main one."""
    odds, commission, available = np.full((3, len(row)), np.nan)
    takers, market = np.zeros((len(row), 2), np.int16), np.zeros(len(row), np.int8)
    terms = QuotedTerms(
        line.copy(), odds, commission, takers, market, available, np.zeros(len(row), bool)
    )
    for each, places in by_code(selection):
        for side in (False, True):
            if len(these := places[lay[places] == side]):
                _fill(terms, these, book, row[these], each, side)
    return terms


def _fill(
    terms: QuotedTerms,
    places: Ints,
    books: Callable[[Market], Book],
    rows: Ints,
    selection: Selection,
    lay: bool,
) -> None:
    market, outcome, _ = selection
    book = books(market)
    quote = book.find(rows, terms.line[places])
    if market.lines:
        terms.line[places] = np.where(quote < 0, terms.line[places], gather(book.lines, quote))
    if side := book.lay if lay else book.back:
        _own(terms, places[quote >= 0], book, side, quote[quote >= 0], outcome, lay)
    if not (lacking := np.isnan(terms.odds[places])).any():
        return
    if lay and market.winners == 1:
        others = np.where(np.arange(len(market.outcomes)) == outcome, -1.0, 1.0)
        _split(terms, places[lacking], book, quote[lacking], others, lay)
    if (shares := shares_by_result(selection)) is not None and market is not MATCH_RESULT:
        lacking, results = np.isnan(terms.odds[places]), books(MATCH_RESULT)
        quote = results.main[rows[lacking]]
        _split(terms, places[lacking], results, quote, -shares if lay else shares, lay)


def _own(
    terms: QuotedTerms, at: Ints, book: Book, side: Side, quote: Ints, outcome: int, lay: bool
) -> None:
    price, size = side.price[:, outcome][quote], side.size[:, outcome][quote]
    terms.odds[at], terms.available[at] = price, size * (price - 1) if lay else size
    terms.commission[at] = side.commission[:, outcome][quote]
    terms.takers[at] = side.taker[:, outcome][quote, None]
    terms.market[at], terms.last_traded[at] = _PLACES[book.market], book.last_traded[quote]


def _split(
    terms: QuotedTerms, at: Ints, book: Book, quote: Ints, shares: Floats, lay: bool
) -> None:
    """Back the outcomes on which the bet wins or is returned, so that each pays what it would."""
    whole = ~np.isnan(gather(book.back.price, quote)).any(axis=1)
    at, quote, backed = at[whole], quote[whole], shares >= 0
    price, taker, rate, size = (each[quote][:, backed] for each in vars(book.back).values())
    # Parts that are struck at different rates of commission cannot be netted for it.
    apart = (rate != rate[:, :1]).any(axis=1)
    implied, wins = 1 / net_odds(price, rate * apart[:, None]), shares[backed] > 0
    odds = (1 - implied[:, ~wins].sum(axis=1)) / implied[:, wins].sum(axis=1)
    parts = implied * np.where(wins, odds[:, None], 1)  # of the stake
    # A split that pays no more than its stake is a price of 1, which is refused.
    terms.odds[at] = np.where(odds > 1, risk_odds(odds, lay), 1.0) if lay else odds
    terms.commission[at], terms.available[at] = rate[:, 0] * ~apart, np.fmin.reduce(size / parts, 1)
    other = (taker != taker[:, :1]).argmax(axis=1)
    terms.takers[at] = np.column_stack([taker[:, 0], taker[np.arange(len(at)), other]])
    terms.market[at], terms.last_traded[at] = _PLACES[book.market], book.last_traded[quote]
