"""Many tables' rows as one set of matches, each of them once, whatever order they came in."""

import numpy as np

from backtester.datasets.faults import Fault
from backtester.datasets.merging.contradictions import drop_contradictions
from backtester.datasets.merging.match_identity import match_numbers
from backtester.datasets.merging.merged_quotes import QuoteMerger, odds_times
from backtester.datasets.merging.ranking import Disputed, Ranking
from backtester.datasets.merging.season_breaks import fill_seasons
from backtester.datasets.merging.stacked_rows import StackedRows
from backtester.datasets.merging.swapped_sides import with_sides_swapped
from backtester.datasets.parsing.part import Part
from backtester.market.arrays import Array, Bools, Floats, Ints, groups
from backtester.market.matches import TEXT_COLUMNS, Matches, Status
from backtester.market.partial_scores import combined, fits_goals, lowest_score
from backtester.market.quotes import QuoteKey, Quotes, When
from backtester.market.selections import MARKET_TALLIES, STATISTICS
from backtester.market.sources import CONSENSUS, EXCHANGES, OWN
from backtester.market.table import Table
from backtester.market.tallies import GOALS


class Merger:
    """Each value of a match comes from the best of its rows that has it."""

    def __init__(self, parts: list[Part]) -> None:
        rows = StackedRows(parts)
        ranking = Ranking(rows, match_numbers(rows))
        best = ranking.best()
        if (swap := rows.sides[:, 0] != rows.sides[best[ranking.match], 0]).any():
            swaps = np.split(swap, rows.starts[1:])
            ranking.rows = rows = StackedRows(list(map(with_sides_swapped, parts, swaps)))
        timed = rows.column("timed")
        # A history's own kick-offs are on the same clock as its prices.
        timing = ranking.best(timed, timed & np.array(list(map(_is_history, parts)))[rows.part])
        # Number the matches in their final order.
        order = np.lexsort((*rows.sides[best].T[::-1], rows.league[best], rows.kickoff[timing]))
        ranking.match = np.argsort(order)[ranking.match]
        self._rows, self._ranking, self._chosen = rows, ranking, best[order]
        self._kickoff, self._timed = rows.kickoff[timing[order]], timed[timing[order]]
        self._quotes = QuoteMerger(ranking, self._kickoff, self._timed)
        self._contradicted: list[Fault] = []

    @property
    def match_of_row(self) -> Ints:
        """The match of each row of the parts, end to end."""
        return self._ranking.match

    def matches(self) -> Matches:
        rows, chosen, choose = self._rows, self._chosen, self._ranking.choose
        grids = rows.join("score_groups").columns.get("score_groups")
        choose(Disputed.SCORE, np.flatnonzero(rows.played), self._stated_goals(grids)[rows.played])
        choose(Disputed.LEAGUE, np.arange(len(rows)), rows.league)
        timed = rows.column("timed")
        used = rows.kickoff == self._kickoff[self.match_of_row]
        choose(Disputed.KICKOFF, np.flatnonzero(timed), rows.kickoff[timed], preferred=used[timed])
        season, status = self._seasons(), rows.column("status")[chosen]
        quotes, averaged = self._quotes.quotes(), self._any(rows.column("averaged"))
        self._contradicted = drop_contradictions(quotes, len(chosen), self.place)
        goals, known = rows.goals[chosen], None if grids is None else self._combined_groups(grids)
        if known is not None:
            for match in np.flatnonzero(status == Status.PARTIAL):
                goals[match] = lowest_score(known[match, MARKET_TALLIES.index(GOALS)] == 0)
        texts = self._texts()
        columns: dict[str, Array] = {
            "league": rows.league[chosen],
            "home": rows.sides[chosen, 0],
            "away": rows.sides[chosen, 1],
            "season": season["year"].copy(),
            "two_years": season["two_years"].copy(),
            "kickoff": self._kickoff,
            "timed": self._timed,
            "odds_time": odds_times(quotes, len(chosen)),
            "averaged": averaged,
            "neutral": self._any(rows.column("neutral")),
            "status": status,
            "home_goals": goals[:, 0].copy(),
            "away_goals": goals[:, 1].copy(),
            **self._statistics(),
            **texts.columns,
        }
        if known is not None:
            columns["score_groups"] = known
        names = {"league": rows.leagues, "home": rows.teams, "away": rows.teams, **texts.names}
        notices = _made_up_averages(quotes, averaged) + _partial_scores(status)
        return Matches(Table(columns, names), quotes, notices=notices)

    def place(self, match: int) -> str:
        return self._rows.place(self._chosen[match])

    def conflicts(self) -> list[Fault]:
        """What the rows or quotes of one match disagreed on, once `matches` has been called."""
        return self._ranking.conflicts() + self._quotes.faults() + self._contradicted

    def _combined_groups(self, grids: Ints) -> Ints:
        """What all of each match's rows tell of its score, since files may hold other markets."""
        told = np.asarray(grids.any(axis=(1, 2, 3)))
        whole, rows = grids[self._ranking.best(told)], np.flatnonzero(told)
        for same in groups(self.match_of_row[rows]):
            if len(same) > 1:
                match = self.match_of_row[rows[same[0]]]
                whole[match] = combined(np.array([whole[match], *grids[rows[same]]]))
        return whole

    def _stated_goals(self, grids: Ints | None) -> Floats:
        """A score that is known in part states nothing against a whole one that fits it."""
        goals = self._rows.goals
        if grids is None:
            return goals
        partial = np.flatnonzero(self._rows.column("status") == Status.PARTIAL)
        used = goals[self._chosen[self.match_of_row[partial]]]
        goals = goals.copy()
        goals[partial[fits_goals(grids[partial], used)]] = np.nan
        return goals

    def _seasons(self) -> Array:
        rows, stated = self._rows, self._rows.column("season")
        season: Array = stated[self._ranking.best(stated["year"] >= 0)]
        league, sides = rows.league[self._chosen], rows.sides[self._chosen]
        for n in np.bincount(league[season["year"] < 0]).nonzero()[0]:
            own = np.flatnonzero(league == n)
            season[own] = fill_seasons(rows.leagues[n], season[own], self._kickoff[own], sides[own])
        return season

    def _statistics(self) -> dict[str, Floats]:
        statistics = {}
        for name in STATISTICS:
            if any(name in part.table for part in self._rows.parts):
                values = self._rows.column(name)
                rows = np.flatnonzero(~np.isnan(values))
                if self._ranking.repeats:
                    rows = rows[self._ranking.choose(name, rows, values[rows])]
                statistics[name] = np.full(len(self._chosen), np.nan)
                statistics[name][self.match_of_row[rows]] = values[rows]
        return statistics

    def _texts(self) -> Table:
        """Sources spell a name in many ways, so two texts for one match are not a conflict."""
        stacked = self._rows.join(*TEXT_COLUMNS)
        columns = {
            name: labels[self._ranking.best(stacked.readable(name) != "")]
            for name, labels in stacked.columns.items()
        }
        return Table(columns, stacked.names)

    def _any(self, marked: Bools) -> Bools:
        """Which matches have a row that is marked."""
        return np.bincount(self.match_of_row[marked], minlength=len(self._chosen)) > 0


def _is_history(part: Part) -> bool:
    return not part.relative_times and any(key.when == When.TIMED for key in part.quotes)


def _made_up_averages(quotes: dict[QuoteKey, Quotes], averaged: Bools) -> tuple[str, ...]:
    single, stated = np.zeros(len(averaged), bool), averaged.copy()
    for key, each in quotes.items():
        if key.source not in EXCHANGES:  # which are never averaged
            (stated if key.source in (OWN, *CONSENSUS) else single)[each.rows] = True
    if not (count := int((single & ~stated).sum())):
        return ()
    return (
        f"{count:,} of the matches have no average or best prices on file, "
        "so avg and max are the mean and the best of their bookmakers'.",
    )


def _partial_scores(status: Ints) -> tuple[str, ...]:
    if not (count := int((status == Status.PARTIAL).sum())):
        return ()
    return (
        f"{count:,} of the matches have a result, but a score that is known only in part. Bets "
        "that it leaves open cannot be judged, and features and exports have the lowest score that "
        "fits. Give a file of results with them.",
    )
