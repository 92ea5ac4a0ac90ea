"""The chances of every score, in the model of Dixon and Coles, and the grid that prices imply."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from backtester.market.arrays import Floats, Ints
from backtester.market.selections import Selection, selection_named, share_table
from backtester.market.tallies import COUNTS, poisson_weights

_USUAL = np.array([np.log(1.5), np.log(1.15), -0.07])  # the two rates' logarithms, and ρ
_LEAST_RATE, _GREATEST_RATE, _GREATEST_RHO = 0.02, 7.0, 0.35
_LOW_SCORES = np.array([[-1, 1], [1, -1]])  # each gains this many times ρ × both rates
_LONGEST_STEP = 0.8
_BLOCK = 2048  # matches at a time, which fit the processor's cache
_TINY = 1e-12
# How firmly a fit holds to the usual match, where its targets are exact and where they are rough.
EXACT, ROUGH = np.array([1e-6, 1e-6, 1e-4]), np.array([0.05, 0.05, 5])
_FIXED_RHO = np.array([1e-9, 1e-9, 1e9])
_RESULT_WEIGHT = 100.0  # of the 1X2, beside the total's 1


@cache
def _won_and_lost(selection: Selection) -> Floats:
    """The shares of a stake that are expected to win and to lose, by the two sides' goals."""
    table, given = share_table(selection), selection.market.tally.given_goals
    return np.array([given @ np.maximum(sign * table, 0) @ given.T for sign in (1, -1)])


@dataclass(frozen=True, eq=False)
class ScoreGrids:
    """For each match, two Poisson counts whose four lowest scores are adjusted by ρ."""

    home_rate: Floats
    away_rate: Floats
    rho: Floats

    @classmethod
    def of(cls, home_rate: Floats, away_rate: Floats, rho: Floats) -> ScoreGrids:
        """Grids whose parameters are clipped so that every score keeps a chance."""
        home, away = (np.clip(r, _LEAST_RATE, _GREATEST_RATE) for r in (home_rate, away_rate))
        least = np.maximum(-0.99 / np.maximum(home, away), -_GREATEST_RHO)
        return cls(home, away, np.clip(rho, least, np.minimum(0.99 / (home * away), _GREATEST_RHO)))

    @classmethod
    def usual(cls, matches: int) -> ScoreGrids:
        return _grids(np.tile(_USUAL, (matches, 1)))

    @classmethod
    def matching(cls, results: Floats, over: Floats) -> ScoreGrids:
        """The grids that give these rows of 1X2 probabilities, and these of over 2.5 goals.

        Where no grid gives both, the total gives way.
        """
        every = np.arange(len(over))
        sides = [
            GridTarget(selection_named(name), every, chance, _RESULT_WEIGHT)
            for name, chance in (("home", results[:, 0]), ("away", results[:, 2]))
        ]
        total = GridTarget(selection_named("over", 2.5), every, over)
        nearest = fit_grids(len(over), [*sides, total])
        return fit_grids(len(over), sides, _FIXED_RHO, steps=8, prior=nearest)

    def __len__(self) -> int:
        return len(self.rho)

    def take(self, which: Ints | slice) -> ScoreGrids:
        return ScoreGrids(self.home_rate[which], self.away_rate[which], self.rho[which])

    @property
    def _parameters(self) -> Floats:
        return np.column_stack([np.log(self.home_rate), np.log(self.away_rate), self.rho])

    @cached_property
    def _weights(self) -> tuple[Floats, Floats, Floats]:
        both = self.home_rate * self.away_rate
        return poisson_weights(self.home_rate), poisson_weights(self.away_rate), both

    def dense(self) -> Floats:
        """The probability of every score: matches by home goals by away goals."""
        home, away, both = self._weights
        grids = home[:, :, None] * away[:, None, :]
        grids[:, :2, :2] += (self.rho * both)[:, None, None] * _LOW_SCORES
        return np.asarray(grids / grids.sum(axis=(1, 2), keepdims=True))

    def chance(self, selection: Selection) -> Floats:
        """The share of a stake that is expected to win, out of the share that is not returned.

        So it times a price exceeds 1 just when a bet at that price gains.
        """
        chances = np.empty(len(self))
        for start in range(0, len(self), _BLOCK):
            block = slice(start, start + _BLOCK)
            grids = self if len(self) <= _BLOCK else self.take(block)
            won, lost = (grids._expected(table)[0] for table in _won_and_lost(selection))
            chances[block] = won / (won + lost)
        # The last digits depend on how many matches are multiplied at once, and must not show.
        return chances.round(10)

    def _expected(self, table: Floats) -> tuple[Floats, Floats, Floats]:
        """In proportion to a table's mean: the whole, each home score's part, and ρ's factor."""
        home, away, both = self._weights
        by_home, by_rho = home * (away @ table.T), both * (table[:2, :2] * _LOW_SCORES).sum()
        return by_home.sum(axis=1) + self.rho * by_rho + _TINY, by_home, by_rho

    def _log_odds(self, selection: Selection) -> tuple[Floats, Floats]:
        """A selection's log-odds, and their slopes by the two rates' logarithms and by ρ."""
        home, away, _ = self._weights
        logs, slopes = [], []
        for table in _won_and_lost(selection):
            whole, by_home, by_rho = self._expected(table)
            by_away, low = away * (home @ table), self.rho * by_rho
            logs.append(np.log(whole))
            slopes.append(
                np.array([by_home @ COUNTS + low, by_away @ COUNTS + low, by_rho]) / whole
            )
        return logs[0] - logs[1], (slopes[0] - slopes[1]).T


