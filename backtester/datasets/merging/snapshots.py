"""Snapshots of prices. A timed quote lapses when its match's next snapshot lacks it."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

import numpy as np

from backtester.market.arrays import Bools, Ints, Times, firsts, group_numbers
from backtester.market.quotes import Quotes

_LONGEST_PAUSE = 15 * 60  # seconds between two rows of one snapshot
_SHORTEST_BREAK = 60  # after which a row without prices is a snapshot of its own


def feeds(tables: Sequence[Collection[Hashable]]) -> Ints:
    """A number for each table, from the sources and markets that it has.

    Tables that share any are of one feed. A file for each day is then one history, while a file
    for each bookmaker or market says nothing about the others' quotes.
    """
    found: list[set[Hashable]] = []
    for keys in filter(None, set(map(frozenset, tables))):
        joined = set(keys).union(*(feed for feed in found if not feed.isdisjoint(keys)))
        found = [*(feed for feed in found if feed.isdisjoint(keys)), joined]
    number = {key: n for n, feed in enumerate(found) for key in feed}
    return np.array([number[next(iter(keys))] if keys else -1 for keys in tables], int)


def lapse_times(match: Ints, seen: Times, listing: Ints, series: Ints) -> Times:
    """When each quote lapses; NaT if the next snapshot renews it, or there is none.

    `match` and `seen` say which match each listing is of, in which feed, and when it was taken.
    Each quote has a `listing`, and a `series` that stands for its source, market and line.
    """
    moment = group_numbers(match, seen)
    example = np.empty(moment.max(initial=-1) + 1, int)
    example[moment] = np.arange(len(moment))
    order = np.lexsort((moment[listing], series))
    at, series = moment[listing][order], series[order]
    goes_on = (series[1:] == series[:-1]) & (match[example[at[1:]]] == match[example[at[:-1]]])
    repeated = np.full(len(example), -1)
    again = goes_on & (at[1:] > at[:-1])
    np.maximum.at(repeated, at[1:][again], at[:-1][again])
    empty = np.bincount(at, minlength=len(example)) == 0
    opens = _openings(match[example], seen[example], repeated, empty)

    snapshot, first = (opens.cumsum() - 1)[at], example[opens]
    renewed = np.append(goes_on & (np.diff(snapshot) <= 1), False)[: len(at)]
    followed = np.append(match[first[1:]] == match[first[:-1]], False)
    lapsing = followed[snapshot] & ~renewed
    times = np.full(len(order), "NaT", seen.dtype)
    times[order[lapsing]] = seen[first[snapshot[lapsing] + 1]]
    return times


def _openings(match: Ints, seen: Times, repeated: Ints, empty: Bools) -> Bools:
    """Which moments begin a snapshot. One goes on until a pause, or until it would repeat itself.

    `repeated` is the latest earlier moment that had any of a moment's series.
    """
    pause = np.diff(seen.view(np.int64), prepend=0)
    opens = pause > _LONGEST_PAUSE
    opens[firsts(match)] = True
    # A row without prices repeats the one before it, if that was a whole snapshot.
    withdrawn = empty & (pause >= _SHORTEST_BREAK)
    start = 0
    columns = zip(opens.tolist(), repeated.tolist(), withdrawn.tolist(), strict=True)
    for moment, (after_pause, earlier, nothing) in enumerate(columns):
        if after_pause or earlier >= start or (nothing and moment == start + 1):
            opens[start := moment] = True
    return np.asarray(opens)


def endings(quotes: Quotes, times: Times) -> Quotes:
    """The blank rows that end some quotes, each at its time unless that is NaT."""
    ends = ~np.isnat(times)
    ended = quotes.take(ends)
    blank = Quotes(ended.rows, np.full_like(ended.prices, np.nan), ended.lines)
    return replace(blank, times=times[ends])


def ended_by(quotes: Quotes, ends: Times) -> Quotes:
    """Drop the quotes from each match's end on, and make the earlier quotes lapse then.

    The result is not sorted. A match whose end is NaT keeps all its quotes.
    """
    assert quotes.times is not None
    kept = quotes.take(~(quotes.times >= ends[quotes.rows]))
    lines = kept.take(np.unique(kept.slots, return_index=True)[1])
    return Quotes.joined([kept, endings(lines, ends[lines.rows])])
