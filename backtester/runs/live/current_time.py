"""The present moment, in UK time as kick-offs are, and the matches as they stand at it."""

import datetime as dt
from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np

from backtester.errors import BacktestError
from backtester.market.arrays import Bools, Times
from backtester.market.clock import result_times
from backtester.market.matches import Matches

Moment = str | dt.date | np.datetime64
# A match without a time is taken to begin at noon, before which hardly any does.
_NOON = np.timedelta64(12, "h")


def uk_time(moment: Moment | None = None) -> np.datetime64:
    """A moment, by default this one. Without an offset, it is in UK time already."""
    try:
        read = dt.datetime.fromisoformat(str(moment).strip()) if moment is not None else None
        read = read or dt.datetime.now(dt.UTC)
        if read.tzinfo:
            read = read.astimezone(ZoneInfo("Europe/London")).replace(tzinfo=None)
    except (ValueError, OverflowError):
        raise BacktestError(
            f'"{moment}" is not a moment. Write one like 2024-03-01 or "2024-03-02 15:00", in UK '
            "time."
        ) from None
    return np.datetime64(read, "s")


def begun(kickoff: Times, timed: Bools, now: np.datetime64) -> Bools:
    return np.asarray(kickoff + _NOON * ~timed <= now)


def known_at(matches: Matches, now: np.datetime64) -> Matches:
    """The same matches, without the scores, statistics and extra values that came later."""
    over, groups = result_times(matches) <= now, matches.score_groups
    hidden = np.where(over, 0, np.nan)
    counts = matches.table.select(["home_goals", "away_goals", *matches.statistics]).columns
    columns = {name: values + hidden for name, values in counts.items()}
    if groups is not None:
        columns["score_groups"] = np.where(over[:, None, None, None], groups, 0)
    return replace(
        matches.with_columns(**columns),
        extras={
            name: replace(extra, values=extra.known_by(np.asarray(now)))
            for name, extra in matches.extras.items()
        },
    )