def _grids(parameters: Floats) -> ScoreGrids:
    return ScoreGrids.of(np.exp(parameters[:, 0]), np.exp(parameters[:, 1]), parameters[:, 2])


class GridTarget(NamedTuple):
    """The probabilities that some matches' grids should give a selection."""

    selection: Selection
    matches: Ints  # ascending
    probability: Floats
    weight: float = 1.0


def fit_grids(
    matches: int,
    targets: Sequence[GridTarget],
    firmness: Floats = EXACT,
    steps: int = 5,
    prior: ScoreGrids | None = None,
) -> ScoreGrids:
    """The grids that come nearest to the targets in log-odds, by Gauss-Newton steps.

    The fit starts from `prior` and holds to it. By default that is the usual match.
    """
    parameters = np.tile(_USUAL, (matches, 1)) if prior is None else prior._parameters
    for start in range(0, matches, _BLOCK):
        block = parameters[start : start + _BLOCK]
        aims, held_to = [], block.copy()
        for selection, rows, probability, weight in targets:
            own = slice(*rows.searchsorted([start, start + _BLOCK]))
            if len(chance := np.clip(probability[own], 1e-4, 1 - 1e-4)):
                aims.append((selection, rows[own] - start, np.log(chance / (1 - chance)), weight))
        for _ in range(steps):
            _step(block, aims, held_to, firmness)
    return _grids(parameters)


def _step(
    parameters: Floats,
    aims: list[tuple[Selection, Ints, Floats, float]],
    held_to: Floats,
    firmness: Floats,
) -> None:
    grids = _grids(parameters)
    parameters[:] = grids._parameters
    curvature = np.tile(np.diag(firmness), (len(grids), 1, 1))
    pull = firmness * (held_to - parameters)
    for selection, rows, aim, weight in aims:
        log_odds, slopes = (grids if len(rows) == len(grids) else grids.take(rows))._log_odds(
            selection
        )
        curvature[rows] += weight * slopes[:, :, None] * slopes[:, None, :]
        pull[rows] += weight * slopes * (aim - log_odds)[:, None]
    step = np.linalg.solve(curvature, pull[:, :, None])[:, :, 0]
    parameters += step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)
