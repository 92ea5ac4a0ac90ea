"""Pricing markets from a grid of scores, and staking on totals and handicaps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import isnan

import numpy as np

from backtester.engine.bets import Bet
from backtester.learning.dixon_coles import GOALS
from backtester.market.arrays import Floats
from backtester.market.fixtures import Fixture, Result
from backtester.market.money import decided_share
from backtester.market.quotes import OUTCOMES, Market
from backtester.strategies.models.calibration import Calibration, log_odds

_HOME, _AWAY = GOALS[:, None].astype(float), GOALS.astype(float)
_OUTCOMES = np.sign(_HOME - _AWAY).ravel() == np.array([[1], [0], [-1]])


def outcome_chances(grids: Floats) -> Floats:
    """The probabilities of home, draw and away."""
    return np.asarray((grids.reshape(len(grids), 1, -1) * _OUTCOMES).sum(axis=2))


def _share(market: Market, home: Floats, away: Floats, line: Floats) -> Floats:
    """The share of a stake on over, or on the home side, that wins (positive) or loses."""
    return decided_share(home + away - line if market == "totals" else home - away + line)


def line_chances(market: Market, grids: Floats, lines: Floats) -> Floats:
    """The probability of over, or of the home side: the share of a stake that is expected to win,
    out of the share that is not returned. So it times the price exceeds 1 just when the bet gains.
    """
    shares = (grids * _share(market, _HOME, _AWAY, lines[:, None, None])).reshape(len(grids), -1)
    return np.asarray(np.maximum(shares, 0).sum(axis=1) / np.abs(shares).sum(axis=1))


def _both_sides(first: Floats) -> Floats:
    return np.column_stack([first, 1 - first])


class GoalLine:
    """A model's view of totals or of handicaps, weighed against how its earlier views fared."""

    def __init__(self, market: Market, calibrate: bool, window: int | None) -> None:
        self._market = market
        self._calibration = Calibration(window, cautious=True) if calibrate else None
        self._chances: dict[int, tuple[float, float | None]] = {}
        self._lines: dict[int, float] = {}

    def offer(self, fixtures: Sequence[Fixture], grids: Floats) -> None:
        self._chances = {}
        quotes = [fixture.fair(None, self._market) for fixture in fixtures]
        if not (quoted := [place for place, quote in enumerate(quotes) if quote]):
            return
        ids = [fixtures[place].id for place in quoted]
        lines, market, _ = np.transpose([quotes[place] for place in quoted])
        chances = line_chances(self._market, grids[quoted], lines)
        own = staked = chances.tolist()
        if self._calibration:
            offered, sides = [fixtures[place] for place in quoted], OUTCOMES[self._market]
            prices = np.array([[fixture.price(side) for side in sides] for fixture in offered])
            scores, fair = log_odds(_both_sides(chances)), _both_sides(market)
            first = self._calibration.offer(offered, scores, fair, prices)[:, 0]
            staked = [None if isnan(chance) else chance for chance in first.tolist()]
            self._lines.update(zip(ids, lines, strict=True))
        self._chances = dict(zip(ids, zip(own, staked, strict=True), strict=True))

    def settle(self, result: Result) -> None:
        if self._calibration and result.id in self._lines:
            line = self._lines.pop(result.id)
            home, away, lines = np.array([[result.home_goals], [result.away_goals], [line]])
            (share,) = _share(self._market, home, away, lines)
            self._calibration.settle(result, np.array([share > 0, share < 0], float), abs(share))

    def sides(self, fixture: Fixture) -> Iterator[tuple[Bet, float]]:
        """A bet on each side with the probability to stake on, and the model's own probability."""
        if fixture.id in self._chances:
            (own, staked), (first, second) = self._chances[fixture.id], OUTCOMES[self._market]
            yield Bet(first, staked), own
            yield Bet(second, None if staked is None else 1 - staked), 1 - own
