"""How much of the best of many settings is owed to having tried many."""

from dataclasses import dataclass
from itertools import combinations
from math import e, log, sqrt
from statistics import NormalDist

import numpy as np

from backtester.market.arrays import Floats, Ints

_NORMAL = NormalDist()


def expected_best_sharpe(trials: int, variance: float) -> float:
    """The Sharpe ratio that the best of so many worthless trials is expected to show."""
    if trials < 2:
        return 0.0
    gamma, quantile = float(np.euler_gamma), _NORMAL.inv_cdf
    best = (1 - gamma) * quantile(1 - 1 / trials) + gamma * quantile(1 - 1 / (trials * e))
    return sqrt(variance) * best


def deflated_sharpe(
    sharpe: float, bets: int, skew: float, kurtosis: float, trials: int, variance: float
) -> float:
    """The probability that a Sharpe ratio is above zero, given the trials that it was best of."""
    error = sqrt(max(1 - skew * sharpe + (kurtosis - 1) * sharpe**2 / 4, 1e-12) / (bets - 1))
    return _NORMAL.cdf((sharpe - expected_best_sharpe(trials, variance)) / error)


def overfitting_logits(returns: Floats, blocks: int) -> Floats:
    """For each half of the blocks of time, the logit of its winner's rank on the other half.

    `returns` has a row for each period and a column for each setting, ranked by Sharpe ratio.
    """
    parts = np.array_split(returns, blocks)
    moments = [np.array([(part**power).sum(axis=0) for part in parts]) for power in (0, 1, 2)]
    halves = combinations(range(blocks), blocks // 2)
    chosen = np.array([np.isin(range(blocks), half) for half in halves], float)

    def sharpes(which: Floats) -> Floats:
        count, total, squares = (which @ moment for moment in moments)
        return np.asarray(total / np.sqrt(np.maximum(count * squares - total**2, 1e-24)))

    later = sharpes(1 - chosen)
    winners = np.take_along_axis(later, sharpes(chosen).argmax(axis=1)[:, None], axis=1)
    rank = (later < winners).sum(axis=1) + ((later == winners).sum(axis=1) + 1) / 2
    return np.asarray(np.log(rank / (returns.shape[1] + 1 - rank)))


def probability_of_overfitting(returns: Floats, blocks: int = 12) -> float:
    """How often the winner on one half of the time falls below the median on the other."""
    logits = overfitting_logits(returns, min(blocks, len(returns) // 2 * 2))
    return float(((logits < 0) + (logits == 0) / 2).mean())


def stationary_bootstrap(periods: int, resamples: int, mean_block: float, seed: int) -> Ints:
    """Rows of period numbers, in runs of random length that wrap round (Politis and Romano)."""
    random, place = np.random.default_rng(seed), np.arange(periods)
    jumps = random.random((resamples, periods)) < 1 / mean_block
    last_jump = np.maximum.accumulate(place * jumps, axis=1)
    starts = np.take_along_axis(random.integers(periods, size=jumps.shape), last_jump, axis=1)
    return np.asarray((starts + place - last_jump) % periods)


@dataclass(frozen=True, eq=False)
class Superiority:
    p_value: float  # that no setting does better than not betting
    stepdown: Floats  # each setting's own p-value, allowing for all the others


def spa(returns: Floats, resamples: Ints, least_error: Floats | float = 1e-12) -> Superiority:
    """Hansen's studentised test of superior predictive ability, and its step-down form."""
    periods = len(returns)
    offsets = np.arange(len(resamples))[:, None] * periods
    counts = np.bincount((resamples + offsets).ravel(), minlength=resamples.size)
    means = returns.mean(axis=0)
    noise = counts.reshape(-1, periods) @ returns / periods - means
    error = np.sqrt((noise**2).mean(axis=0))
    t = means / np.maximum(error, least_error)
    hopeless = t < -sqrt(2 * log(log(max(periods, 3))))
    null = noise / np.maximum(error, 1e-12) + t * hopeless
    worst_first = np.argsort(t)
    best_so_far = np.maximum.accumulate(null[:, worst_first], axis=1)
    beaten = (best_so_far > t[worst_first]).mean(axis=0)
    stepdown = np.empty(len(t))
    stepdown[worst_first] = np.maximum.accumulate(beaten[::-1])[::-1]
    return Superiority(float(beaten[-1]) if t.max() > 0 else 1.0, stepdown)
