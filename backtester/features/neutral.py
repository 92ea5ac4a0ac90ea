"""Neutral ground."""

from collections.abc import Sequence

from backtester.features.feature import ColumnFeature
from backtester.features.timeline import Timeline
from backtester.market.arrays import Floats


class Neutral(ColumnFeature):
    """1 on neutral ground, and otherwise 0."""

    names = ("neutral",)

    def columns(self, offers: Timeline) -> Sequence[Floats]:
        return [offers.matches.neutral.astype(float)]
