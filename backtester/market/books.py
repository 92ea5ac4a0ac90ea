"""A book: one market's quotes at one moment, from one source or from several combined."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from backtester.market.arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    Times,
    arrays_of,
    constant,
    firsts,
    gather,
    have_one_value,
    is_constant,
    some_rows,
)
from backtester.market.margins import remove_margin
from backtester.market.market import Market
from backtester.market.money import net_odds
from backtester.market.quotes import Quotes, slots
from backtester.market.settlement import risk_odds

NO_TIME = np.datetime64("NaT", "s")
_A_SOURCE = 1000.0  # in `awkwardness`, more than any two lines differ by


@dataclass(frozen=True, eq=False)
class Side:
    """The terms for backing, or for laying: a row for each quote and a column for each outcome."""

    price: Floats  # NaN where there is none
    taker: Ints  # who gives it, as an index into the run's takers
    commission: Floats
    size: Floats  # the backer's stake that is on offer; NaN where that is not known

    @classmethod
    def of(cls, price: Floats, size: Floats | None, taker: int, rate: Floats | float) -> Side:
        """`rate` is the commission: one for all the quotes, or one for each."""
        shape = price.shape
        rates = (
            np.broadcast_to(rate[:, None], shape)
            if isinstance(rate, np.ndarray)
            else constant(rate, shape)
        )
        size = constant(np.nan, shape) if size is None else size
        return cls(price, constant(np.int16(taker), shape), rates, size)

    @classmethod
    def blank(cls, shape: tuple[int, ...]) -> Side:
        price, size = np.full((2, *shape), np.nan)
        return cls(price, np.zeros(shape, np.int16), np.zeros(shape), size)

    def take(self, places: Ints) -> Side:
        return Side(*(some_rows(values, places) for values in vars(self).values()))

    def worth(self, lay: bool) -> Floats:
        """What a unit at risk returns after commission; 0 without a price."""
        return np.nan_to_num(net_odds(risk_odds(self.price, lay), self.commission))


_Parts = Sequence[tuple[Side, Ints]]  # each book's side, and its quotes' places among them all
_Merge = Callable[[Side, _Parts, bool], Side]  # fills a blank side from those, to back or to lay


@dataclass(frozen=True, eq=False)
class Book:
    """At most one quote for each match and line, in that order."""

    market: Market
    matches: int  # how many there are, quoted or not
    rows: Ints
    lines: Floats  # NaN in a market without them
    awkwardness: Floats  # a match's main line is the one with the least
    times: Times  # NaT where the quote has none of its own
    last_traded: Bools
    back: Side
    lay: Side | None

    @classmethod
    def of(
        cls, market: Market, matches: int, quotes: Quotes, taker: int, rate: Floats | float
    ) -> Book:
        def column(given: Array | None, otherwise: object) -> Array:
            return constant(otherwise, quotes.rows.shape) if given is None else given

        lines = column(quotes.lines, np.nan)
        return cls(
            market,
            matches,
            quotes.rows,
            lines,
            column(_awkwardness(market, lines, quotes.prices), 0.0),
            column(quotes.times, NO_TIME),
            column(quotes.last_traded, False),
            Side.of(quotes.prices, quotes.sizes, taker, rate),
            None if quotes.lay is None else Side.of(quotes.lay, quotes.lay_sizes, taker, rate),
        )

    @classmethod
    def empty(cls, market: Market, matches: int) -> Book:
        nothing = Quotes(np.empty(0, int), np.empty((0, len(market.outcomes))))
        return cls.of(market, matches, nothing, 0, 0.0)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, which: Bools) -> Book:
        if which.all():
            return self
        places = np.flatnonzero(which)
        columns = {name: some_rows(values, places) for name, values in arrays_of(self).items()}
        lay = self.lay and self.lay.take(places)
        return replace(self, **columns, back=self.back.take(places), lay=lay)  # type: ignore[arg-type]

    @cached_property
    def slots(self) -> Ints:
        return slots(self.rows, self.lines if self.market.lines else None)

    @cached_property
    def main(self) -> Ints:
        """For each match, the place of its quote at the main line, or −1."""
        main = np.full(self.matches, -1, np.int32)
        if self.market.lines:
            starts = firsts(self.rows)
            main[self.rows[starts]] = np.lexsort((self.awkwardness, self.rows))[starts]
        else:
            main[self.rows] = np.arange(len(self), dtype=np.int32)
        return main

    def find(self, rows: Ints, lines: Floats) -> Ints:
        """The place of each match's quote at a line, or −1. NaN stands for the main line."""
        found = self.main.take(rows)
        if len(self) and (stated := ~np.isnan(lines)).any():
            wanted = slots(rows[stated], lines[stated])
            near = np.minimum(self.slots.searchsorted(wanted), len(self) - 1)
            found[stated] = np.where(self.slots[near] == wanted, near, -1)
        return found

    @cached_property
    def priced(self) -> Bools:
        return self.main >= 0

    @cached_property
    def prices(self) -> Floats:
        """For each match, the back prices at its main line; NaN without a quote."""
        whole = len(self) == self.matches and self.priced.all()
        return self.back.price if whole else gather(self.back.price, self.main)

    @cached_property
    def total(self) -> Floats:
        """What each quote's inverse prices sum to, where 1 is no margin; NaN if it lacks one."""
        return np.asarray((1 / self.back.price).sum(axis=1) / self.market.winners)

    @cached_property
    def fair(self) -> Floats:
        """Each quote's margin-free probabilities, by the power method; NaN if it lacks a price."""
        prices, winners = self.back.price, self.market.winners
        return remove_margin(prices) if winners == 1 else remove_margin(prices * winners) * winners


