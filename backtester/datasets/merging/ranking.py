"""Which of a match's rows each value is taken from, and what the others disagreed on.

A played row beats an unplayed one, and then a file that reaches a later result beats one that
stops sooner, because it was saved later and so holds the corrections.
"""

from enum import StrEnum
from zlib import crc32

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.datasets.merging.stacked_rows import StackedRows
from backtester.market.arrays import Array, Bools, Ints
from backtester.market.matches import TEXT_COLUMNS, Status


class Disputed(StrEnum):
    """What two rows may disagree on, besides a statistic or a quote."""

    SCORE = "the score"
    LEAGUE = "the league"
    KICKOFF = "the kick-off"


class Ranking:
    def __init__(self, rows: StackedRows, match: Ints) -> None:
        self.rows, self.match = rows, match
        self.repeats = bool(match.max() + 1 < len(match))
        self._by_rank = _in_order_of_trust(rows) if self.repeats else np.arange(len(rows))
        self._rank = np.argsort(self._by_rank, kind="stable")
        self._conflicts: dict[tuple[int, int], list[str]] = {}

    def best(self, *preferred: Bools) -> Ints:
        """For each match, its best row. Each mask of preferred rows counts more than the next."""
        demerit = self._rank.copy()
        for n, mask in enumerate(reversed(preferred)):
            demerit += ~mask * (len(demerit) << n)
        least = np.full(self.match.max() + 1, demerit.max())
        np.minimum.at(least, self.match, demerit)
        return self._by_rank.take(least % len(demerit))

    def choose(
        self,
        subject: str,
        rows: Ints,
        values: Array,
        about: Ints | None = None,
        preferred: Bools | None = None,
    ) -> Ints:
        """Which of some values are the best of those `about` the same thing, by default their
        match, in the order of those things. Notes conflicts.
        """
        about = self.match[rows] if about is None else about
        order: Ints = np.argsort(about, kind="stable")  # which is quick on long runs
        if not self.repeats and preferred is None:
            return order
        first: Bools = np.diff(about[order], prepend=-1) != 0
        contested = ~(first & np.roll(first, -1))
        rivals = order[contested]
        worse = np.zeros(len(rivals), bool) if preferred is None else ~preferred[rivals]
        order[contested] = rivals = rivals[
            np.lexsort((self._rank[rows[rivals]], worse, about[rivals]))
        ]
        wins = first[contested]
        lost, kept = rivals[~wins], rivals[wins][wins.cumsum() - 1][~wins]
        self._note(subject, rows[lost], rows[kept], values[lost], values[kept])
        return order[first]

    def _note(self, subject: str, lost: Ints, kept: Ints, theirs: Array, ours: Array) -> None:
        differ = (theirs != ours) & (ours == ours)
        differ &= theirs == theirs  # a missing value contradicts nothing
        differ = differ.any(axis=1) if differ.ndim > 1 else differ
        # A list of fixtures is expected to differ from the record of what happened, and so is
        # one snapshot of prices from the next.
        differ &= self.rows.played[lost] == self.rows.played[kept]
        if subject is not Disputed.SCORE:
            early, late = self.rows.odds_time[lost], self.rows.odds_time[kept]
            differ &= ~((early < late) | (early > late))
        for pair in zip(lost[differ].tolist(), kept[differ].tolist(), strict=True):
            self._conflicts.setdefault(pair, []).append(subject)

    def conflicts(self) -> list[Fault]:
        rows, faults = self.rows, []
        for lost, kept in sorted(self._conflicts, key=lambda pair: self.match[pair[0]]):
            scores = " ({:.0f}-{:.0f} against {:.0f}-{:.0f})".format(
                *rows.goals[[lost, kept]].ravel()
            )
            subjects = list(dict.fromkeys(self._conflicts[lost, kept]))[:4]
            about = ", ".join(
                each + scores if each is Disputed.SCORE else each for each in subjects
            )
            detail = f"{rows.describe(kept)} differs in {about} from {rows.place(kept)}"
            faults.append(Fault(Kind.CONFLICT, rows.place(lost), f"{detail}, which is used."))
        return faults


def _in_order_of_trust(rows: StackedRows) -> Ints:
    """The rows' own values settle ties, so that the order of the files does not."""
    latest = np.maximum.reduceat(np.where(rows.played, rows.day, rows.day.min() - 1), rows.starts)
    size = np.add.reduceat(rows.played.astype(int), rows.starts)
    checksum, season = _checksums(rows), rows.column("season")
    first_to_last = (
        ~rows.played,
        rows.column("status") != Status.VOID,
        rows.column("status"),  # a real score before one that stands in
        -latest[rows.part],
        -size[rows.part],
        ~rows.odds_time.view(np.int64),  # the latest first, and those with none last
        *rows.goals.T[::-1],
        rows.kickoff,
        rows.sides[:, 0],
        rows.league,
        season["year"],
        season["two_years"],
        checksum,
        np.add.reduceat(checksum, rows.starts)[rows.part],
        *rows.join(*TEXT_COLUMNS).columns.values(),
    )
    return np.asarray(np.lexsort(first_to_last[::-1]))


def _checksums(rows: StackedRows) -> Ints:
    """For each row, a number that depends on all its statistics and prices."""
    total = np.zeros(len(rows))
    for start, part in rows.each_part():
        for name, values in sorted(part.statistics.items()):
            total[start : start + len(values)] += np.nan_to_num(values) * crc32(name.encode())
        for key, quotes in sorted(part.quotes.items()):
            weighed = np.nan_to_num(quotes.prices) @ np.sqrt(np.arange(quotes.prices.shape[1]) + 2)
            weighed += 0 if quotes.lines is None else quotes.lines
            np.add.at(total, start + quotes.rows, weighed * crc32(repr(key).encode()))
    return total.view(np.int64)
