"""The quotes of many tables' rows, as the quotes of their matches."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.datasets.merging.ranking import Ranking
from backtester.datasets.merging.snapshots import endings, feeds, lapse_times
from backtester.datasets.parsing.values.dates import DAY
from backtester.market.arrays import Array, Bools, Ints, Times, firsts
from backtester.market.quotes import QuoteKey, Quotes, When, slots


class QuoteMerger:
    """`kickoff` and `timed` are the matches' own. Until the end, a quote's row is a stacked one."""

    def __init__(self, ranking: Ranking, kickoff: Times, timed: Bools) -> None:
        self._ranking, self._rows, self._match = ranking, ranking.rows, ranking.match
        self._moved_by: Array = kickoff[self._match] - self._rows.kickoff
        self._deadline = (kickoff + np.where(timed, 0, DAY - 1))[self._match]
        self._starts = np.array(self._rows.starts, np.int32)
        self._late: set[int] = set()
        self._holders: dict[QuoteKey, list[int]] = {}
        for n, part in enumerate(self._rows.parts):
            for key in part.quotes:
                self._holders.setdefault(key, []).append(n)

    def quotes(self) -> dict[QuoteKey, Quotes]:
        ends, merged = self._lapses(), {}
        for key in sorted(self._holders):
            found = self._stacked(key)
            if key in ends:
                found = Quotes.joined([found, ends[key]])
            chosen = self._timed(key, found) if key.when == When.TIMED else self._plain(key, found)
            if len(chosen):
                kept = found.take(chosen)
                merged[key] = replace(kept, rows=self._match[kept.rows].astype(np.int32))
        return merged

    def faults(self) -> list[Fault]:
        """The rows whose prices proved to be late once their match had its real kick-off."""
        return [
            Fault(Kind.LATE_QUOTE, self._rows.place(row), f"it began at {self._deadline[row]}.")
            for row in sorted(self._late)
        ]

    def _stacked(self, key: QuoteKey) -> Quotes:
        """All the parts' quotes of a key, end to end."""
        holders = self._holders[key]
        pieces = [self._rows.parts[n].quotes[key] for n in holders]
        found, sizes = Quotes.joined(pieces), list(map(len, pieces))
        rows, times = found.rows + np.repeat(self._starts[holders], sizes), found.times
        if times is not None:
            relative = np.repeat([self._rows.parts[n].relative_times for n in holders], sizes)
            times = times + self._moved_by[rows] * relative
        return replace(found, rows=rows, times=times)

    def _plain(self, key: QuoteKey, found: Quotes) -> Ints:
        """A match's lines all come from one file, since two files may be of different days."""
        subject, match = f"{key.source}'s prices", self._match[found.rows]
        about = slots(match, found.lines)
        if found.lines is None or not self._ranking.repeats:
            return self._ranking.choose(subject, found.rows, found.prices, about)
        quoted = np.bincount(found.rows, minlength=len(self._rows)) > 0
        of_best = self._rows.part[found.rows] == self._rows.part[self._ranking.best(quoted)][match]
        chosen = self._ranking.choose(subject, found.rows, found.prices, about, of_best)
        return np.asarray(chosen[of_best[chosen]])

    def _timed(self, key: QuoteKey, found: Quotes) -> Ints:
        assert found.times is not None
        priced, late = ~found.blank, found.times > self._deadline[found.rows]
        self._late.update(found.rows[late & priced].tolist())
        about = slots(self._match[found.rows], found.lines, found.times)
        subject = f"{key.source}'s prices"
        chosen = self._ranking.choose(subject, found.rows, found.prices, about, priced)
        return np.asarray(chosen[~late[chosen]])

    def _lapses(self) -> dict[QuoteKey, Quotes]:
        """The ends of the quotes in tables whose rows are snapshots, each with its time."""
        rows = self._rows
        if np.isnat(rows.odds_time).all():
            return {}
        timed = [
            [key for key in part.quotes if key.when == When.TIMED and "odds_time" in part.table]
            for part in rows.parts
        ]
        found = {}
        for key in {key for keys in timed for key in keys}:
            quotes = self._stacked(key)
            found[key] = quotes.take((quotes.times == rows.odds_time[quotes.rows]) & ~quotes.blank)
        if not found:
            return {}
        listed = np.flatnonzero(~np.isnat(rows.odds_time))
        match = feeds(timed)[rows.part] * len(rows) + self._match
        series = [slots(np.full(len(q), n), q.lines) for n, q in enumerate(found.values())]
        listing = np.searchsorted(listed, np.concatenate([q.rows for q in found.values()]))
        times = lapse_times(match[listed], rows.odds_time[listed], listing, np.concatenate(series))
        each = np.split(times, np.cumsum([len(quotes) for quotes in found.values()])[:-1])
        return {key: endings(found[key], ends) for key, ends in zip(found, each, strict=True)}


def odds_times(quotes: Mapping[QuoteKey, Quotes], count: int) -> Times:
    """A match is offered at its latest timed prices, unless it has untimed ones to offer."""
    latest = np.full(count, "NaT", "datetime64[s]")
    for key, each in quotes.items():
        if key.when == When.TIMED and each.times is not None:
            priced = ~each.blank
            rows, times = each.rows[priced], each.times[priced]
            starts = firsts(rows)
            latest[rows[starts]] = np.fmax(latest[rows[starts]], np.fmax.reduceat(times, starts))
    for key, each in quotes.items():
        if key.when == When.PRE_MATCH:
            latest[each.rows] = np.datetime64("NaT")
    return latest
