"""Ratings that each result moves a little."""

from collections.abc import Sequence
from math import copysign, exp, log, log1p
from typing import Any

import numpy as np

from backtester.features.rated.club_rating import ClubRating, Rows, at_home, lead, sides_and_gap
from backtester.learning.loops import loop
from backtester.market.arrays import Floats, Ints
from backtester.market.offers import Offers

_LN_10 = log(10)
_SURE = 50.0  # log-odds beyond which nothing changes, and exp might overflow


@loop(400_000)
def _learn_elo(
    start: int, stop: int, rows: Ints, evidence: Floats, settings: Any, clubs: Floats, _: Floats
) -> None:
    k, home_advantage = settings
    for n in range(start, stop):
        home, away = clubs[rows[n, 0], 0], clubs[rows[n, 1], 0]
        gap = home - away + home_advantage * evidence[n, 1]
        change = k * (evidence[n, 0] - 1 / (1 + exp(min(-gap * _LN_10 / 400, _SURE))))
        clubs[2 * n, 0], clubs[2 * n + 1, 0] = home + change, away - change


class Elo(ClubRating):
    """Elo ratings, from 1,500, with K = 20 and 100 points for playing at home.

    Args:
        k: The most points that one match can move a rating.
        home_advantage: The points that the home side gets for playing at home.
    """

    names = sides_and_gap("elo")
    learn = _learn_elo
    start = (1500.0,)

    def __init__(self, k: float = 20, home_advantage: float = 100) -> None:
        self.k, self.home_advantage = k, home_advantage

    @property
    def settings(self) -> tuple[float, float]:
        return float(self.k), float(self.home_advantage)

    def evidence(self, offers: Offers) -> Sequence[Floats]:
        return (np.sign(lead(offers)) + 1) / 2, at_home(offers)


def _at_venue(own: Any, other: Any, at_home: Any) -> Any:
    """On neutral ground, the mean of a club's numbers for the two venues."""
    return (own + other) / 2 + at_home * (own - other) / 2


def _goals(rating: Any) -> Any:
    """The goal difference that a rating implies, for a number or an array."""
    return (10.0 ** (abs(rating) / 3) - 1) * (1 - 2 * (rating < 0))


@loop(100_000, _at_venue, _goals)
def _learn_pi(
    start: int, stop: int, rows: Ints, evidence: Floats, settings: Any, clubs: Floats, _: Floats
) -> None:
    rate, other_venue = settings
    for n in range(start, stop):
        host, guest, at_home = rows[n, 0], rows[n, 1], evidence[n, 1]
        home = _at_venue(clubs[host, 0], clubs[host, 1], at_home)
        away = _at_venue(clubs[guest, 1], clubs[guest, 0], at_home)
        error = evidence[n, 0] - _goals(home) + _goals(away)
        change = copysign(rate * 3 * log1p(abs(error)) / _LN_10, error)
        here = change * _at_venue(1.0, other_venue, at_home)
        there = change * _at_venue(other_venue, 1.0, at_home)
        clubs[2 * n, 0], clubs[2 * n, 1] = clubs[host, 0] + here, clubs[host, 1] + there
        clubs[2 * n + 1, 0], clubs[2 * n + 1, 1] = clubs[guest, 0] - there, clubs[guest, 1] - here


class Pi(ClubRating):
    """Pi ratings: the host's at home, the guest's away, and the goal difference that they imply.

    Args:
        rate: The learning rate: how far the error in a goal difference moves a rating.
        other_venue: The share of that move that the club's rating at the other venue gets.
    """

    names = sides_and_gap("pi")
    learn = _learn_pi
    start = (0.0, 0.0)  # at home, and away

    def __init__(self, rate: float = 0.035, other_venue: float = 0.7) -> None:
        self.rate, self.other_venue = rate, other_venue

    @property
    def settings(self) -> tuple[float, float]:
        return float(self.rate), float(self.other_venue)

    def evidence(self, offers: Offers) -> Sequence[Floats]:
        return lead(offers), at_home(offers)

    def read(self, host: Rows, guest: Rows, league: Rows, at_home: Floats) -> Sequence[Floats]:
        home, away = _at_venue(host[0], host[1], at_home), _at_venue(guest[1], guest[0], at_home)
        return home, away, _goals(home) - _goals(away)


@loop(1_000_000)
def _add(
    start: int, stop: int, rows: Ints, evidence: Floats, settings: Any, clubs: Floats, _: Floats
) -> None:
    for n in range(start, stop):
        for side in range(2):
            clubs[2 * n + side, 0] = clubs[rows[n, side], 0] + evidence[n, side]


def _earned(margin: Floats, on_target: Floats, shots: Floats) -> Floats:
    counted = (shots > 0) & (on_target >= 0)
    accuracy = np.minimum(np.divide(on_target, shots, np.full(len(shots), 0.5), where=counted), 1)
    return np.asarray(np.sign(margin) * abs(margin) ** np.where(margin > 0, accuracy, 1 - accuracy))


class AccuRate(ClubRating):
    """AccuRate: a win adds more, and a defeat costs less, for a side whose shots were on target.

    Without counts of shots, half are taken to be on target. Ratings halve between seasons.
    """

    names = sides_and_gap("accurate")
    learn = _add
    settings = ()
    kept = 0.5

    def evidence(self, offers: Offers) -> Sequence[Floats]:
        margin, tally = lead(offers), offers.matches.tally
        return list(map(_earned, (margin, -margin), tally("shots_on_target"), tally("shots")))
