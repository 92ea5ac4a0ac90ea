"""The order in which some matches' results arrive, and which have arrived by a moment."""

import numpy as np

from backtester.market.arrays import Ints, Times


class ResultOrder:
    def __init__(self, known: Times, season: Ints) -> None:
        """For each match, when its result is known and the year in which its season began."""
        self.order = np.argsort(known.view(np.int64), kind="stable")
        self.season = season[self.order]
        self._known, self._newest = known[self.order], np.maximum.accumulate(self.season)

    def count(self, moments: Times) -> Ints:
        """How many results are known at each moment. Results come before that moment's offers."""
        return self._known.searchsorted(moments, "right")

    def first(self, seasons: Ints) -> Ints:
        """Where in `order` each season begins. Late matches of earlier seasons may still follow."""
        return self._newest.searchsorted(seasons)
