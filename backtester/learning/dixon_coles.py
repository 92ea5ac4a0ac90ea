"""Dixon and Coles' model of scores: two Poisson counts, with the four lowest scores adjusted.

A side's rate of scoring is exp(base + its attack + the other's leak + home advantage). On neutral
ground each side has half of that advantage. The parameters are one list: those of SHARED_PRIOR,
then each side's attack and leak. A fit takes time in proportion to its games, however many sides.
"""

from __future__ import annotations

from math import exp
from typing import NamedTuple

import numpy as np

from backtester.learning.arrays import Floats, Ints
from backtester.learning.loops import loop

_BASE, _ADVANTAGE, _RHO, _SHARED = 0, 1, 2, 3
_GREATEST_RHO, _LEAST_FACTOR = 0.3, 0.01
# The priors. Sides differ much more in quality (attack minus leak) than in openness (their sum).
_QUALITY_PRECISION, _OPENNESS_PRECISION = 4.0, 40.0
_SAME, _ACROSS = _OPENNESS_PRECISION + _QUALITY_PRECISION, _OPENNESS_PRECISION - _QUALITY_PRECISION
SHARED_PRIOR = (0.1, 0.25, -0.05)  # the base rate's logarithm, home advantage and ρ
_SHARED_PRECISION = (10.0, 50.0, 200.0)
_CLOSE_ENOUGH = 1e-3  # a last step; the error left is a small part of it

# The columns of a game, of a pairing's weighted totals, and of its expected goals.
_HOME, _AWAY, _NEUTRAL, _DAY, _HOME_GOALS, _AWAY_GOALS, _PAIRING = range(7)
_KNOWN = 4  # a question has this in place of the goals
_PLAYED, _HOME_TOTAL, _AWAY_TOTAL, _NIL_NIL, _NIL_ONE, _ONE_NIL, _ONE_ALL = range(7)
_HOME_DUE, _AWAY_DUE = 7, 8

Vector = list[float]


class Games(NamedTuple):
    """In the order in which they became known. Sides are numbered from zero."""

    home: Ints
    away: Ints
    neutral: Ints
    day: Ints
    home_goals: Ints
    away_goals: Ints


class Questions(NamedTuple):
    """The fixtures to forecast, in order."""

    home: Ints
    away: Ints
    neutral: Ints
    day: Ints
    known: Ints  # how many of the games it may learn from


class Memory(NamedTuple):
    decay: float  # a game weighs exp(−decay × its age in days)
    games: int  # how many of the latest to fit on
    prior_weight: float  # near zero, the fit is the maximum-likelihood one


def _gather(
    games: Ints, stop: int, today: int, memory: Memory, places: Ints, sides: Ints, totals: Floats
) -> tuple[int, list[int]]:
    """Total the latest games by pairing. Return how many pairings there are, and who plays.

    `places` notes each pairing's row in `sides` and `totals`, and each side's place in the fit.
    """
    start, count = max(stop - memory.games, 0), 0
    playing: list[int] = []
    for game in range(start, stop):
        places[games[game, _PAIRING], 0] = -1
        places[games[game, _HOME], 1] = places[games[game, _AWAY], 1] = -1
    day, weight = today, 1.0
    for game in range(start, stop):
        if places[games[game, _PAIRING], 0] < 0:
            places[games[game, _PAIRING], 0] = count
            for venue in (_HOME, _AWAY):
                if places[games[game, venue], 1] < 0:
                    places[games[game, venue], 1] = _SHARED + 2 * len(playing)
                    playing.append(games[game, venue])
                sides[count, venue] = places[games[game, venue], 1]
            sides[count, _NEUTRAL] = games[game, _NEUTRAL]
            for column in range(_HOME_DUE):
                totals[count, column] = 0.0
            count += 1
        if games[game, _DAY] != day:
            day = games[game, _DAY]
            weight = exp(memory.decay * min(day - today, 0))
        pair = places[games[game, _PAIRING], 0]
        home_goals, away_goals = games[game, _HOME_GOALS], games[game, _AWAY_GOALS]
        totals[pair, _PLAYED] += weight
        totals[pair, _HOME_TOTAL] += weight * home_goals
        totals[pair, _AWAY_TOTAL] += weight * away_goals
        if home_goals < 2 and away_goals < 2:
            totals[pair, _NIL_NIL + 2 * home_goals + away_goals] += weight
    return count, playing


