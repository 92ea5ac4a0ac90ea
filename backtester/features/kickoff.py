"""The time of kick-off."""

from collections.abc import Sequence

import numpy as np

from backtester.features.feature import ColumnFeature
from backtester.market.arrays import Floats
from backtester.market.offers import Offers


class Hour(ColumnFeature):
    """The hour of kick-off in UK time, from 0 to 23: 17:30 is 17. Missing without a time."""

    names = ("hour",)
    pattern = "hour"

    def columns(self, offers: Offers) -> Sequence[Floats]:
        matches = offers.matches
        hours = (matches.kickoff - matches.date) // np.timedelta64(1, "h")
        return [np.where(matches.timed, hours, np.nan)]
