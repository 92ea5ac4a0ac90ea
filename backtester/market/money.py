"""A price after commission, what Kelly stakes on it, and how steady the returns are."""

import numpy as np

from backtester.market.arrays import Floats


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
