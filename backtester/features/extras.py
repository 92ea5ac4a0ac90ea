"""A user's extra columns as features, as far as the clock allows."""

import re
from collections.abc import Sequence

import numpy as np

from backtester.errors import BacktestError, NotKnownError
from backtester.features.feature import ColumnFeature
from backtester.features.records.history import OVERALL, VENUE, FormHistory
from backtester.market.arrays import Floats, Times, gather
from backtester.market.matches import Extra, Matches
from backtester.market.offers import Offers
from backtester.market.season_long import refuse_season_long

PAST = "past_"
_MATCHES = 5


def at_offer(name: str, extra: Extra, offered: Times, closing: bool) -> Floats:
    """The column as a feature, or an error where fixtures are offered before it is known."""
    known = extra.known if isinstance(extra.known, str) else None
    numbers = extra.labels is None
    if known == "after":
        fix = f'Use "{PAST}{name}" for its recent average, or' if numbers else "If it comes first,"
        raise NotKnownError(
            f'The extra column "{name}" is not known yet when a fixture is offered, only after the '
            f"match. {fix} say when it is known: --known {name}=at-offer."
        )
    if known == "at-kickoff" and not closing:
        raise NotKnownError(
            f'The extra column "{name}" is known at kick-off, so it is not known yet when '
            "pre-match prices are on offer. Add --closing to bet at the prices of that moment."
        )
    values = extra.known_by(offered)
    if np.isnan(values).all() and not np.isnan(extra.values).all():
        fix = "" if closing else " Add --closing to bet at kick-off."
        if numbers:
            fix += f' "{PAST}{name}" is its recent average.'
        raise NotKnownError(
            f'By its stated times, no value of the extra column "{name}" is known yet when its '
            f"fixture is offered.{fix}"
        )
    return values


class PastExtra(ColumnFeature):
    """The mean of an extra column over a side's last five matches, at home or away.

    A column with "away" in its name is the away side's, and any other the home side's. Its twin,
    with the other word, gives the same side's value in matches at the other venue. Without a twin,
    the matches are those at the column's own venue. As with form, matches without a value are left
    out, and the mean is missing once all five lack one.
    """

    names: tuple[str, ...] = ()

    def __init__(self, column: str, matches: Matches) -> None:
        self.names = (PAST + column,)
        self._side = int(re.search("(?<![a-z])away(?![a-z])", column) is not None)
        self._twins = [
            re.sub(f"(?<![a-z]){other}(?![a-z])", side, column)
            for side, other in (("home", "away"), ("away", "home"))
        ]
        for name in dict.fromkeys([column, *self._twins]):
            if name in matches.extras:
                if matches.extras[name].labels is not None:
                    raise BacktestError(f'The extra column "{name}" is text, so it has no average.')
                refuse_season_long(matches, name)

    def columns(self, offers: Offers) -> Sequence[Floats]:
        matches, clock = offers.matches, offers.clock
        values = np.full((len(matches), 2), np.nan)
        known = np.column_stack([clock.known, clock.known])
        for side, name in enumerate(self._twins):
            if extra := matches.extras.get(name):
                values[:, side] = extra.values
                if not isinstance(extra.known, str):  # which may be long after the result
                    known[:, side] = extra.known
        stated, since = values[clock.result_order].ravel(), known[clock.result_order].ravel()
        both_venues = all(name in matches.extras for name in self._twins)
        history = FormHistory.of(offers, OVERALL if both_venues else VENUE)
        entry, recent = history.latest[:, self._side], []
        for _ in range(_MATCHES):
            in_time = gather(since, entry, "NaT") <= clock.offered
            recent.append(np.where(in_time, gather(stated, entry), np.nan))
            entry = gather(history.earlier, entry, -1)
        counted = (~np.isnan(recent)).sum(axis=0)
        return [(np.nansum(recent, axis=0) / np.where(counted, counted, np.nan)).round(12)]