def _slopes(count: int, sides: Ints, totals: Floats, fit: Vector) -> tuple[Vector, Vector]:
    """The gradient and the curvature's diagonal, which leaves out the low scores' slight pull on
    rates. The goals due to each pairing, which make up the rest of it, are left in `totals`.
    """
    gradient, diagonal = [0.0] * len(fit), [0.0] * len(fit)
    factor, rho, half = [exp(value) for value in fit], fit[_RHO], exp(fit[_ADVANTAGE] / 2)
    for pair in range(count):
        host, guest, neutral = sides[pair, _HOME], sides[pair, _AWAY], sides[pair, _NEUTRAL]
        home = factor[_BASE] * factor[host] * factor[guest + 1] * (half if neutral else half * half)
        away = factor[_BASE] * factor[guest] * factor[host + 1] * (half if neutral else 1.0)
        by_both = -home * away / max(1 - rho * home * away, _LEAST_FACTOR)
        by_home = home / max(1 + rho * home, _LEAST_FACTOR)
        by_away = away / max(1 + rho * away, _LEAST_FACTOR)
        nil_nil, one_all = totals[pair, _NIL_NIL] * by_both, totals[pair, _ONE_ALL] / (1 - rho)
        nil_one, one_nil = totals[pair, _NIL_ONE] * by_home, totals[pair, _ONE_NIL] * by_away
        gradient[_RHO] += nil_nil + nil_one + one_nil - one_all
        diagonal[_RHO] += nil_nil * by_both + nil_one * by_home + one_nil * by_away
        diagonal[_RHO] += one_all / (1 - rho)
        home_due = totals[pair, _HOME_DUE] = totals[pair, _PLAYED] * home
        away_due = totals[pair, _AWAY_DUE] = totals[pair, _PLAYED] * away
        home_error = totals[pair, _HOME_TOTAL] - home_due + rho * (nil_nil + nil_one)
        away_error = totals[pair, _AWAY_TOTAL] - away_due + rho * (nil_nil + one_nil)
        _credit(gradient, host, guest, neutral, home_error, away_error)
        _credit(diagonal, host, guest, neutral, home_due, away_due)
    return gradient, diagonal


def _credit(to: Vector, host: int, guest: int, neutral: int, home: float, away: float) -> None:
    """Add a number for each side to every parameter that goes into that side's rate."""
    to[_BASE] += home + away
    to[_ADVANTAGE] += (home + away) / 2 if neutral else home
    to[host] += home
    to[guest + 1] += home
    to[guest] += away
    to[host + 1] += away


def _log_rates(fit: Vector, host: int, guest: int, neutral: int) -> tuple[float, float]:
    visitors = fit[_ADVANTAGE] / 2 if neutral else 0.0
    home = fit[_BASE] + fit[host] + fit[guest + 1] + (fit[_ADVANTAGE] - visitors)
    return home, fit[_BASE] + fit[guest] + fit[host + 1] + visitors


def _pull(away: Vector, weight: float) -> Vector:
    """The prior's pull on parameters that are so far away from it."""
    pull = [0.0] * len(away)
    for place in range(_SHARED):
        pull[place] = weight * _SHARED_PRECISION[place] * away[place]
    for attack in range(_SHARED, len(away), 2):
        pull[attack] = weight * (_SAME * away[attack] + _ACROSS * away[attack + 1])
        pull[attack + 1] = weight * (_ACROSS * away[attack] + _SAME * away[attack + 1])
    return pull


def _alone(gradient: Vector, diagonal: Vector, weight: float) -> Vector:
    """The step that each side, and each shared parameter, would take if no other moved."""
    step, across = [0.0] * len(gradient), weight * _ACROSS
    for place in range(_SHARED):
        step[place] = gradient[place] / (diagonal[place] + weight * _SHARED_PRECISION[place])
    for attack in range(_SHARED, len(gradient), 2):
        first, second = diagonal[attack] + weight * _SAME, diagonal[attack + 1] + weight * _SAME
        determinant = first * second - across * across
        step[attack] = (second * gradient[attack] - across * gradient[attack + 1]) / determinant
        step[attack + 1] = (first * gradient[attack + 1] - across * gradient[attack]) / determinant
    return step


def _dot(one: Vector, other: Vector) -> float:
    total = 0.0
    for place in range(len(one)):
        total += one[place] * other[place]
    return total


