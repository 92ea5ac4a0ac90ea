"""A user's extra columns as features, as far as the clock allows."""

import re
from collections import defaultdict, deque
from math import isnan, nan
from statistics import fmean

import numpy as np

from backtester.features.feature import Feature
from backtester.market.arrays import Floats, Times
from backtester.market.fixtures import Fixture, NotKnownError, Result
from backtester.market.matches import Extra

PAST = "past_"


def known_by(extra: Extra, moments: Times) -> Floats:
    """The column, without the values whose stated time is later than each match's moment."""
    if isinstance(extra.known, str):
        return extra.values
    return np.where(extra.known <= moments, extra.values, np.nan)


def at_offer(name: str, extra: Extra, offered: Times, closing: bool) -> Floats:
    """The column as a feature, or an error where fixtures are offered before it is known."""
    known = extra.known if isinstance(extra.known, str) else None
    if known == "after":
        raise NotKnownError(
            f'The extra column "{name}" is not known yet when a fixture is offered, only after the '
            f'match. Use "{PAST}{name}" for its recent average, or say when it is known: '
            f"--known {name}=at-offer."
        )
    if known == "at-kickoff" and not closing:
        raise NotKnownError(
            f'The extra column "{name}" is known at kick-off, so it is not known yet when '
            "pre-match prices are on offer. Add --closing to bet at the prices of that moment."
        )
    return known_by(extra, offered)


class PastExtra(Feature):
    """The mean of an extra column over a side's last five matches, at home or away.

    A column with "away" in its name is the away side's, and any other the home side's. Its twin,
    with the other word, gives the same side's value in matches at the other venue.
    """

    names: tuple[str, ...] = ()

    def __init__(self, column: str) -> None:
        self.names = (PAST + column,)
        self.for_away = re.search("(?<![a-z])away(?![a-z])", column) is not None
        self.home_column = re.sub("(?<![a-z])away(?![a-z])", "home", column)
        self.away_column = re.sub("(?<![a-z])home(?![a-z])", "away", column)

    def on_start(self) -> None:
        self.recent: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=5))

    def on_result(self, result: Result) -> None:
        extras = result.extras
        for team, column in ((result.home, self.home_column), (result.away, self.away_column)):
            if not isnan(value := extras.get(column, nan)):
                self.recent[team].append(value)

    def value(self, fixture: Fixture) -> float:
        recent = self.recent[fixture.away if self.for_away else fixture.home]
        return fmean(recent) if recent else nan
