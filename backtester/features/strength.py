"""A Kalman filter of each club's strength, from its goals and from the play behind them.

The constants were fitted together, for the lowest RPS on twelve divisions from 2001/02 to 2018/19.
Strength is in goals a match, measured from the average of the club's division.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt, tanh
from statistics import fmean

from backtester.features.carried_over import sides_and_gap
from backtester.features.club_moves import Arrival, Careers, Division, Move
from backtester.features.feature import Feature
from backtester.market.fixtures import Fixture, Result
from backtester.market.leagues import STANDINGS

# Variances: of one match's evidence, and of what changes from one match to the next.
_GOALS_NOISE, _PLAY_NOISE = 2.0, 1.8
_FORM_DRIFT, _STYLE_DRIFT = 0.028**2, 0.0045**2
# For level, form and style: the share that outlasts a summer, and the variance that it adds.
_TOP_SUMMER = (1.0, 0.5, 0.46), (0.116**2, 0.117**2, 0.216**2)
_LOWER_SUMMER = (0.82, 0.5, 0.46), (0.18**2, 0.117**2, 0.216**2)  # squads change more
_KEPT_ON_MOVING = (1.0, 0.0, 0.48)
_FIRST_FORM, _FIRST_STYLE = 0.03, 0.09
# The level's mean and variance on arrival, by the move and by whether last season's is added.
_ARRIVALS = {
    (Move.FOUNDER, False): (0.0, 0.2),
    (Move.UP, True): (-0.76, 0.035),
    (Move.DOWN, True): (0.77, 0.035),
    (Move.UP, False): (-0.48, 0.05),
    (Move.DOWN, False): (0.27, 0.05),
    (Move.UNKNOWN, False): (-0.15, 0.1),
}
_ARRIVALS_RATE = 0.055  # a league learns from its newcomers what the next ones will be like
_MOMENTUM_RATE = 0.3
_PLAY = (("shots_on_target", 0.55), ("shots", 0.84), ("corners", 0.63))
_PLAY_COLUMNS = [(f"home_{name}", f"away_{name}", weight) for name, weight in _PLAY]
_PLAY_WEIGHT = sum(weight for _, weight in _PLAY)

_Parts = Sequence[float]  # a number each for level, form and style


@dataclass(slots=True)
class _Mean:
    """A running mean that starts from a prior, and never quite stops moving."""

    value: float
    count: float
    least_rate: float = 0.0

    def move(self, error: float) -> None:
        self.count += 1
        self.value += (self.least_rate + 1 / self.count) * error


class _League:
    """Home advantage. A change shows sooner in the play than in the goals."""

    def __init__(self) -> None:
        self.goals = _Mean(0.35, 300, 0.0002)
        self.play, self.recent_play = _Mean(0.35, 100, 0.001), _Mean(0.35, 1e9, 0.006)
        self.arrivals = {kind: mean for kind, (mean, _) in _ARRIVALS.items()}

    @property
    def advantage(self) -> float:
        return self.goals.value + 0.4 * (self.recent_play.value - self.play.value)


@dataclass(slots=True)
class _Belief:
    """A club's lasting level, its form, and its style: how much its play flatters it."""

    mean: _Parts
    covariance: Sequence[_Parts]
    arrived: tuple[Move, bool] | None = None  # in its first season after a move
    momentum: float = 0.0  # how far its latest play beat expectations

    @property
    def strength(self) -> float:
        return self.mean[0] + self.mean[1]

    def link(self, styled: bool) -> _Parts:
        """The covariance of each part with the strength, or with strength plus style."""
        (ll, lf, ls), (_, ff, fs), (_, _, ss) = self.covariance
        return ll + lf + styled * ls, lf + ff + styled * fs, ls + fs + styled * ss

    def update(self, link: _Parts, error: float, variance: float, drifts: bool) -> None:
        (ll, lf, ls), (_, ff, fs), (_, _, ss) = self.covariance
        (level, form, style), (a, b, c), step = self.mean, link, error / variance
        self.mean = level + a * step, form + b * step, style + c * step
        lf, ls, fs = lf - a * b / variance, ls - a * c / variance, fs - b * c / variance
        self.covariance = (
            (ll - a * a / variance, lf, ls),
            (lf, ff - b * b / variance + drifts * _FORM_DRIFT, fs),
            (ls, fs, ss - c * c / variance + drifts * _STYLE_DRIFT),
        )


def _known(value: float) -> float:
    return value if value == value else 0.0


