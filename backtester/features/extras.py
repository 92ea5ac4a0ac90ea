"""A user's extra columns as features, as far as the clock allows."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import islice
from math import isnan, nan
from statistics import fmean
from typing import Any

import numpy as np

from backtester.errors import NotKnownError
from backtester.features.feature import Feature
from backtester.market.arrays import Floats, Times
from backtester.market.fixtures import Fixture, Result
from backtester.market.matches import Extra

PAST = "past_"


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
    values = extra.known_by(offered)
    if np.isnan(values).all() and not np.isnan(extra.values).all():
        fix = "" if closing else "Add --closing to bet at kick-off. "
        raise NotKnownError(
            f'By its stated times, no value of the extra column "{name}" is known yet when its '
            f'fixture is offered. {fix}"{PAST}{name}" is its recent average.'
        )
    return values


class PastExtra(Feature):
    """The mean of an extra column over a side's last five matches, at home or away.

    A column with "away" in its name is the away side's, and any other the home side's. Its twin,
    with the other word, gives the same side's value in matches at the other venue.
    """

    names: tuple[str, ...] = ()

    def __init__(self, column: str, extras: Mapping[str, Extra]) -> None:
        self.names = (PAST + column,)
        self._for_away = re.search("(?<![a-z])away(?![a-z])", column) is not None
        self._twins = [
            extras.get(re.sub(f"(?<![a-z]){other}(?![a-z])", side, column))
            for side, other in (("home", "away"), ("away", "home"))
        ]

    def on_start(self) -> None:
        # A value with a stated time may become known long after its result.
        self._values: dict[str, list[tuple[float, Any]]] = defaultdict(list)

    def on_result(self, result: Result) -> None:
        for team, extra in zip((result.home, result.away), self._twins, strict=True):
            if extra and not isnan(value := extra.values.item(result.id)):
                known = (
                    dt.datetime.min if isinstance(extra.known, str) else extra.known.item(result.id)
                )
                self._values[team].append((value, known or dt.datetime.max))

    def value(self, fixture: Fixture) -> float:
        values, now = (
            self._values[fixture.away if self._for_away else fixture.home],
            fixture.offered,
        )
        recent = list(islice((value for value, known in reversed(values) if known <= now), 5))
        return fmean(recent) if recent else nan
