"""How often a model's sign was right, under each way of scoring a draw."""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt

import numpy as np

from backtester.market.arrays import Array, Floats
from backtester.strategies.models.questions import TARGETS

_Z = 1.959964

# What a draw scores, given whether the answer was +1: 1 is right, 0 wrong, and NaN left out.
DRAW_RULES: dict[str, Callable[[Array], Array | float]] = {
    "always wrong": lambda plus: 0.0,
    "for the host": lambda plus: plus,
    "always right": lambda plus: 1.0,
    "dropped": lambda plus: np.nan,
}
THREE_WAY = "three-way"


def marks(estimate: Floats, lead: Floats, rule: str) -> Floats:
    """1 for each right answer and 0 for each wrong one, under a draw rule or THREE_WAY."""
    if rule == THREE_WAY:
        labels = TARGETS["result"].labels
        return np.asarray(labels(estimate) == labels(lead), float)
    plus = estimate >= 0
    return np.where(lead == 0, DRAW_RULES[rule](plus), plus == (lead > 0)).astype(float)


@dataclass(frozen=True)
class Accuracy:
    right: int
    of: int

    @classmethod
    def from_marks(cls, marked: Floats) -> "Accuracy":
        return cls(int(np.nansum(marked)), int((~np.isnan(marked)).sum()))

    @property
    def share(self) -> float:
        return self.right / self.of if self.of else np.nan

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval."""
        if not self.of:
            return 0.0, 1.0
        reach = _Z * sqrt(self.right * (1 - self.share) + _Z**2 / 4)
        middle, total = self.right + _Z**2 / 2, self.of + _Z**2
        return (middle - reach) / total, (middle + reach) / total