def _evidence(result: Result) -> tuple[float, float | None]:
    """How much better the home side was: by the score, and by the play where it was counted."""
    lead = result.home_goals - result.away_goals
    sent_off = _known(result.home_red_cards - result.away_red_cards)
    # A side that is ahead early eases off.
    early = _known(result.home_half_time_goals - result.away_half_time_goals - 0.45 * lead)
    goals = 8 * tanh(lead / 8) + 0.21 * ((lead > 0) - (lead < 0)) + 0.42 * sent_off + 0.2 * early
    play = counted = 0.0
    for home_column, away_column, weight in _PLAY_COLUMNS:
        home, away = getattr(result, home_column), getattr(result, away_column)
        if home >= 0 and away >= 0 and home + away > 0:
            play += weight * (sqrt(home) - sqrt(away))
            counted += weight
    if counted < _PLAY_WEIGHT / 2:
        return goals, None
    booked = _known(result.home_yellow_cards - result.away_yellow_cards)
    context = 0.1 * sent_off + 0.17 * early - 0.25 * booked - 0.04 * goals
    return goals, play * _PLAY_WEIGHT / counted + context


def _above_average(division: Division[_Belief], club: str) -> list[float]:
    parts = zip(*(belief.mean for belief in division.ratings.values()), strict=True)
    return [own - fmean(part) for own, part in zip(division.ratings[club].mean, parts, strict=True)]


class Strength(Feature):
    """Each side's strength in goals a match, from scores, shots, corners and cards, or from
    scores alone; the league's home advantage; and how far the last few matches' play beat
    expectations.
    """

    names = (*sides_and_gap("strength"), "home_advantage", "momentum_gap")

    def on_start(self) -> None:
        self.careers = Careers(self._enter, lambda *where: sum(_above_average(*where)[:2]))
        self._leagues: dict[str, _League] = defaultdict(_League)

    def value(self, fixture: Fixture) -> tuple[float, ...]:
        host, guest = self.careers.sides(fixture)
        home, away = host.strength, guest.strength
        advantage = self._leagues[fixture.league].advantage
        return home, away, home - away, advantage, host.momentum - guest.momentum

    def on_result(self, result: Result) -> None:
        (host, guest), league = self.careers.sides(result), self._leagues[result.league]
        goals, play = _evidence(result)
        surprise = 0.0
        if play is not None:
            error = play - sum(host.mean) + sum(guest.mean)
            surprise = error - league.recent_play.value
            self._observe(host, guest, league, surprise, styled=True)
            league.play.move(error - league.play.value)
            league.recent_play.move(surprise)
        host.momentum += _MOMENTUM_RATE * (surprise - host.momentum)
        guest.momentum -= _MOMENTUM_RATE * (surprise + guest.momentum)
        error = goals - league.advantage - host.strength + guest.strength
        self._observe(host, guest, league, error, styled=False)
        league.goals.move(error)

    @staticmethod
    def _observe(
        host: _Belief, guest: _Belief, league: _League, error: float, styled: bool
    ) -> None:
        home, away = host.link(styled), guest.link(styled)
        variance = home[0] + home[1] + away[0] + away[1]
        variance += home[2] + away[2] + _PLAY_NOISE if styled else _GOALS_NOISE
        for belief, link, surprise in ((host, home, error), (guest, away, -error)):
            belief.update(link, surprise, variance, drifts=not styled)  # goals come last
            if belief.arrived:
                change = (link[0] + link[1]) * surprise / variance
                league.arrivals[belief.arrived] += _ARRIVALS_RATE * change

    def _enter(self, arrival: Arrival[_Belief]) -> _Belief:
        origin, stayed = arrival.origin, arrival.move is Move.STAYED
        standing = STANDINGS.get(arrival.division.league)
        kept, added = _LOWER_SUMMER if standing and standing.tier > 1 else _TOP_SUMMER
        last = _above_average(origin, arrival.club) if origin else [0.0] * 3
        level, form, style = map(float.__mul__, last, kept if stayed else _KEPT_ON_MOVING)
        if origin and stayed:
            old = origin.ratings[arrival.club].covariance
            carried = [
                [kept[i] * kept[j] * old[i][j] + (i == j) * added[i] for j in range(3)]
                for i in range(3)
            ]
            return _Belief((level, form, style), carried)
        kind = arrival.move, origin is not None
        level += self._leagues[arrival.division.league].arrivals[kind]
        covariance = (_ARRIVALS[kind][1], 0, 0), (0, _FIRST_FORM, 0), (0, 0, _FIRST_STYLE)
        founder = arrival.move is Move.FOUNDER
        return _Belief((level, form, style), covariance, None if founder else kind)
