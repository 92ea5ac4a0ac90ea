"""The one clock: when each fixture is offered, and when its result is known."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Ints, Times, firsts
from backtester.market.matches import Matches

# When prices are taken. A number is the seconds before kick-off.
At = Literal["usual", "closing", "open"] | int

PRICING_DAYS = "Tue Fri"  # when pre-match prices are collected, as a NumPy week mask
_FIRST_WEEK = np.arange(7).astype("datetime64[D]")
_DAYS_SINCE_PRICED = _FIRST_WEEK - np.busday_offset(_FIRST_WEEK, 0, "backward", PRICING_DAYS)
_MATCH, _DAY = np.timedelta64(2 * 3600, "s"), np.timedelta64(24 * 3600, "s")
# football-data.co.uk has its prices by these hours, in UK time.
_COLLECTED_BY, _COLLECTED_BY_ON_TUESDAY = np.timedelta64(17, "h"), np.timedelta64(13, "h")
_SECONDS = {"d": 86_400, "h": 3600, "m": 60}
_LONGEST_LEAD = 365 * _SECONDS["d"]
_LEAD = re.compile(r"(\d{1,6}(?:\.\d+)?) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?) ?")


def seconds_before(text: str) -> int:
    """Read a time before kick-off, like 24h, 60m or 1h30m."""
    typed = str(text).strip().lower()
    seconds = sum(float(count) * _SECONDS[unit[0]] for count, unit in _LEAD.findall(typed))
    if not typed or _LEAD.sub("", typed) or seconds > _LONGEST_LEAD:
        raise BacktestError(
            f'"{text}" is not a time before kick-off. Write one like 60m, 24h or 3d, up to a year.'
        )
    return round(seconds)


def pricing_days(dates: Times) -> Times:
    """The last day on which prices were collected, up to each date."""
    days: Times = dates - _DAYS_SINCE_PRICED[dates.astype(np.int64) % 7]
    return days


def previous_matches(matches: Matches) -> Ints:
    """For each match and each of its sides, that side's last match on an earlier day, or −1."""
    sides = np.empty((len(matches), 2), np.min_scalar_type(len(matches.teams)))
    sides[:, 0], sides[:, 1] = matches.home, matches.away
    order = np.argsort(sides.ravel(), kind="stable")
    side, row = sides.take(order), order >> 1
    day = matches.date.astype(np.int32).take(row)
    same_side = side[1:] == side[:-1]
    last = np.full(len(row), -1, np.int32)
    np.copyto(last[1:], row[:-1], where=same_side)
    # A side's later matches of a day, which are rare, have the same answer as its first.
    for place in np.flatnonzero(same_side & (day[1:] == day[:-1])).tolist():
        last[place + 1] = last[place]
    previous = np.empty_like(last)
    previous[order] = last
    return previous.reshape(-1, 2)


def usual_times(matches: Matches) -> Times:
    """The start of the day on which prices that have no time of their own were collected."""
    date, previous = matches.date, previous_matches(matches)
    # The price of a side's second match in a round was collected after its first was played.
    last, days = np.maximum(*previous.T), pricing_days(date)
    waited: Times = np.where(last < 0, days, np.maximum(days, date[last] + 1))
    return waited.astype("datetime64[s]")


def collection_times(matches: Matches) -> Times:
    """The time of day by which those prices had been collected."""
    days = usual_times(matches)
    tuesday = np.is_busday(days.astype("datetime64[D]"), "Tue")
    times: Times = days + np.where(tuesday, _COLLECTED_BY_ON_TUESDAY, _COLLECTED_BY)
    return times


def price_times(matches: Matches, at: At) -> Times:
    """The moment whose prices each match is offered at."""
    if isinstance(at, int):
        return matches.kickoff - np.timedelta64(at, "s")
    if at == "closing":
        return matches.kickoff
    # Whatever a file says, a fixture is never offered once it has begun.
    latest = np.where(matches.timed, matches.kickoff, matches.kickoff + _DAY - _MATCH)
    stated = np.minimum(matches.odds_time, latest)
    return np.where(np.isnat(stated), usual_times(matches), stated)


def offer_times(matches: Matches, at: At = "usual") -> Times:
    times = price_times(matches, at)
    if not isinstance(at, int):
        return times
    # Without a time of kick-off, only whole days can be counted back from the start of its day.
    return np.where(matches.timed, times, matches.kickoff - _DAY * (at // _SECONDS["d"]))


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
    def of(cls, matches: Matches, at: At) -> "Clock":
        return cls._of_times(offer_times(matches, at), result_times(matches), matches.played)

    def with_days(self, days: Sequence[str]) -> "Clock":
        """The same with more rows, for events of which only the day is known."""
        if not days:
            return self
        starts = np.array(days, "datetime64[D]")
        offered, known = (
            np.append(self.offered, pricing_days(starts)),
            np.append(self.known, starts + _DAY),
        )
        return self._of_times(offered, known, np.isin(np.arange(len(known)), self.result_order))

    @classmethod
    def _of_times(cls, offered: Times, known: Times, has_result: Bools) -> "Clock":
        order = np.argsort(offered.view(np.int64), kind="stable")
        opens = firsts(offered[order])
        ends = np.append(opens[1:], len(order))
        slate = np.empty(len(order), np.int64)
        slate[order] = np.repeat(np.arange(len(opens)), ends - opens)
        played = np.flatnonzero(has_result)
        by_result = played[np.argsort(known[played].view(np.int64), kind="stable")]
        return cls(offered, known, slate, offered[order[opens]], order, ends, by_result)

    def results_known(self, moments: Times) -> Ints:
        """How many results are known at each moment. They come before that moment's offers."""
        return np.searchsorted(self.known[self.result_order], moments, side="right")
