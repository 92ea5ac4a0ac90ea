"""Neutral ground."""

from collections.abc import Sequence

from backtester.features.feature import ColumnFeature
from backtester.market.arrays import Floats
from backtester.market.offers import Offers


class Neutral(ColumnFeature):
    """1 on neutral ground, and otherwise 0."""

    names = ("neutral",)

    def columns(self, offers: Offers) -> Sequence[Floats]:
        return [offers.matches.neutral.astype(float)]
