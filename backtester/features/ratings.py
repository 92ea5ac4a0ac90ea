"""Ratings that each result moves a little."""

from collections.abc import Sequence
from math import copysign, log10

from backtester.features.carried_over import Rating, sides_and_gap
from backtester.market.fixtures import Fixture, Result


class Elo(Rating):
    """Elo ratings, from 1,500, with K = 20 and 100 points for playing at home."""

    names = sides_and_gap("elo")
    start = (1500.0,)

    def __init__(self, k: float = 20, home_advantage: float = 100) -> None:
        self.k, self.home_advantage = k, home_advantage

    def on_result(self, result: Result) -> None:
        home, away = self.careers.sides(result)
        gap = home.values[0] + self.home_advantage - away.values[0]
        lead = result.home_goals - result.away_goals
        change = self.k * ((lead > 0) + (lead == 0) / 2 - 1 / (1 + 10 ** (-gap / 400)))
        home.values[0] += change
        away.values[0] -= change


def _goals(rating: float) -> float:
    return copysign(10 ** (abs(rating) / 3) - 1, rating)


class Pi(Rating):
    """Pi ratings: the host's at home, the guest's away, and the goal difference that they imply."""

    names = sides_and_gap("pi")
    start = (0.0, 0.0)  # at home, and away

    def __init__(self, rate: float = 0.035, other_venue: float = 0.7) -> None:
        self.rate, self.other_venue = rate, other_venue

    def value(self, fixture: Fixture | Result) -> Sequence[float]:
        host, guest = self.careers.sides(fixture)
        home, away = host.values[0], guest.values[1]
        return home, away, _goals(home) - _goals(away)

    def on_result(self, result: Result) -> None:
        host, guest = self.careers.sides(result)
        error = result.home_goals - result.away_goals - self.value(result)[2]
        change = copysign(self.rate * 3 * log10(1 + abs(error)), error)
        host.values[0] += change
        host.values[1] += self.other_venue * change
        guest.values[1] -= change
        guest.values[0] -= self.other_venue * change


def _accuracy(on_target: float, shots: float) -> float:
    return min(on_target / shots, 1) if shots > 0 and on_target >= 0 else 0.5


class AccuRate(Rating):
    """AccuRate: a win adds more, and a defeat costs less, for a side whose shots were on target.

    Without counts of shots, half are taken to be on target. Ratings halve between seasons.
    """

    names = sides_and_gap("accurate")
    kept = 0.5

    def on_result(self, result: Result) -> None:
        home, away = self.careers.sides(result)
        lead = result.home_goals - result.away_goals
        for club, margin, accuracy in (
            (home, lead, _accuracy(result.home_shots_on_target, result.home_shots)),
            (away, -lead, _accuracy(result.away_shots_on_target, result.away_shots)),
        ):
            if margin:
                club.values[0] += margin**accuracy if margin > 0 else -((-margin) ** (1 - accuracy))
