"""The one clock: when each fixture is offered, and when its result is known."""

from dataclasses import dataclass

import numpy as np

from backtester.market.arrays import Ints, Times
from backtester.market.matches import Matches

PRICING_DAYS = "Tue Fri"  # when pre-match prices are collected, as a NumPy week mask
_FIRST_WEEK = np.arange(7).astype("datetime64[D]")
_DAYS_SINCE_PRICED = _FIRST_WEEK - np.busday_offset(_FIRST_WEEK, 0, "backward", PRICING_DAYS)
_MATCH, _DAY = np.timedelta64(2 * 3600, "s"), np.timedelta64(24 * 3600, "s")


def pricing_days(dates: Times) -> Times:
    """The last day on which prices were collected, up to each date."""
    days: Times = dates - _DAYS_SINCE_PRICED[dates.astype(np.int64) % 7]
    return days


def _free_days(matches: Matches) -> Times:
    """The day after the last earlier day on which either side plays; long ago if there is none."""
    day = matches.date.view(np.int64)
    sides, days = np.concatenate([matches.home, matches.away]), np.tile(day, 2)
    first, span = day.min(initial=0) - 7, day.max(initial=0) - day.min(initial=0) + 8
    appearances, which = np.unique(sides * span + (days - first), return_inverse=True)
    side, since = np.divmod(appearances, span)
    before = np.where(np.diff(side, prepend=-1) == 0, np.roll(since, 1) + 1, 0)
    free: Times = (before[which].reshape(2, -1).max(axis=0) + first).astype("datetime64[D]")
    return free


def offer_times(matches: Matches, closing: bool) -> Times:
    if closing:
        return matches.kickoff
    # The price of a side's second match in a round was collected after its first was played.
    usual = np.maximum(pricing_days(matches.date), _free_days(matches)).astype("datetime64[s]")
    # Whatever a file says, a fixture is never offered once it has begun.
    latest = np.where(matches.timed, matches.kickoff, matches.kickoff + _DAY - _MATCH)
    return np.where(np.isnat(matches.odds_time), usual, np.minimum(matches.odds_time, latest))


def result_times(matches: Matches) -> Times:
    return matches.kickoff + np.where(matches.timed, _MATCH, _DAY)


@dataclass(frozen=True, eq=False)
class Clock:
    offered: Times  # for each match
    known: Times
    slate: Ints  # for each match, the number of its slate
    slate_times: Times
    offer_order: Ints  # the matches' rows, slate by slate
    slate_ends: Ints  # where each slate ends in `offer_order`
    result_order: Ints  # the played matches' rows, as their results become known

    @classmethod
    def of(cls, matches: Matches, closing: bool) -> "Clock":
        offered, known = offer_times(matches, closing), result_times(matches)
        order = np.argsort(offered.view(np.int64), kind="stable")
        times = offered[order]
        opens = np.append(True, times[1:] != times[:-1])
        slate = np.empty(len(order), np.int64)
        slate[order] = opens.cumsum() - 1
        ends = np.append(np.flatnonzero(opens)[1:], len(order))
        played = np.flatnonzero(matches.played)
        by_result = played[np.argsort(known[played].view(np.int64), kind="stable")]
        return cls(offered, known, slate, times[opens], order, ends, by_result)

    def results_known(self, moments: Times) -> Ints:
        """How many results are known at each moment. They come before that moment's offers."""
        return np.searchsorted(self.known[self.result_order], moments, side="right")
