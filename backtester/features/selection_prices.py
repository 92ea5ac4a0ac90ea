"""Any selection's price and chance, and how its price has moved since it opened."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from backtester.errors import BacktestError
from backtester.features.feature import ColumnFeature
from backtester.market.arrays import Floats, gather
from backtester.market.offers import Offers
from backtester.market.selections import CODES, MARKETS, NAMES, Selection, selection_named
from backtester.market.sources import Source, source_to_read

_SELECTIONS = {name.replace("-", "_"): name for name in NAMES}
_LINED = {f"line_{name.replace('-', '_')}": m for name, m in MARKETS.items() if m.lines}


class _OfSelection(ColumnFeature):
    """The line is by default the main one on offer, and the source the run's own."""

    names: tuple[str, ...] = ()
    one_by_one = True
    prefix: str

    def __init_subclass__(cls) -> None:
        cls.names = tuple(f"{cls.prefix}_{selection}" for selection in _SELECTIONS)
        cls.pattern = f"{cls.prefix}_SELECTION"

    def __init__(self, line: float | str | None = None, source: str | None = None) -> None:
        if isinstance(line, str) and source is None:  # as in odds_home("B365")
            line, source = None, line
        if not (isinstance(line, int | float | None) and isinstance(source, str | None)):
            raise BacktestError('A price takes a line and a source, like odds_over(2.5, "B365").')
        self.line, self.source = line, source

    def columns(self, offers: Offers) -> Sequence[Floats]:
        source, found = source_to_read(self.source, offers.matches), []
        for name in self.names:
            selection = selection_named(_SELECTIONS[name[len(self.prefix) + 1 :]], self.line)
            book = offers.book(selection.market)
            lines = gather(book.lines, book.main)
            if selection.line is not None:
                lines[:] = selection.line
            found.append(self.column(offers, selection, lines, source))
        return found

    def column(
        self, offers: Offers, selection: Selection, lines: Floats, source: Source | None
    ) -> Floats:
        raise NotImplementedError


class BackPrice(_OfSelection):
    """The price on offer to back a selection, like odds_home or odds_over(3.5)."""

    prefix = "odds"

    def column(
        self, offers: Offers, selection: Selection, lines: Floats, source: Source | None
    ) -> Floats:
        return offers.odds(selection, lines, source=source)


class LayPrice(_OfSelection):
    """The price on offer to lay a selection."""

    prefix = "lay_odds"

    def column(
        self, offers: Offers, selection: Selection, lines: Floats, source: Source | None
    ) -> Floats:
        return offers.odds(selection, lines, lay=True, source=source)


class OpeningPrice(_OfSelection):
    """A selection's earliest price. On football-data's files, that is the pre-match price."""

    prefix = "opening_odds"

    def column(
        self, offers: Offers, selection: Selection, lines: Floats, source: Source | None
    ) -> Floats:
        return offers.odds(selection, lines, source=source, at="open")


class PriceMove(_OfSelection):
    """How far a price has moved since it opened, at the same line: -0.1 is 10% shorter."""

    prefix = "move"

    def column(
        self, offers: Offers, selection: Selection, lines: Floats, source: Source | None
    ) -> Floats:
        now = offers.odds(selection, lines, source=source)
        move = now / offers.odds(selection, lines, source=source, at="open") - 1
        return move.round(12)  # so that a move from 2 to 1.8 is exactly -0.1


class Chance(_OfSelection):
    """A selection's margin-free probability, by default by the sharp prices."""

    prefix = "chance"

    def __init__(self, line: float | str | None = None, source: str | None = None) -> None:
        super().__init__(line, source)
        self.source = self.source or "sharp"

    def column(
        self, offers: Offers, selection: Selection, lines: Floats, source: Source | None
    ) -> Floats:
        rows, codes = np.arange(len(lines)), np.full(len(lines), CODES[selection.name])
        return offers.chances(source).of(rows, codes, lines, guess=True)


class MainLine(ColumnFeature):
    """The main line on offer in a market. The handicap is the home side's."""

    names = tuple(_LINED)
    one_by_one = True

    def columns(self, offers: Offers) -> Sequence[Floats]:
        books = (offers.book(_LINED[name]) for name in self.names)
        return [gather(book.lines, book.main) for book in books]
