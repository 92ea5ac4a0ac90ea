"""Tests of forecasts: one against another on the same matches, and against the market.

The forecasts of a slate share a model and a market, so standard errors are taken over slates.
"""

import numpy as np

from backtester.analysis.forecasts import Stated
from backtester.analysis.luck import normal_tail
from backtester.analysis.resampling import z_score
from backtester.market.arrays import Floats, Times

_LEAST_CHANCE = 1e-3  # so that one certain miss does not decide a weight
_ROUNDING = 1e-12
_RIDGE = 1e-3  # keeps the weights finite for forecasts that are the market's, or never wrong


def gap_p_value(slates: Times, gaps: Floats) -> float | None:
    """The two-sided chance of such a mean difference in score between equally good forecasters."""
    z = z_score(slates, gaps)
    return None if z is None else 2 * normal_tail(abs(z))


def _slopes(logs: Floats, forecasts: Stated, weights: Floats) -> tuple[Floats, Floats, float]:
    """Under a pooled forecast: each match's gradient, the information, and the log likelihood."""
    power = np.where((forecasts.market > 0).T, np.tensordot(weights, logs, 1), -np.inf)
    power -= power.max(axis=0)
    power -= np.log(np.exp(power).sum(axis=0))
    chances = np.exp(power)
    centred = logs - (logs * chances).sum(axis=1, keepdims=True)
    information = (centred * chances).reshape(2, -1) @ centred.reshape(2, -1).T
    true = forecasts.true.T
    return (centred * true).sum(axis=1), information, float(power[true].sum())


def _fitted(logs: Floats, forecasts: Stated, free: int) -> tuple[Floats, Floats, Floats]:
    """The likeliest weights of the market and the model, of which the first `free` may move."""
    weights, step = np.array([1.0, 0.0]), np.zeros(2)
    gradients, information, likelihood = _slopes(logs, forecasts, weights)
    for _ in range(25):
        curvature = information[:free, :free] + _RIDGE * np.eye(free)
        step[:free] = np.linalg.solve(curvature, gradients[:free].sum(axis=1))
        if np.abs(step).max() < 1e-4:
            break
        while (found := _slopes(logs, forecasts, weights + step))[2] < likelihood - 1e-6:
            step /= 2
        weights, (gradients, information, likelihood) = weights + step, found
    return weights, gradients, information


def added_to_market(forecasts: Stated) -> tuple[float, float] | None:
    """The model's weight b in the best pool, market^a × model^b, and the chance of it if b is 0.

    The test is a one-sided score test. With `a` free, merely sharpening the prices adds nothing.
    """
    if not len(priced := forecasts.take(forecasts.priced)):
        return None
    logs = np.log(np.maximum([priced.market.T, priced.own.T], _LEAST_CHANCE))
    _, (market, model), information = _fitted(logs, priced, free=1)
    explained = information[0, 1] / max(information[0, 0], _ROUNDING)
    z = z_score(priced.table["offered"], model - explained * market)
    if z is None:
        return None
    if information[1, 1] - explained * information[0, 1] <= 1e-6 * information[1, 1] + _ROUNDING:
        return 0.0, 1.0  # it says what the market says, to within rounding
    return float(_fitted(logs, priced, free=2)[0][1]), normal_tail(z)
