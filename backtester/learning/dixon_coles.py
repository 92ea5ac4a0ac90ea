"""Dixon and Coles' model of scores: two Poisson counts, with the four lowest scores adjusted."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from backtester.learning.arrays import Floats, Ints

_GREATEST_RHO, _LEAST_FACTOR = 0.3, 0.01
# The priors. Sides differ much more in quality (attack minus leak) than in openness (their sum).
_QUALITY_PRECISION, _OPENNESS_PRECISION = 4.0, 40.0
SHARED_PRIOR = np.array([0.1, 0.25, -0.05])  # the base rate's logarithm, home advantage and ρ
_SHARED_PRECISION = np.array([10.0, 50.0, 200.0])


class Games(NamedTuple):
    """Sides are numbered from zero."""

    home: Ints
    away: Ints
    home_goals: Ints
    away_goals: Ints
    weight: Floats


@dataclass(frozen=True, eq=False)
class Fit:
    """A side's rate of scoring is exp(base + its attack + the other's leak + home advantage)."""

    attack: Floats
    leak: Floats
    shared: Floats  # as in SHARED_PRIOR

    @property
    def flat(self) -> Floats:
        return np.concatenate([self.attack, self.leak, self.shared])


@lru_cache(maxsize=64)
def _precision(sides: int) -> Floats:
    same, across = (_OPENNESS_PRECISION + sign * _QUALITY_PRECISION for sign in (1, -1))
    precision = np.diag(np.append(np.zeros(2 * sides), _SHARED_PRECISION))
    precision[:-3, :-3] = np.kron([[same, across], [across, same]], np.eye(sides))
    return precision


class _Likelihood:
    """Games enter only through weighted totals for each pairing, a row for each home side."""

    def __init__(self, games: Games, sides: int) -> None:
        pairing, cells = games.home * sides + games.away, sides * sides
        low = (games.home_goals < 2) & (games.away_goals < 2)
        kind = np.where(low, 2 * games.home_goals + games.away_goals, 4)
        kinds = np.bincount(kind * cells + pairing, games.weight, 5 * cells).reshape(5, sides, -1)
        self.played, self.low, self.one_all = kinds.sum(axis=0), kinds[:3], kinds[3].sum()
        self.home_goals, self.away_goals = (
            np.bincount(pairing, games.weight * goals, cells).reshape(sides, sides)
            for goals in (games.home_goals, games.away_goals)
        )
        self.sides = sides

    def slopes(self, flat: Floats) -> tuple[Floats, Floats]:
        """The gradient, and a curvature that leaves out the low scores' slight pull on rates."""
        n, (base, advantage, rho) = self.sides, flat[-3:].tolist()
        rates = np.exp(base + flat[:n, None] + flat[n:-3])
        home, away = rates * np.exp(advantage), rates.T
        by_rho = np.array([-home * away, home, away])  # of the factors for 0-0, 0-1 and 1-0
        by_rho /= np.maximum(1 + rho * by_rho, _LEAST_FACTOR)
        low = self.low * by_rho
        home_due, away_due = self.played * home, self.played * away
        at_home = self.home_goals - home_due + rho * (low[0] + low[1])
        # From here on, a row is the side that scores.
        error = at_home + (self.away_goals - away_due + rho * (low[0] + low[2])).T
        due = home_due + away_due.T
        shared = error.sum(), at_home.sum(), low.sum() - self.one_all / (1 - rho)
        gradient = np.concatenate([error.sum(axis=1), error.sum(axis=0), shared])

        half = np.zeros((len(flat), len(flat)))  # the upper half, with half of the diagonal
        half[:n, n:-3] = due
        for column, part in ((-3, due), (-2, home_due)):
            half[:n, column], half[n:-3, column] = part.sum(axis=1), part.sum(axis=0)
        half[-3, -2] = home_due.sum()
        of_rho = (low * by_rho).sum() + self.one_all / (1 - rho) ** 2
        np.fill_diagonal(half, np.append(half[:-3, -3], (due.sum(), half[-3, -2], of_rho)) / 2)
        return gradient, half + half.T


def fit(games: Games, start: Fit, prior: Fit, shrink: float = 1.0, within: float = 1e-3) -> Fit:
    """The most probable parameters, by Newton's method from `start`.

    `shrink` scales the pull towards `prior`; near zero, this is the maximum-likelihood fit. It
    stops after a step smaller than `within`, and the error left is a small part of that step.
    """
    sides = len(start.attack)
    likelihood, flat, centre = _Likelihood(games, sides), start.flat, prior.flat
    precision = max(shrink, 1e-6) * _precision(sides)
    for _ in range(100):
        gradient, curvature = likelihood.slopes(flat)
        gradient -= precision @ (flat - centre)
        if abs(flat[-1]) >= _GREATEST_RHO and gradient[-1] * flat[-1] > 0:
            gradient[-1] = 0
        step = np.linalg.solve(curvature + precision, gradient)
        size = np.abs(step).max()
        flat += step / max(1, size)
        flat[-1] = max(-_GREATEST_RHO, min(flat[-1], _GREATEST_RHO))
        if size < within:
            break
    return Fit(flat[:sides], flat[sides:-3], flat[-3:])
