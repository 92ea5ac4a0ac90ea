"""What a walk-forward model may learn from at each slate."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from backtester.engine.fixture_feed import FixtureFeed
from backtester.market.arrays import Floats, Ints, gather
from backtester.market.fixtures import Fixture
from backtester.strategies.models.answer_sheet import AnswerSheet

if TYPE_CHECKING:
    from pandas import DataFrame

T = TypeVar("T")
NO_LABEL = -1
LINE = "line"  # the feature that tells a model each match's main line


@cache
def plain_names(names: tuple[str, ...]) -> tuple[str, ...]:
    """The names without the punctuation that LightGBM and XGBoost refuse."""
    plain: list[str] = []
    for name in names:
        changed = re.sub(r"[,:<{}[\]]\s*", "_", name.replace('"', ""))
        while changed != name and changed in (*names, *plain):
            changed += "_"
        plain.append(changed)
    return tuple(plain)


def under_either_names(use: Callable[[tuple[str, ...]], T], names: tuple[str, ...]) -> T:
    """Call `use` with the plain names, and again with the written ones if it asks for one."""
    plain = plain_names(names)
    try:
        return use(plain)
    except (KeyError, ValueError) as error:
        said = f"{error} {error.__cause__}".replace("\\", "")
        if not any(name in said for name in {*names} - {*plain}):
            raise
    return use(names)


def named(features: Floats, names: tuple[str, ...]) -> DataFrame:
    from pandas import DataFrame

    return DataFrame(features, columns=list(names))


@dataclass(frozen=True, eq=False)
class Past:
    """The matches that a model may learn from, by season and then in the order of their results."""

    names: tuple[str, ...]
    headings: tuple[str, ...]  # of `frame`: see `under_either_names`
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
        """The features under their headings."""
        return named(self.features, self.headings)


class TrainingData:
    """Every match's features and prices at its offer, and its result."""

    def __init__(self, feed: FixtureFeed, sheet: AnswerSheet, with_line: bool) -> None:
        self._feed, self._sheet, self.names = feed, sheet, feed.names
        self.features = np.empty((len(feed.matches), 0)) if feed.table is None else feed.table
        if with_line:
            self.names = (*self.names, LINE)
            self.features = np.column_stack([self.features, sheet.lines[sheet.first]])
        self.odds = feed.offers.book().prices

    def past(self, rows: Ints, upcoming: int, headings: tuple[str, ...]) -> Past:
        matches, closing = self._feed.matches, self._feed.offers.benchmark()
        question, shares = self._sheet.question, self._sheet.shares.take(self._sheet.first[rows], 1)
        home, away = matches.home_goals[rows], matches.away_goals[rows]
        weights = np.nan_to_num(shares.max(axis=0).clip(0))
        labels = question.labels(home - away) if question.label else shares.argmax(axis=0)
        first, second = matches.tally(question.market.tally.name)
        return Past(
            names=self.names,
            headings=headings,
            features=self.features.take(rows, 0),
            odds=gather(self.odds, rows),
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
