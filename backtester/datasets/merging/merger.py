"""Many tables' rows as one set of matches, each of them once, whatever order they came in."""

from collections.abc import Iterable
from dataclasses import replace
from zlib import crc32

import numpy as np

from backtester.datasets.faults import Fault, Kind
from backtester.datasets.merging.season_breaks import fill_seasons
from backtester.datasets.parsing.reader import Part
from backtester.datasets.parsing.season_labels import UNKNOWN
from backtester.datasets.parsing.tables import shown
from backtester.market.arrays import Array, Bools, Floats, Ints, Times, group_numbers
from backtester.market.matches import STATISTICS, Matches
from backtester.market.quotes import QuoteKey, Quotes, When, slots
from backtester.market.sources import CONSENSUS, OWN


class Merger:
    """Rows of one match are ranked, and each value comes from the best row that has it.

    A played row beats an unplayed one, and then a file that reaches a later result beats one that
    stops sooner, because it was saved later and so holds the corrections.
    """

    def __init__(self, parts: list[Part]) -> None:
        self._parts = parts
        sizes = [len(part.lines) for part in parts]
        self._starts = np.cumsum([0, *sizes[:-1]])
        self._part = np.repeat(np.arange(len(parts)), sizes)
        self._teams, self._sides = _renumbered((part.teams, part.sides) for part in parts)
        self._leagues, self._league = _renumbered((part.leagues, part.league) for part in parts)
        self._kickoff, self._goals = self._column("kickoff"), self._column("goals")
        self._played = ~np.isnan(self._goals[:, 0])
        days = self._kickoff.astype("datetime64[D]").astype(np.int64)
        home, away = self._sides.T
        identity = (days * len(self._teams) + home) * len(self._teams) + away
        _, self._match, counts = np.unique(identity, return_inverse=True, return_counts=True)
        self._count = len(counts)
        self._repeats = self._count < len(identity)
        self._rank = self._ranks(days)
        self._conflicts: dict[tuple[int, int], list[str]] = {}
        # Number the matches in their final order.
        best, timing = self._best(), self._best(self._column("timed"))
        order = np.lexsort((*self._sides[best].T[::-1], self._league[best], self._kickoff[timing]))
        self._match = np.argsort(order)[self._match]
        self._chosen, self._timing = best[order], timing[order]

    def matches(self) -> Matches:
        chosen = self._chosen
        self._compare("the score", np.flatnonzero(self._played), self._goals[self._played])
        self._compare("the league", np.arange(len(self._league)), self._league)
        timed = self._column("timed")
        self._compare("the kick-off", np.flatnonzero(timed), self._kickoff[timed])
        season = self._seasons()
        quotes, averaged = self._quotes(), self._any(self._column("averaged"))
        return Matches(
            leagues=self._leagues,
            teams=self._teams,
            league=self._league[chosen],
            home=self._sides[chosen, 0],
            away=self._sides[chosen, 1],
            season=season["year"].copy(),
            two_years=season["two_years"].copy(),
            kickoff=self._kickoff[self._timing],
            timed=timed[self._timing],
            odds_time=self._odds_times(quotes),
            averaged=averaged,
            neutral=self._any(self._column("neutral")),
            status=self._column("status")[chosen],
            home_goals=self._goals[chosen, 0],
            away_goals=self._goals[chosen, 1],
            statistics=self._statistics(),
            quotes=quotes,
            notices=_made_up_averages(quotes, averaged),
        )

    def place(self, match: int) -> str:
        return self._place(self._chosen[match])

    def conflicts(self) -> list[Fault]:
        """What the rows of one match disagreed on, once `matches` has been called."""
        faults = []
        for (lost, kept), subjects in sorted(
            self._conflicts.items(), key=lambda c: self._match[c[0][0]]
        ):
            home, away = (shown(self._teams[side]) for side in self._sides[kept])
            scores = " ({:.0f}-{:.0f} against {:.0f}-{:.0f})".format(
                *self._goals[[lost, kept]].ravel()
            )
            about = ", ".join(dict.fromkeys(s + scores * (s == "the score") for s in subjects[:4]))
            day = self._kickoff[kept].astype("datetime64[D]")
            detail = f"{home} v {away} on {day} differs in {about} from {self._place(kept)}"
            faults.append(Fault(Kind.CONFLICT, self._place(lost), f"{detail}, which is used."))
        return faults

    def _place(self, row: int) -> str:
        n = int(self._part[row])
        return self._parts[n].place(row - self._starts[n])

    def _column(self, name: str) -> Array:
        return np.concatenate([getattr(part, name) for part in self._parts])

    def _ranks(self, days: Ints) -> Ints:
        """Each row's place in the order of trust. Its own values settle ties, so no order does."""
        if not self._repeats:
            return np.arange(len(days))
        latest = np.maximum.reduceat(np.where(self._played, days, days.min() - 1), self._starts)
        size = np.add.reduceat(self._played.astype(int), self._starts)
        checksum = np.zeros(len(days))
        for start, part in zip(self._starts, self._parts, strict=True):
            for name, values in sorted(part.statistics.items()):
                checksum[start : start + len(values)] += np.nan_to_num(values) * crc32(
                    name.encode()
                )
            for key, quotes in sorted(part.quotes.items()):
                weighed = np.nan_to_num(quotes.prices) @ np.sqrt(
                    np.arange(quotes.prices.shape[1]) + 2
                )
                weighed += 0 if quotes.lines is None else quotes.lines
                np.add.at(checksum, start + quotes.rows, weighed * crc32(repr(key).encode()))
        ties = (
            checksum,
            self._column("season")["two_years"],
            self._column("season")["year"],
            self._league,
            self._kickoff,
            *self._goals.T,
        )
        return np.argsort(
            np.lexsort((*ties, -size[self._part], -latest[self._part], ~self._played))
        )

    def _best(self, preferred: Bools | None = None) -> Ints:
        """For each match, its best row, among the preferred ones if it has any."""
        rank = self._rank if preferred is None else self._rank + len(self._rank) * ~preferred
        order: Ints = np.lexsort((rank, self._match))
        first: Bools = np.diff(self._match[order], prepend=-1) != 0
        return order[first]

    def _compare(self, subject: str, rows: Ints, values: Array, about: Ints | None = None) -> Ints:
        """Which of some rows are the best of those `about` the same thing, by default their match,
        in the order of those things. Notes conflicts.
        """
        about = self._match[rows] if about is None else about
        if not self._repeats:
            return np.argsort(about, kind="stable")
        order: Ints = np.lexsort((self._rank[rows], about))
        first: Bools = np.diff(about[order], prepend=-1) != 0
        lost, kept = order[~first], order[first][first.cumsum() - 1][~first]
        differ = values[lost] != values[kept]
        differ = differ.any(axis=1) if differ.ndim > 1 else differ
        # A list of fixtures is expected to differ from the record of what happened.
        differ &= self._played[rows[lost]] == self._played[rows[kept]]
        for pair in zip(rows[lost[differ]].tolist(), rows[kept[differ]].tolist(), strict=True):
            self._conflicts.setdefault(pair, []).append(subject)
        return order[first]

    def _seasons(self) -> Array:
        stated = self._column("season")
        season: Array = stated[self._best(stated != UNKNOWN)]
        league = self._league[self._chosen]
        for n in np.unique(league[season == UNKNOWN]):
            matches = np.flatnonzero(league == n)
            rows = self._chosen[matches]
            season[matches] = fill_seasons(
                self._leagues[n], season[matches], self._kickoff[rows], self._sides[rows]
            )
        return season

    def _statistics(self) -> dict[str, Floats]:
        statistics = {}
        for name in STATISTICS:
            if any(name in part.statistics for part in self._parts):
                values = np.concatenate(
                    [
                        part.statistics.get(name, np.full(len(part.lines), np.nan))
                        for part in self._parts
                    ]
                )
                rows = np.flatnonzero(~np.isnan(values))
                rows = rows[self._compare(name, rows, values[rows])]
                statistics[name] = np.full(self._count, np.nan)
                statistics[name][self._match[rows]] = values[rows]
        return statistics

    def _quotes(self) -> dict[QuoteKey, Quotes]:
        pieces: dict[QuoteKey, list[tuple[int, Part]]] = {}
        for start, part in zip(self._starts.tolist(), self._parts, strict=True):
            for key in part.quotes:
                pieces.setdefault(key, []).append((start, part))
        quotes = {}
        for key in sorted(pieces):
            found = Quotes.joined([self._placed(key, *piece) for piece in pieces[key]])
            matched = replace(found, rows=self._match[found.rows].astype(np.int32))
            about = slots(matched.rows, found.lines)
            about = about if found.times is None else group_numbers(about, found.times)
            values = np.nan_to_num(found.prices) if self._repeats else found.prices
            quotes[key] = matched.take(
                self._compare(f"{key.source}'s prices", found.rows, values, about)
            )
        return quotes

    def _placed(self, key: QuoteKey, start: int, part: Part) -> Quotes:
        quotes = part.quotes[key]
        rows, times = start + quotes.rows, quotes.times
        if part.relative_times and times is not None:
            times = times + (self._kickoff[self._timing[self._match[rows]]] - self._kickoff[rows])
        return replace(quotes, rows=rows, times=times)

    def _odds_times(self, quotes: dict[QuoteKey, Quotes]) -> Times:
        """A match is offered at its latest timed prices, unless it has untimed ones to offer."""
        latest = np.full(self._count, "NaT", "datetime64[s]")
        for key, each in quotes.items():
            if key.when == When.TIMED and each.times is not None:
                np.fmax.at(latest, each.rows[~each.blank], each.times[~each.blank])
        for key, each in quotes.items():
            if key.when == When.PRE_MATCH:
                latest[each.rows] = np.datetime64("NaT")
        return latest

    def _any(self, marked: Bools) -> Bools:
        """Which matches have a row that is marked."""
        return np.bincount(self._match[marked], minlength=self._count) > 0


def _made_up_averages(quotes: dict[QuoteKey, Quotes], averaged: Bools) -> tuple[str, ...]:
    single, stated = np.zeros(len(averaged), bool), averaged.copy()
    for key, each in quotes.items():
        (stated if key.source in (OWN, *CONSENSUS) else single)[each.rows] = True
    if not (count := int((single & ~stated).sum())):
        return ()
    return (
        f"{count:,} of the matches have no average or best prices on file, "
        "so avg and max are the mean and the best of their bookmakers'.",
    )


def _renumbered(columns: Iterable[tuple[list[str], Ints]]) -> tuple[tuple[str, ...], Ints]:
    """Several columns of indices, each into its own names, as one into the names that are used."""
    pairs = list(columns)
    names = sorted({own[n] for own, index in pairs for n in np.unique(index).tolist()})
    number = {name: n for n, name in enumerate(names)}
    return tuple(names), np.concatenate(
        [np.array([number.get(name, -1) for name in own], np.int32)[index] for own, index in pairs]
    )
