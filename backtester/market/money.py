"""What a bet pays, what Kelly stakes on it, and how steady the returns are."""

from typing import TypeVar

import numpy as np

from backtester.market.arrays import Floats

Price = TypeVar("Price", float, Floats)


def decided_share(margin: Floats) -> Floats:
    """The share of a stake that wins (positive) or loses (negative), from the backed side's margin.

    A quarter line splits the stake over two lines, so a quarter of a goal decides half of it.
    """
    return np.clip(2 * margin, -1, 1)


def payout(margin: Floats, odds: Floats) -> Floats:
    """The profit on one unit: the rule that settles every market."""
    share = decided_share(margin)
    return np.where(share > 0, share * (odds - 1), share)


def double_chance(first: Price, second: Price) -> Price:
    """The price of either of two outcomes, from splitting a stake so that both pay the same."""
    return 1 / (1 / first + 1 / second)


def net_odds(odds: Floats, commission: Floats | float) -> Floats:
    """The price that is left after commission on the winnings."""
    return odds - (odds - 1) * commission


def kelly(probability: Floats, odds: Floats) -> Floats:
    """The share of the bank that maximises log growth; zero without an edge or a probability."""
    return np.fmax((probability * odds - 1) / (odds - 1), 0)


def sharpe(returns: Floats) -> float:
    """Mean over standard deviation (n − 1), or NaN where the returns do not vary."""
    if len(returns) < 2:
        return np.nan
    mean, spread = float(returns.mean()), float(returns.std(ddof=1))
    return mean / spread if spread > 1e-12 * abs(mean) else np.nan