def _awkwardness(market: Market, lines: Floats, prices: Floats) -> Floats | None:
    if market.lines is None:
        return None
    if market.lines.usual is not None:
        return np.asarray(np.abs(lines - market.lines.usual))
    implied = 1 / prices
    return np.asarray(np.nan_to_num(np.fmax.reduce(np.abs(implied - 0.5), axis=1), nan=1))


def first_of(books: Iterable[Book]) -> Book:
    """For each match, the quotes of the first book that has any. Later ones may go unread."""
    kept: list[Book] = []
    for book in books:
        if not kept:
            covered = np.zeros(book.matches, bool)
        if len(book) and len(own := book.take(~covered.take(book.rows))):
            kept.append(own)
            covered[own.rows] = True
            if covered.all():
                break
    if len(kept) > 1:
        return _side_by_side(kept)
    return kept[0] if kept else Book.empty(book.market, book.matches)


def _side_by_side(books: Sequence[Book]) -> Book:
    """One book from several that quote different matches."""
    if books[0].market.lines:
        books = [replace(b, awkwardness=b.awkwardness + n * _A_SOURCE) for n, b in enumerate(books)]
    order = np.argsort(np.concatenate([book.rows for book in books]), kind="stable")

    def joined(parts: Sequence[Array]) -> Array:
        if any(map(is_constant, parts)) and have_one_value(parts):
            return constant(parts[0].flat[0], (len(order), *parts[0].shape[1:]))
        return np.concatenate(parts).take(order, 0)

    def side(parts: Iterable[Side]) -> Side:
        return Side(*map(joined, zip(*(vars(part).values() for part in parts), strict=True)))

    columns = {n: joined([getattr(book, n) for book in books]) for n in arrays_of(books[0])}
    lay = None
    if any(book.lay for book in books):
        lay = side(book.lay or Side.blank(book.back.price.shape) for book in books)
    return replace(books[0], **columns, back=side(book.back for book in books), lay=lay)  # type: ignore[arg-type]


def best_of(books: Sequence[Book], by_vote: bool = False) -> Book:
    """The best of the books' prices after commission.

    The main line is that of the first book to quote the match or, `by_vote`, the commonest.
    """
    return _combined(books, _best, by_vote)


def mean_of(books: Sequence[Book], taker: int, by_vote: bool = False) -> Book:
    """The mean of the books' prices, as given by `taker`."""
    return _combined(books, partial(_mean, taker=taker), by_vote, alone_too=True)


def _combined(
    books: Sequence[Book], merge: _Merge, by_vote: bool = False, alone_too: bool = False
) -> Book:
    market, matches = books[0].market, books[0].matches
    books = [book for book in books if len(book)]
    if len(books) < 2 - alone_too:
        return books[0] if books else Book.empty(market, matches)
    every = np.sort(np.concatenate([book.slots for book in books]), kind="stable")
    every = every[firsts(every)]
    places = [every.searchsorted(book.slots) for book in books]
    rows, lines, awkwardness, votes = np.zeros(len(every), np.int32), *np.zeros((3, len(every)))
    times, last_traded = np.full(len(every), NO_TIME), np.zeros(len(every), bool)
    for rank, (book, at) in reversed(list(enumerate(zip(books, places, strict=True)))):
        rows[at], lines[at] = book.rows, book.lines
        awkwardness[at] = book.awkwardness + (0 if by_vote else rank * _A_SOURCE)
        votes[at] += by_vote
        times[at] = np.fmax(times[at], book.times)
        last_traded[at] |= book.last_traded

    def side(lay: bool) -> Side | None:
        sides = (book.lay if lay else book.back for book in books)
        parts = [(part, at) for part, at in zip(sides, places, strict=True) if part]
        if not parts:
            return None
        blank = Side.blank((len(every), len(market.outcomes)))
        return merge(blank, parts, lay)

    back = side(lay=False)
    assert back
    awkwardness -= votes * _A_SOURCE
    return Book(market, matches, rows, lines, awkwardness, times, last_traded, back, side(lay=True))


def _best(best: Side, parts: _Parts, lay: bool) -> Side:
    most = np.zeros(best.price.shape)
    for part, at in parts:
        worth = part.worth(lay)
        quote, outcome = np.nonzero(worth > most[at])
        most[at[quote], outcome] = worth[quote, outcome]
        for name, column in vars(best).items():
            column[at[quote], outcome] = getattr(part, name)[quote, outcome]
    return best


def _mean(blank: Side, parts: _Parts, lay: bool, taker: int) -> Side:
    total, rates, count = np.zeros((3, *blank.price.shape))
    for part, at in parts:
        for outcome, price in enumerate(part.price.T):
            given = np.flatnonzero(~np.isnan(price))
            quote = at[given]
            total[:, outcome][quote] += price[given]
            count[:, outcome][quote] += 1
            rates[:, outcome][quote] += part.commission[:, outcome][given]
        if not np.isnan(part.size).all():
            blank.size[at] = np.fmin(blank.size[at], part.size)
    with np.errstate(invalid="ignore"):
        return Side(total / count, blank.taker + taker, rates / np.maximum(count, 1), blank.size)
