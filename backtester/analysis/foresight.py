"""Whether a user's column, said to be known at the offer, was made from later prices."""

from math import atanh, sqrt

import numpy as np

from backtester.market.arrays import Floats

# An honest forecast's correlation with the sharp prices' later moves stays well under this.
_SKILL = 0.5
_FEWEST_MATCHES = 100
_CLEARLY = 3  # standard errors


def foreseen(column: Floats, offered: Floats, closing: Floats) -> float | None:
    """The column's correlation with the move of an outcome's probability, if beyond skill.

    The probability at the offer is taken out of both, so that a column of prices is judged by
    what is new in it.
    """
    known = np.isfinite(column + offered + closing)
    if known.sum() < _FEWEST_MATCHES:
        return None
    column, offered, closing = column[known], offered[known], closing[known]
    readings = [column, 1 / column] if column.min() > 0 else [column]  # the second suits a price
    series = np.column_stack([closing - offered, *readings])
    given = np.column_stack([np.ones(len(offered)), offered])
    news = series - given @ np.linalg.lstsq(given, series)[0]
    sizes = np.linalg.norm(news, axis=0)
    sizes[sizes <= 1e-9 * np.linalg.norm(series, axis=0)] = np.inf  # nothing but rounding is left
    correlation = float(np.abs(news[:, 0] @ news[:, 1:] / (sizes[0] * sizes[1:])).max())
    beyond = atanh(min(correlation, 0.999)) - atanh(_SKILL)
    return correlation if beyond * sqrt(len(column) - 4) > _CLEARLY else None
