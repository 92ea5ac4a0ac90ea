"""`top N by X`: the best few bets of each slate, or of each day."""

import numpy as np

from backtester.market.arrays import Bools, Floats, Ints, firsts
from backtester.market.offers import Offers
from backtester.strategies.rules.parsing import Top


def _ranks(groups: Ints) -> tuple[Ints, Ints]:
    """Each value's place in its run of equal values, and that run's length."""
    starts = firsts(groups)
    sizes = np.diff(starts, append=len(groups))
    return np.arange(len(groups)) - starts.repeat(sizes), sizes.repeat(sizes)


def best(offers: Offers, top: Top, marked: Bools, merit: Floats) -> tuple[Ints, Ints]:
    """The variants and the matches of the best marked bets, with a multiple's legs together.

    The tables have a row for each variant. A day's bets may be offered in several slates, and a
    later slate is not known yet, so the earlier slates have the first claim on that day's number.
    """
    row, variant = np.nonzero(marked.T)  # in the slate's order, which settles ties
    slate = offers.clock.slate[row].astype(np.int64)
    day = offers.matches.date[row].view(np.int64) if top.per_day else slate
    order = np.lexsort((-merit[variant, row], slate, day))
    if not top.as_multiple:
        kept = order[_ranks(day[order])[0] < top.size]
        return variant[kept], row[kept]
    order = order[np.sort(np.unique(row[order], return_index=True)[1])]  # a leg for each match
    place, size = _ranks(day[order] * len(offers.clock.slate) + slate[order])
    legs = order[(place < top.size) & (size >= top.size)]
    kept = legs[_ranks(day[legs])[0] < top.size].reshape(-1, top.size)
    kept = np.take_along_axis(kept, row[kept].argsort(axis=1), axis=1).ravel()
    return variant[kept], row[kept]
