"""Dixon-Coles scoring rates, refitted for each league whenever it has new results."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from math import exp

import numpy as np

from backtester.features.club_moves import Arrival, Careers, Division, Move
from backtester.features.feature import Feature
from backtester.learning.dixon_coles import SHARED_PRIOR, Fit, Games, fit
from backtester.market.fixtures import Fixture, Result

# A newcomer's prior attack, as a logarithm. Its prior leak is the opposite.
_NEWCOMERS = {Move.FOUNDER: 0.0, Move.UP: -0.15, Move.DOWN: 0.1, Move.UNKNOWN: -0.05}
_PRIOR_KEPT = 0.7  # from one season to the next


@dataclass(slots=True)
class _Club:
    """A club in one league. Its parameters carry on where it returns to that league."""

    number: int
    prior: float = 0.0
    attack: float = 0.0
    leak: float = 0.0


class _League:
    def __init__(self) -> None:
        self.clubs: dict[str, _Club] = {}
        self.games = np.empty((5, 0), int)  # home, away, their goals, and the day
        self.fresh: list[tuple[int, ...]] = []
        self.shared = SHARED_PRIOR

    def refit(self, today: int, matches: int, decay: float, shrink: float) -> None:
        self.games = np.hstack([self.games, np.transpose(self.fresh)])[:, -matches:]
        self.fresh = []
        playing = np.bincount(self.games[:2].ravel(), minlength=len(self.clubs)) > 0
        clubs = [club for club, plays in zip(self.clubs.values(), playing, strict=True) if plays]
        home, away = (playing.cumsum() - 1)[self.games[:2]]
        weight = np.exp(decay * np.minimum(self.games[4] - today, 0))
        attack, leak, prior = np.array([(c.attack, c.leak, c.prior) for c in clubs]).T
        fitted = fit(
            Games(home, away, self.games[2], self.games[3], weight),
            Fit(attack, leak, self.shared),
            Fit(prior, -prior, SHARED_PRIOR),
            shrink,
        )
        self.shared = fitted.shared
        for club, *own in zip(clubs, fitted.attack.tolist(), fitted.leak.tolist(), strict=True):
            club.attack, club.leak = own


class ScoringRates(Feature):
    """The goals that Dixon-Coles expects of each side, and its adjustment ρ to low scores."""

    names = ("rate_home", "rate_away", "rate_rho")

    def __init__(self, decay: float = 0.00186, matches: int = 2000, shrink: float = 1.0) -> None:
        self.decay, self.matches, self.shrink = decay, matches, shrink

    def on_start(self) -> None:
        self.careers = Careers(self._enter, self._lead)
        self._leagues: dict[str, _League] = defaultdict(_League)

    def on_result(self, result: Result) -> None:
        host, guest = self.careers.sides(result)
        game = host.number, guest.number, result.home_goals, result.away_goals
        self._leagues[result.league].fresh.append((*game, result.date.toordinal()))

    def value(self, fixture: Fixture) -> tuple[float, float, float]:
        league = self._leagues[fixture.league]
        if league.fresh:
            league.refit(fixture.date.toordinal(), self.matches, self.decay, self.shrink)
        host, guest = self.careers.sides(fixture)
        base, advantage, rho = league.shared.tolist()
        home = exp(base + advantage + host.attack + guest.leak)
        return home, exp(base + guest.attack + host.leak), rho

    def _enter(self, arrival: Arrival[_Club]) -> _Club:
        clubs = self._leagues[arrival.division.league].clubs
        club = clubs.setdefault(arrival.club, _Club(len(clubs)))
        if arrival.move is Move.STAYED:
            club.prior *= _PRIOR_KEPT
        else:
            club.prior = _NEWCOMERS[arrival.move]
            club.attack, club.leak = club.prior, -club.prior
        return club

    def _lead(self, division: Division[_Club], name: str) -> float:
        return division.ratings[name].attack - division.ratings[name].leak
