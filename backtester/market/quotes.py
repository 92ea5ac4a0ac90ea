"""Quotes: what each source offered in each market, and when."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from backtester.market.arrays import Array, Bools, Floats, Ints, Times, arrays_of, firsts, freeze


class When(StrEnum):
    PRE_MATCH = "pre-match"  # with no time of its own, so the clock gives it one
    TIMED = "timed"
    CLOSING = "closing"


class QuoteKey(NamedTuple):
    source: str  # "avg", "max" or a bookmaker's code, such as "B365"
    market: str = "1x2"
    when: When = When.PRE_MATCH


@dataclass(frozen=True, eq=False)
class Quotes:
    """One key's usable quotes, sorted by match, line and time, with a column for each outcome.

    NaN is no price. A timed row without any price ends the quote before it, at the same line.
    """

    rows: Ints  # of the matches
    prices: Floats  # to back
    lines: Floats | None = None
    lay: Floats | None = None
    sizes: Floats | None = None  # the backers' stakes on offer; NaN where not given
    lay_sizes: Floats | None = None
    times: Times | None = None
    last_traded: Bools | None = None  # whether it comes from last traded prices, not from offers
    commission: Floats | None = None  # the rate that its market states; NaN for the usual one
    second_hand: Bools | None = None  # whether a site that compares prices gave it, not its source

    def __post_init__(self) -> None:
        freeze(self)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def blank(self) -> Bools:
        either = self.prices if self.lay is None else np.fmin(self.prices, self.lay)
        return np.asarray(np.isnan(either).all(axis=1))

    @property
    def slots(self) -> Ints:
        return slots(self.rows, self.lines)

    def take(self, which: Ints | Bools) -> Quotes:
        index = which.nonzero()[0] if which.dtype == bool else which
        return Quotes(**{name: values.take(index, 0) for name, values in arrays_of(self).items()})

    @classmethod
    def joined(cls, pieces: Sequence[Quotes]) -> Quotes:
        """End to end, and so not sorted. A column that only some have is blank for the rest."""
        columns = [arrays_of(piece) for piece in pieces]
        examples = {name: values for each in columns for name, values in each.items()}

        def column(name: str, each: dict[str, Array]) -> Array:
            if name in each:
                return each[name]
            like = examples[name]
            blank = {"M": "NaT", "b": False}.get(like.dtype.kind, np.nan)
            return np.full((len(each["rows"]), *like.shape[1:]), blank, like.dtype)

        return cls(**{n: np.concatenate([column(n, each) for each in columns]) for n in examples})

    def distinct(self) -> Quotes:
        """Sorted, with only the first of several for the same match, line and time."""
        keys = slots(self.rows, self.lines, self.times)
        order = np.argsort(keys, kind="stable")
        return self.take(order[firsts(keys[order])])


_LINES_A_MATCH = 1024


def slots(rows: Ints, lines: Floats | None, times: Times | None = None) -> Ints:
    """A number for each match and line, and perhaps time, which sorts as they do."""
    slot = rows.astype(np.int64) * _LINES_A_MATCH + _LINES_A_MATCH // 2
    if lines is not None:
        slot += (4 * np.nan_to_num(lines)).astype(np.int64)
    if times is None or not len(times):
        return slot
    seconds = times.astype("datetime64[s]").view(np.int64)
    return np.asarray(slot * 2**32 + (seconds - seconds.min()) % 2**32)


class LazyQuotes(Mapping[QuoteKey, Quotes]):
    """Quotes that are put together when first read, as a run uses only a few of them.

    `complete` are keys that are known to quote every match.
    """

    def __init__(
        self,
        keys: Iterable[QuoteKey],
        make: Callable[[QuoteKey], Quotes],
        complete: Iterable[QuoteKey] = (),
    ) -> None:
        self._made: dict[QuoteKey, Quotes | None] = dict.fromkeys(keys)
        self._make, self.complete = make, frozenset(complete)

    def __getitem__(self, key: QuoteKey) -> Quotes:
        if (quotes := self._made[key]) is None:
            quotes = self._made[key] = self._make(QuoteKey(*key))
        return quotes

    def __contains__(self, key: object) -> bool:
        return key in self._made

    def __iter__(self) -> Iterator[QuoteKey]:
        return iter(self._made)

    def __len__(self) -> int:
        return len(self._made)


def quoted_matches(quotes: Mapping[QuoteKey, Quotes], key: QuoteKey, matches: int) -> Bools:
    """Which of so many matches a key quotes."""
    if isinstance(quotes, LazyQuotes) and key in quotes.complete:
        return np.ones(matches, bool)
    quoted = np.zeros(matches, bool)
    quoted[quotes[key].rows] = True
    return quoted


def _of_matches(quotes: Mapping[QuoteKey, Quotes], keep: Bools, key: QuoteKey) -> Quotes:
    kept = quotes[key].take(keep[quotes[key].rows])
    return replace(kept, rows=(np.cumsum(keep, dtype=np.int32) - 1)[kept.rows])


def of_matches(quotes: Mapping[QuoteKey, Quotes], keep: Bools) -> Mapping[QuoteKey, Quotes]:
    """The quotes of the matches that a mask selects, under their new row numbers."""
    if isinstance(quotes, LazyQuotes):
        return LazyQuotes(quotes, partial(_of_matches, quotes, keep), quotes.complete)
    return {key: kept for key in quotes if len(kept := _of_matches(quotes, keep, key))}
