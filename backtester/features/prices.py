"""What the market says of a fixture, and what its past prices say of the two clubs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from math import nan

from backtester.features.carried_over import STALE_AFTER, Club, Rating, sides_and_gap
from backtester.features.club_moves import Arrival
from backtester.features.feature import Feature
from backtester.learning.ordered_logit import lean_and_width
from backtester.market.fixtures import Fixture, Result


def _view(chances: Sequence[float] | None) -> tuple[float, float]:
    return lean_and_width(chances[0], chances[2]) if chances else (nan, nan)


def _average(match: Fixture | Result) -> Sequence[float] | None:
    chances: Sequence[float] | None = match.fair("avg") or match.fair()
    return chances


def _sharp(fixture: Fixture) -> Sequence[float] | None:
    """An exchange with little money in it has wide prices, which say less than the average does."""
    sharp, average = fixture.prices("sharp"), fixture.prices("avg")
    wide = sharp and average and _book(sharp) > _book(average)
    return None if wide else fixture.fair("sharp")


def _book(prices: Sequence[float]) -> float:
    return 1 / prices[0] + 1 / prices[1] + 1 / prices[2]


class MarketView(Feature):
    """The average, sharp and best prices on offer, without their margin: how far each leans to the
    home side, in log-odds, and the logarithm of the width that it gives the draw.
    """

    names = tuple(f"{by}_{what}" for by in ("market", "sharp", "best") for what in ("lean", "draw"))

    def value(self, fixture: Fixture) -> tuple[float, ...]:
        return _view(_average(fixture)) + _view(_sharp(fixture)) + _view(fixture.fair("max"))


class Closing(Rating):
    """Ratings in log-odds from the closing prices of past matches, or from their pre-match prices
    where there are none, and the lean to the home side that they imply.
    """

    names = (*sides_and_gap("closing"), "closing_lean")

    def on_start(self) -> None:
        super().on_start()
        self._advantage: dict[str, float] = defaultdict(lambda: 0.38)
        self._lacking: dict[str, int] = defaultdict(lambda: STALE_AFTER)

    def value(self, fixture: Fixture) -> Sequence[float] | None:
        host, guest = self.careers.sides(fixture)
        if self._lacking[fixture.league] >= STALE_AFTER:
            return None
        home, away = host.values[0], guest.values[0]
        return home, away, home - away, home - away + self._advantage[fixture.league]

    def on_result(self, result: Result) -> None:
        if not (chances := result.closing or _average(result)):
            self._lacking[result.league] += 1
            return
        host, guest = self.careers.sides(result)
        lean = host.values[0] - guest.values[0] + self._advantage[result.league]
        error = _view(chances)[0] - lean
        for club, sign in ((host, 1), (guest, -1)):
            club.played += 1
            club.values[0] += sign * error * (0.23 + 0.25 / club.played)  # a summer changes much
        self._advantage[result.league] += 0.008 * error
        self._lacking[result.league] = 0


class Drift(Rating):
    """How prices moved before the two sides' recent matches: towards the home side rather than the
    away side, and towards the draw. Then how far their goal differences beat the market's view.
    """

    names = ("drift_gap", "drift_draw", "surprise_gap")
    start = (0.0, 0.0, 0.0)
    _RATES = (0.1, 0.07, 0.2)

    def value(self, fixture: Fixture) -> Sequence[float]:
        home, away = (club.values for club in self.careers.sides(fixture))
        return home[0] - away[0], home[1] + away[1], home[2] - away[2]

    def on_result(self, result: Result) -> None:
        early, closing = _average(result), result.closing
        before, after = _view(early or closing), _view(closing or early)
        if early or closing:
            lead = max(-3, min(result.home_goals - result.away_goals, 3))
            drift, draw, surprise = after[0] - before[0], after[1] - before[1], lead - after[0]
        else:
            drift = draw = surprise = 0.0
        for club, sign in zip(self.careers.sides(result), (1, -1), strict=True):
            latest = sign * drift, draw, sign * surprise
            club.values = [
                old + rate * (new - old)
                for old, new, rate in zip(club.values, latest, self._RATES, strict=True)
            ]

    def _enter(self, arrival: Arrival[Club]) -> Club:
        """These are not measured from a division's average, so a move leaves them as they are."""
        origin = arrival.origin
        return Club(list(origin.ratings[arrival.club].values if origin else self.start))
