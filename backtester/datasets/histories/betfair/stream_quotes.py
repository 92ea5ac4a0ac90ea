"""From the logs of a stream's markets to quotes, many markets at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from backtester.datasets.histories.betfair.messages import HOUR, SECOND, TIME_BITS
from backtester.datasets.histories.betfair.prices import around_last_traded, believable
from backtester.market.arrays import Array, Floats, Ints, firsts
from backtester.market.market import Market
from backtester.market.quotes import Quotes

TRADE_STANDS = HOUR
_MOST_REPEATS = 24 * 366


@dataclass(frozen=True, eq=False)
class LineLog:
    """One market's log at one line."""

    line: float
    asian: bool
    last_traded: bool
    changes: Floats  # rows of time, outcome, and then a last traded price or the best offers
    states: list[tuple[int, bool]]  # when it opened, and ceased to be open
    kickoff: int
    until: int  # the end of its file
    closed: int | None  # when it last ceased to be open before the match, if that is its close


class _Timeline(NamedTuple):
    """Some series of changes, each numbered, in one sorted array."""

    keys: Ints
    values: Floats  # the last axis is the changes, and then a blank

    @classmethod
    def of(cls, series: Ints, times: Array, values: Floats) -> "_Timeline":
        keys = _keys(series, times)
        order = np.argsort(keys, kind="stable")
        blank = np.full((len(values), 1), np.nan)
        return cls(keys[order], np.hstack([values.take(order, 1), blank]))

    def at(self, series: Ints, times: Ints) -> Floats:
        """Each series' latest values by a time; NaN before its first."""
        found = self.keys.searchsorted(_keys(series, times), "right") - 1
        found[self.keys[found] >> TIME_BITS != series] = -1
        return self.values.take(found, 1)


def _keys(series: Ints, times: Array) -> Ints:
    return np.asarray((series.astype(np.int64) << TIME_BITS) + times.astype(np.int64))


def quotes_of(market: Market, books: Sequence[LineLog]) -> tuple[Quotes, Quotes]:
    """The timed quotes and the closing ones, in UTC. Their rows are places in `books`.

    The books are all of last traded prices, or all of offers.
    """
    history = _History(market, books)
    book, time = history.moments()
    timed = replace(history.at(book, time), times=(time // SECOND).astype("datetime64[s]"))
    closed = np.array([n for n, each in enumerate(books) if each.closed], int)
    closing = history.at(closed, np.array([books[n].closed for n in closed], np.int64) - 1)
    blank = timed.blank
    follows_blank = np.roll(blank, 1)
    follows_blank[firsts(book)] = True
    return timed.take(~(blank & follows_blank)), closing.take(~closing.blank)


class _History:
    def __init__(self, market: Market, books: Sequence[LineLog]) -> None:
        self._market, self._books, self._traded = market, books, books[0].last_traded
        numbers = np.arange(len(books))
        changes = np.concatenate([book.changes for book in books])
        book = np.repeat(numbers, [len(book.changes) for book in books])
        times, values = changes[:, 0], changes[:, 2:].T
        if self._traded:
            asian = np.array([book.asian for book in books])[book]
            values = np.array([*around_last_traded(values[0], asian), times])
        series = book * len(market.outcomes) + changes[:, 1].astype(int)
        self._prices = _Timeline.of(series, times, values)
        states = np.array([state for book in books for state in book.states], float)
        owner = np.repeat(numbers, [len(book.states) for book in books])
        self._open = _Timeline.of(owner, states[:, 0], states[:, 1:].T)
        self._changed: list[tuple[Ints, Floats]] = [(book, times), (owner, states[:, 0])]
        if self._traded:
            self._changed.append((book, times + TRADE_STANDS))
        else:
            self._changed.append(_hourly(books))

    def moments(self) -> tuple[Ints, Ints]:
        """Each book's times of change, up to kick-off, as the first whole second that knew it."""
        book, time = map(np.concatenate, zip(*self._changed, strict=True))
        time = np.ceil(time / SECOND) * SECOND
        kickoffs = np.array([each.kickoff for each in self._books]).clip(max=2**TIME_BITS - 1)
        early = time <= kickoffs[book]
        keys = np.sort(_keys(book[early], time[early]))
        keys = keys[firsts(keys)]
        return keys >> TIME_BITS, keys & (2**TIME_BITS - 1)

    def at(self, book: Ints, time: Ints) -> Quotes:
        outcomes = len(self._market.outcomes)
        # By outcome and then time in memory, since NumPy is slow along a short axis.
        values = self._prices.at(book * outcomes + np.arange(outcomes)[:, None], time)
        values[..., self._open.at(book, time)[0] != 1] = np.nan
        values = values.swapaxes(1, 2)
        rows = book.astype(np.int32)
        lines = np.array([each.line for each in self._books])[book] if self._market.lines else None
        if self._traded:
            np.copyto(values, np.nan, where=time[:, None] - values[2] >= TRADE_STANDS)
            traded = np.ones(len(book), bool)
            quotes = Quotes(rows, values[0], lines, values[1], last_traded=traded)
        else:
            back, size, lay, lay_size = values
            quotes = Quotes(rows, back, lines, lay, size, lay_size)
        return believable(self._market, quotes)


def _hourly(books: Sequence[LineLog]) -> tuple[Ints, Floats]:
    """Offers are quoted afresh for each hour that the stream shows them, lest they lapse."""
    first, kickoff, until = np.array([(b.changes[0, 0], b.kickoff, b.until) for b in books]).T
    counts = ((kickoff - first) // HOUR).clip(-1, _MOST_REPEATS).astype(int) + 1
    book = np.arange(len(books)).repeat(counts)
    times = kickoff[book] - HOUR * (np.arange(len(book)) - (counts.cumsum() - counts)[book])
    shown = times <= until[book]
    return book[shown], times[shown]
