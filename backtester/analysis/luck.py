"""The chance of a total at least this large, and of the best of many tries."""

from math import copysign, erfc, exp, log, pi, sqrt

import numpy as np

from backtester.market.arrays import Floats, Ints, firsts


def upper_tail(draw: Ints, chance: Floats, paid: Floats, needed: float, copies: Floats) -> float:
    """P(total paid ≥ needed) by the saddlepoint method of Lugannani and Rice.

    It follows the redraw's skewed distribution far into the tail, in time linear in the bets.
    `copies` says how many alike draws each draw stands for.
    """
    starts = firsts(draw)
    floor = np.minimum.reduceat(paid, starts)
    paid, needed = paid - floor[draw], needed - float(floor @ copies)
    most, least = np.maximum.reduceat(paid, starts), np.zeros(len(starts))
    close = 1e-7 * paid.max()
    if needed <= close:
        return 1.0
    best_case = float((np.bincount(draw, chance * (paid >= most[draw] - close)) ** copies).prod())
    if needed >= most @ copies - close:
        return best_case
    # Equal prices make the total move in steps, and reaching a step counts in full.
    unit = paid.max() / 1e6
    step = unit * np.gcd.reduce(np.round(paid / unit).astype(np.int64))
    needed = max(needed - step / 2, needed / 2)

    def tilted(t: float) -> tuple[float, float, float]:
        """The log of E[exp(t × total)], and its two derivatives."""
        top = most if t > 0 else least
        weight = chance * np.exp(t * (paid - top[draw]))
        whole = np.bincount(draw, weight)
        centre = np.bincount(draw, weight * paid) / whole
        spread = np.bincount(draw, weight * (paid - centre[draw]) ** 2) / whole
        cumulant = (np.log(whole) + t * top) @ copies
        return float(cumulant), float(centre @ copies), float(spread @ copies)

    t, low, high = 0.0, -np.inf, np.inf
    for _ in range(200):
        cumulant, centre, variance = tilted(t)
        if abs(centre - needed) <= 1e-5 * sqrt(variance):
            break
        low, high = (t, high) if centre < needed else (low, t)
        reach = abs(t) + 1 / paid.max()
        t += min(max((needed - centre) / max(variance, 1e-300), -reach), reach)
        if not low < t < high:
            t = (low + high) / 2
    w = copysign(sqrt(max(2 * (t * centre - cumulant), 0)), t)
    tail = normal_tail(w)
    if abs(w) > 1e-2:
        u = t * sqrt(variance)
        if step * abs(t) > 1e-6:
            u *= np.sinh(t * step / 2) / (t * step / 2)
        tail += exp(-w * w / 2 - log(2 * pi) / 2) * (1 / u - 1 / w)
    return float(min(max(tail, best_case), 1.0))


def normal_tail(z: float) -> float:
    return erfc(z / sqrt(2)) / 2


def after_trying(p: float, tries: int) -> float:
    """The chance that the best of so many independent tries does as well (Šidák).

    Related tries are less than independent, so for them this errs towards calling it luck.
    """
    return float(-np.expm1(tries * np.log1p(-p))) if tries > 1 and p < 1 else p
