"""What a walk-forward model may learn from at each slate, and when it is fitted again."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from backtester.engine.fixture_feed import FixtureFeed
from backtester.engine.offers import Offers
from backtester.market.arrays import Bools, Floats, Ints, firsts, gather
from backtester.market.fixtures import Fixture
from backtester.strategies.models.answer_sheet import AnswerSheet
from backtester.strategies.models.arrivals import Arrivals

if TYPE_CHECKING:
    from pandas import DataFrame

NO_LABEL = -1
LINE = "line"  # the feature that tells a model each match's main line
# For each match, the number of the period that it belongs to.
PERIODS: dict[str, Callable[[Offers], Ints]] = {
    "season": lambda offers: offers.matches.season,
    "month": lambda offers: offers.matches.kickoff.astype("datetime64[M]").astype(int),
    "week": lambda offers: (
        (offers.matches.date.astype(int) + 2) // 7
    ),  # from Tuesday, as slates run
    "slate": lambda offers: offers.clock.slate,
    "never": lambda offers: np.zeros(len(offers.matches), int),
}


def named(features: Floats, names: tuple[str, ...]) -> DataFrame:
    from pandas import DataFrame

    return DataFrame(features, columns=list(names))


@dataclass(frozen=True, eq=False)
class Past:
    """The matches that a model may learn from, by season and then in the order of their results."""

    names: tuple[str, ...]
    features: Floats
    odds: Floats  # NaN where unpriced
    lead: Floats  # home goals minus away goals
    season: Ints  # the year in which it began
    upcoming: Fixture  # the first fixture that the new model will meet
    closing: Floats  # the closing benchmark's margin-free probabilities; NaN without them
    home_goals: Floats
    away_goals: Floats
    counts: tuple[Floats, Floats]  # what the target's market counts for each side; NaN if unknown
    labels: Ints  # the right answer, as an index into `question.among`; −1 if pushed or void
    weights: Floats  # the share of a stake that was won or lost: a half on some quarter lines

    @property
    def frame(self) -> DataFrame:
        """The features under their names."""
        return named(self.features, self.names)


class History:
    """Every match as it stood at its offer, and how it ended."""

    def __init__(self, feed: FixtureFeed, sheet: AnswerSheet, with_line: bool) -> None:
        self._feed, self._sheet, self.names = feed, sheet, feed.names
        self.features = np.empty((len(feed.matches), 0)) if feed.table is None else feed.table
        if with_line:
            self.names = (*self.names, LINE)
            self.features = np.column_stack([self.features, sheet.lines[sheet.first]])
        self.odds = feed.offers.book().prices

    def past(self, rows: Ints, upcoming: int) -> Past:
        matches, closing = self._feed.matches, self._feed.offers.benchmark()
        question, shares = self._sheet.question, self._sheet.shares[:, self._sheet.first[rows]]
        home, away = matches.home_goals[rows], matches.away_goals[rows]
        weights = np.nan_to_num(shares.max(axis=0).clip(0))
        labels = question.labels(home - away) if question.label else shares.argmax(axis=0)
        first, second = matches.tally(question.market.tally.name)
        return Past(
            names=self.names,
            features=self.features[rows],
            odds=self.odds[rows],
            lead=home - away,
            season=matches.season[rows].astype(int),
            upcoming=self._feed.fixtures(np.array([upcoming]))[0],
            closing=gather(closing.fair, closing.main[rows]),
            home_goals=home,
            away_goals=away,
            counts=(first[rows], second[rows]),
            labels=np.where(weights > 0, labels, NO_LABEL),
            weights=weights,
        )


class Walk:
    """One model's way through its matches, a turn for each slate that has any of them."""

    def __init__(
        self, offers: Offers, rows: Ints, usable: Bools, period: Ints, window: int | None
    ) -> None:
        """`rows` are its matches in the order of the offers. Only `usable` ones reach the model."""
        clock, matches = offers.clock, offers.matches
        starts = firsts(clock.slate[rows])
        self.model: Any = None
        self.turn = 0
        self.slates: list[int] = clock.slate[rows[starts]].tolist()
        self._rows, self._usable, self._starts = rows, usable, [*starts.tolist(), len(rows)]
        self._periods = np.maximum.accumulate(np.maximum.reduceat(period[rows], starts)).tolist()
        seasons = np.maximum.accumulate(np.maximum.reduceat(matches.season[rows], starts))
        self._since = seasons * 0 if window is None else seasons.astype(int) - window

        played = np.sort(rows[usable[rows] & matches.played[rows]])
        arrivals = Arrivals(clock.known[played], matches.season[played])
        self._played, self._season = played[arrivals.order], arrivals.season
        self._oldest = arrivals.first(self._since).tolist()
        self._known = arrivals.count(clock.offered[rows[starts]]).tolist()

    @property
    def due(self) -> bool:
        """Whether to fit before this turn."""
        return self.model is None or self._periods[self.turn] > self._periods[self.turn - 1]

    @property
    def upcoming(self) -> int:
        return int(self._rows[self._starts[self.turn]])

    def lessons(self, least: int) -> Ints | None:
        """The matches of the window whose results are known at this turn, if there are enough."""
        span = slice(self._oldest[self.turn], self._known[self.turn])
        if span.stop - span.start < least:
            return None
        season = self._season[span]
        order = np.argsort(season, kind="stable")
        order = order[season[order] >= self._since[self.turn]]
        return self._played[span][order] if len(order) >= least else None

    def step(self, far: bool, slates: int) -> Ints:
        """Move on a turn or, if `far`, up to the next fit. Return the usable matches passed."""
        first, self.turn = self.turn, self.turn + 1
        if far:
            next_fit = bisect_right(self._periods, self._periods[first])
            self.turn = min(next_fit, bisect_left(self.slates, slates))
        rows = self._rows[self._starts[first] : self._starts[self.turn]]
        return rows[self._usable[rows]]
