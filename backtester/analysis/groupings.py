"""Which rows of a breakdown each bet counts in: by a label, by bands of a number, or by two."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from backtester.analysis.ledger import Ledger
from backtester.analysis.thresholds import BINS, thresholds
from backtester.errors import BacktestError
from backtester.market.arrays import Floats, Ints

NO_VALUE = "no value"
_MOST_CELLS = 25_000_000
_DIGITS = 10  # beyond which two values differ only by the rounding of floats
_OF_LEGS = {"team": ("home", "away"), "league": ("league",), "bookmaker": ("bookmaker",)}


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups' names, and pairs of a bet and a group that the bet counts in."""

    names: Sequence[str]
    bet: Ints
    key: Ints
    is_ranked: bool = False  # whether the groups are listed best first, and not in their own order
    cells: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # a grid's rows and columns
    columns: Sequence[str] = ()  # a grid's columns, in order
    # Where bets have several legs: the same groups with legs for bets, and each leg's bet.
    legs: tuple[Grouping, Ints] | None = None

    @classmethod
    def of_bets(cls, names: Sequence[str], key: Ints) -> Grouping:
        """From a place among the names for each bet, which is −1 where the bet has no value."""
        if key.min(initial=0) < 0:
            names, key = (*names, NO_VALUE), np.where(key < 0, len(names), key)
        return cls(names, np.arange(len(key)), key)

    @classmethod
    def of_legs(cls, ledger: Ledger, names: Sequence[str], *keys: Ints) -> Grouping:
        """The same from one or more places for each leg. A bet counts once in each leg's group."""
        each_leg = np.tile(np.arange(len(keys[0])), len(keys))
        legs = replace(cls.of_bets(names, np.concatenate(keys)), bet=each_leg)
        return legs._by_bet(ledger.leg_table["bet"]) if ledger.leg_table else legs

    def _by_bet(self, owner: Ints) -> Grouping:
        """From a grouping of legs, and each leg's bet."""
        size = len(self.names)
        bet, key = np.divmod(np.unique(owner[self.bet].astype(np.int64) * size + self.key), size)
        return replace(self, bet=bet, key=key, legs=(self, owner))

    @property
    def size(self) -> int:
        """How many groups have bets."""
        return int(np.count_nonzero(np.bincount(self.key)))

    def _pairs(self, other: Grouping) -> tuple[Ints | slice, Ints]:
        """The places, here and in the other, of each two entries that are of the same bet."""
        if np.array_equal(other.bet, np.arange(self.bet.max(initial=-1) + 1)):  # one group a bet
            return slice(None), self.bet
        counts = np.bincount(other.bet, minlength=self.bet.max(initial=0) + 1)
        sizes = counts[self.bet]
        own = np.repeat(np.arange(len(sizes)), sizes)
        shift = (counts.cumsum() - counts)[self.bet] - (sizes.cumsum() - sizes)
        return own, other.bet.argsort(kind="stable")[shift[own] + np.arange(len(own))]

    def crossed(self, other: Grouping) -> Grouping:
        """A group for each pair of groups that share a bet, or a leg if both are of legs."""
        if self.legs and other.legs:
            return self.legs[0].crossed(other.legs[0])._by_bet(self.legs[1])
        if len(self.names) * len(other.names) > _MOST_CELLS:
            sizes = f"{len(self.names):,} by {len(other.names):,}"
            raise BacktestError(f"A grid of {sizes} values is too large. Cross two with fewer.")
        own, others = self._pairs(other)
        width = max(len(other.names), 1)
        pair = self.key[own].astype(np.int64) * width + other.key[others]
        is_used = np.bincount(pair) > 0
        used, key = np.flatnonzero(is_used), (is_used.cumsum() - 1)[pair]
        rows, columns = np.divmod(used, width)
        pairs = [(self.names[r], other.names[c]) for r, c in zip(rows, columns, strict=True)]
        names = [" and ".join(each) for each in pairs]
        return Grouping(
            names,
            self.bet[own],
            key,
            cells=dict(zip(names, pairs, strict=True)),
            columns=[other.names[column] for column in np.unique(columns)],
        )


def by_column(ledger: Ledger, name: str) -> Grouping:
    """By calendar month, by team, or by a column of labels that the ledger may have."""
    if name == "month":
        months, key = np.unique(ledger["date"].astype("datetime64[M]"), return_inverse=True)
        return Grouping.of_bets(tuple(map(str, months)), key)
    legs, columns = ledger.leg_terms, _OF_LEGS.get(name, (name,))
    if columns[0] not in ledger.names:
        return Grouping.of_bets((), np.empty(0, int))
    if name == "selection" and "wording" in ledger:  # a pick is named like "back over 3.5"
        name = "wording"
    if name not in _OF_LEGS:
        return Grouping.of_bets(ledger.names[name], ledger[name])
    found = Grouping.of_legs(ledger, legs.names[columns[0]], *(legs[each] for each in columns))
    return replace(found, is_ranked=name == "team")


def bands(values: Floats, cuts: Sequence[float], sample: Floats) -> tuple[Sequence[str], Ints]:
    """The names of some bands, and each value's band, or −1 for NaN.

    Without `cuts`, the bands hold about equal shares of `sample`, which has all of the values and
    perhaps more. Where that has only a few different values, each is a band.
    """
    sample = _rounded(sample[~np.isnan(sample)])
    if not cuts and len(distinct := np.unique(sample)) <= BINS:
        names, cuts = list(map(_plain, distinct)), distinct[1:].tolist()
        values = _rounded(values)  # but not otherwise: a band has the bets that a rule would have
    else:
        are_stated, cuts = bool(cuts), cuts or thresholds(sample)
        are_whole = all(np.array_equal(each, np.rint(each)) for each in (cuts, sample))
        spans = (_span(low, high - are_whole) for low, high in pairwise(cuts))
        names = [f"under {_plain(cuts[0])}", *spans, f"{_plain(cuts[-1])} and up"]
        if are_whole and not are_stated and sample.min() == cuts[0] - 1:
            names[0] = _plain(sample.min())
    band = np.zeros(len(values), np.int32)
    for cut in cuts:  # quicker than a search, for so few
        band += values >= cut
    band[np.isnan(values)] = -1
    return names, band


def _rounded(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        rounded = values.round(_DIGITS)
    return np.where(np.isinf(rounded), values, rounded)


def _span(low: float, high: float) -> str:
    return _plain(low) if low == high else f"{_plain(low)} to {_plain(high)}"


def _plain(number: float) -> str:
    return np.format_float_positional(number + 0.0, trim="-")
