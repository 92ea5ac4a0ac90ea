"""The base class of features that have a number for each side."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from backtester.features.feature import ColumnFeature
from backtester.market.arrays import Floats
from backtester.market.offers import Offers

_SIDES = ("home", "away", "gap")


def for_sides(*stems: str) -> tuple[str, ...]:
    return tuple(f"{stem}_{side}" for stem in stems for side in _SIDES)


class SideFeature(ColumnFeature):
    """A feature whose names end in home, away or gap. The gap is home minus away."""

    one_by_one = True

    def sides(self, offers: Offers, stem: str) -> Floats:
        """A row for each match, with the host's number and the guest's."""
        raise NotImplementedError

    def columns(self, offers: Offers) -> Sequence[Floats]:
        settings = tuple(item for item in vars(self).items() if isinstance(item[1], int | float))
        found = []
        for stem, _, side in (name.rpartition("_") for name in self.names):
            home, away = offers.cached(
                (SideFeature, stem, settings), partial(self.sides, offers, stem)
            ).T
            if side == "gap":
                found.append((home - away).round(12))
            else:
                found.append(home if side == "home" else away)
        return found