def _newton_step(
    count: int, sides: Ints, totals: Floats, gradient: Vector, diagonal: Vector, weight: float
) -> Vector:
    """By conjugate gradients, which need no matrix."""
    step, direction = [0.0] * len(gradient), _alone(gradient, diagonal, weight)
    first = left = _dot(gradient, direction)
    for _ in range(len(gradient)):
        if left <= 1e-3 * first or left < 1e-20:
            break
        bent = _pull(direction, weight)
        bent[_RHO] += diagonal[_RHO] * direction[_RHO]
        for pair in range(count):
            host, guest, neutral = sides[pair, _HOME], sides[pair, _AWAY], sides[pair, _NEUTRAL]
            home, away = _log_rates(direction, host, guest, neutral)
            home, away = home * totals[pair, _HOME_DUE], away * totals[pair, _AWAY_DUE]
            _credit(bent, host, guest, neutral, home, away)
        length = left / _dot(direction, bent)
        for place in range(len(step)):
            step[place] += length * direction[place]
            gradient[place] -= length * bent[place]
        fresh = _alone(gradient, diagonal, weight)
        last, left = left, _dot(gradient, fresh)
        for place in range(len(step)):
            direction[place] = fresh[place] + left / last * direction[place]
    return step


def _improve(
    count: int, sides: Ints, totals: Floats, fit: Vector, prior: Vector, weight: float
) -> None:
    """Move `fit` to the most probable parameters, by Newton's method."""
    for _ in range(100):
        gradient, diagonal = _slopes(count, sides, totals, fit)
        pull = _pull([fit[place] - prior[place] for place in range(len(fit))], weight)
        for place in range(len(fit)):
            gradient[place] -= pull[place]
        if abs(fit[_RHO]) >= _GREATEST_RHO and gradient[_RHO] * fit[_RHO] > 0:
            gradient[_RHO] = 0.0
        step = _newton_step(count, sides, totals, gradient, diagonal, weight)
        size = max(max(step), -min(step))
        for place in range(len(fit)):
            fit[place] += step[place] / max(1.0, size)
        fit[_RHO] = max(-_GREATEST_RHO, min(fit[_RHO], _GREATEST_RHO))
        if size < _CLOSE_ENOUGH:
            break


@loop(1200, _gather, _slopes, _credit, _log_rates, _pull, _alone, _dot, _newton_step, _improve)
def _walk(
    games: Ints,
    questions: Ints,
    priors: Floats,
    memory: Memory,
    places: Ints,
    sides: Ints,
    totals: Floats,
    answers: Floats,
) -> None:
    """`places`, `sides` and `totals` are room to work in."""
    whole = list(SHARED_PRIOR) + [0.0] * (2 * len(places))
    centre, known = whole.copy(), 0
    for row in range(len(questions)):
        if questions[row, _KNOWN] > known:
            known, today = questions[row, _KNOWN], questions[row, _DAY]
            count, playing = _gather(games, known, today, memory, places, sides, totals)
            used = list(range(_SHARED))
            for side in playing:
                used.extend([_SHARED + 2 * side, _SHARED + 2 * side + 1])
            fit, prior = [whole[place] for place in used], [centre[place] for place in used]
            _improve(count, sides, totals, fit, prior, memory.prior_weight)
            for place in range(len(used)):
                whole[used[place]] = fit[place]
        host, guest = _SHARED + 2 * questions[row, _HOME], _SHARED + 2 * questions[row, _AWAY]
        for venue, attack in ((_HOME, host), (_AWAY, guest)):
            centre[attack], centre[attack + 1] = priors[row, venue], -priors[row, venue]
            if priors[row, 2 + venue]:
                whole[attack], whole[attack + 1] = centre[attack], centre[attack + 1]
        home, away = _log_rates(whole, host, guest, questions[row, _NEUTRAL])
        answers[row, 0], answers[row, 1], answers[row, 2] = exp(home), exp(away), whole[_RHO]


def scoring_rates(
    games: Games, questions: Questions, priors: Floats, restarts: Ints, memory: Memory, job: int
) -> Floats:
    """Each question's home rate, away rate and ρ, refitted whenever more games are known.

    `priors` has each question's two prior attacks, whose opposites are the prior leaks. A side
    that `restarts` is put back on its prior. `job` is the number of questions in all such calls.
    """
    side_count = int(np.concatenate([*games[:2], *questions[:2]]).max()) + 1
    pairing = (games.home.astype(np.int64) * side_count + games.away) * 2 + games.neutral
    pairings, pairing = np.unique(pairing, return_inverse=True)
    room = min(len(pairings), memory.games) + 1
    answers = np.empty((len(questions.home), 3))
    _walk.for_size(job)(
        np.ascontiguousarray(np.transpose([*games, pairing]), np.int64),
        np.ascontiguousarray(np.transpose(questions), np.int64),
        np.ascontiguousarray(np.hstack([priors, restarts]), float),
        Memory(float(memory.decay), int(memory.games), max(float(memory.prior_weight), 1e-6)),
        np.empty((max(side_count, len(pairings)), 2), np.int64),
        np.empty((room, 3), np.int64),
        np.empty((room, 9)),
        answers,
    )
    return answers
