"""The hour and the month of kick-off."""

from collections.abc import Sequence

import numpy as np

from backtester.features.feature import ColumnFeature
from backtester.market.arrays import Floats, Times
from backtester.market.offers import Offers


class Hour(ColumnFeature):
    """The hour of kick-off in UK time, from 0 to 23: 17:30 is 17. Missing without a time."""

    names = ("hour",)
    pattern = "hour"

    def columns(self, offers: Offers) -> Sequence[Floats]:
        matches = offers.matches
        hours = (matches.kickoff - matches.date) // np.timedelta64(1, "h")
        return [np.where(matches.timed, hours, np.nan)]


def month_of(days: Times) -> Floats:
    return np.asarray(days.astype("datetime64[M]").astype(int) % 12 + 1.0)


class Month(ColumnFeature):
    """The month of the year, from 1 to 12."""

    names = ("month",)
    pattern = "month"

    def columns(self, offers: Offers) -> Sequence[Floats]:
        return [month_of(offers.matches.date)]
