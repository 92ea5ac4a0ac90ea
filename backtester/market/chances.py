"""Any selection's margin-free probability, from one source's books."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, cached_property

import numpy as np

from backtester.market.arrays import Bools, Floats, Ints, gather
from backtester.market.books import Book
from backtester.market.margins import remove_margin
from backtester.market.market import Market
from backtester.market.markets.match_result import MATCH_RESULT
from backtester.market.markets.totals import TOTALS
from backtester.market.score_grids import GridTarget, ScoreGrids, fit_grids
from backtester.market.selections import (
    CODES,
    SELECTIONS,
    Selection,
    by_code,
    by_selection,
    shares_by_result,
)

_OWN_MARKET = 100.0  # the weight of the quote that is being moved to another line


class Chances:
    """The source's own probability where it quotes the selection, and otherwise its grid's."""

    def __init__(self, book: Callable[[Market], Book]) -> None:
        self._book = book
        self._grids: dict[Market | None, ScoreGrids] = {}

    def of(self, row: Ints, selection: Ints, line: Floats, guess: bool = False) -> Floats:
        """Each selection's chance, or NaN if the source says too little. A NaN line is the main.

        A grid needs the 1X2 and a total, or the selection's own market at another line. With
        `guess`, the 1X2 alone will do, though the draw's price says little about the goals.
        """
        chances = np.full(len(row), np.nan)
        for each, these in by_code(selection):
            book = self._book(each.market)
            quote = book.find(row[these], line[these])
            found = gather(book.fair[:, each.outcome], quote)
            can_imply = each.market is not MATCH_RESULT and each.market.tally.follows_goals
            if can_imply and len(lacking := np.flatnonzero(np.isnan(found))):
                rows, lines = row[these[lacking]], line[these[lacking]]
                lines = np.where(np.isnan(lines), gather(book.lines, quote[lacking]), lines)
                found[lacking] = self._implied(each, rows, lines, guess)
            chances[these] = found
        return chances

    @cached_property
    def by_grid(self) -> Chances:
        """The same source's chances, were the 1X2 and the totals all that it quoted."""

        def book(market: Market) -> Book:
            if market in (MATCH_RESULT, TOTALS):
                return self._book(market)
            return Book.empty(market, self._book(MATCH_RESULT).matches)

        return Chances(book)

    def _implied(self, selection: Selection, rows: Ints, lines: Floats, guess: bool) -> Floats:
        market, chances = selection.market, np.full(len(rows), np.nan)
        if market.lines and market.lines.usual is not None:
            lines = np.where(np.isnan(lines), market.lines.usual, lines)
        results = self._book(MATCH_RESULT)
        moved = self._whole(market)[rows] & bool(market.lines)

        @cache  # the totals are not read unless a grid is needed
        def known() -> Bools:
            return moved | (self._whole(MATCH_RESULT)[rows] & (guess | self._whole(TOTALS)[rows]))

        for each, these in by_selection(np.full(len(rows), CODES[selection.name]), lines):
            if (shares := shares_by_result(each)) is not None:
                exact, these = these[~moved[these]], these[moved[these]]
                fair = gather(results.fair, results.main[rows[exact]])
                chances[exact] = (fair * shares.clip(0)).sum(axis=1) / (fair * abs(shares)).sum(
                    axis=1
                )
            if not len(these) or (market.lines and each.line is None):
                continue
            if len(these := these[known()[these]]):
                grids = self._fitted(market if market.lines and len(self._book(market)) else None)
                chances[these] = grids.take(rows[these]).chance(each)
        return chances

    def _whole(self, market: Market) -> Bools:
        book = self._book(market)
        return ~np.isnan(gather(book.fair[:, 0], book.main))

    def _fitted(self, moved: Market | None) -> ScoreGrids:
        """The grids that give the home, draw and over probabilities, and that of `moved` too."""
        moved = None if moved is TOTALS else moved
        if moved not in self._grids:
            targets = [*self._targets(MATCH_RESULT, 0), *self._targets(MATCH_RESULT, 1)]
            targets += self._targets(TOTALS, 0)
            if moved:
                targets += (t._replace(weight=_OWN_MARKET) for t in self._targets(moved, 0))
            # Only the quoted matches are fitted. The rest are never asked for.
            quoted = np.unique(np.concatenate([target.matches for target in targets]))
            targets = [t._replace(matches=quoted.searchsorted(t.matches)) for t in targets]
            every = np.arange(self._book(TOTALS).matches)
            place = np.minimum(quoted.searchsorted(every), len(quoted) - 1)
            self._grids[moved] = fit_grids(len(quoted), targets).take(place)
        return self._grids[moved]

    def _targets(self, market: Market, outcome: int) -> Iterator[GridTarget]:
        book, rows = self._book(market), np.flatnonzero(self._whole(market))
        quote = book.main[rows]
        fair = book.fair[quote]
        if market is MATCH_RESULT:
            # Poisson counts give favourites too many big wins. The power method would add to that,
            # and leave the grid twice as far from Pinnacle's handicaps.
            fair = remove_margin(book.back.price[quote], "multiplicative")
        codes = np.full(len(rows), SELECTIONS.index(Selection(market, outcome)))
        for selection, these in by_selection(codes, book.lines[quote]):
            yield GridTarget(selection, rows[these], fair[these, outcome])
