"""Pricing markets from a grid of scores, and staking on totals and handicaps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import isnan

import numpy as np

from backtester.engine.bets import Bet
from backtester.market.arrays import Floats
from backtester.market.fixtures import Fixture, Result
from backtester.market.market import Market
from backtester.market.markets.match_result import MATCH_RESULT
from backtester.market.score_grids import ScoreGrids
from backtester.market.selections import Selection
from backtester.strategies.models.calibration import Calibration, log_odds


def outcome_chances(grids: ScoreGrids) -> Floats:
    """The probabilities of home, draw and away."""
    return np.column_stack([grids.chance(Selection(MATCH_RESULT, n)) for n in range(3)])


def line_chances(market: Market, grids: ScoreGrids, lines: Floats) -> Floats:
    """The probability of the market's first outcome, at each match's line."""
    chances = np.empty(len(lines))
    for line in set(lines.tolist()):
        these = np.flatnonzero(lines == line)
        chances[these] = grids.take(these).chance(Selection(market, 0, line))
    return chances


def _both_sides(first: Floats) -> Floats:
    return np.column_stack([first, 1 - first])


class GoalLine:
    """A model's view of totals or of handicaps, weighed against how its earlier views fared."""

    def __init__(self, market: Market, calibrate: bool, window: int | None) -> None:
        self._market = market
        self._calibration = Calibration(window, cautious=True) if calibrate else None
        self._chances: dict[int, tuple[float, float | None]] = {}
        self._lines: dict[int, float] = {}

    def offer(self, fixtures: Sequence[Fixture], grids: ScoreGrids) -> None:
        self._chances = {}
        quotes = [fixture.fair(None, self._market.name) for fixture in fixtures]
        if not (quoted := [place for place, quote in enumerate(quotes) if quote]):
            return
        ids = [fixtures[place].id for place in quoted]
        lines, market, _ = np.transpose([quotes[place] for place in quoted])
        chances = line_chances(self._market, grids.take(np.array(quoted)), lines)
        own = staked = chances.tolist()
        if self._calibration:
            offered, sides = [fixtures[place] for place in quoted], self._market.outcomes
            prices = np.array([[fixture.net_price(side) for side in sides] for fixture in offered])
            scores, fair = log_odds(_both_sides(chances)), _both_sides(market)
            first = self._calibration.offer(offered, scores, fair, prices)[:, 0]
            staked = [None if isnan(chance) else chance for chance in first.tolist()]
            self._lines.update(zip(ids, lines, strict=True))
        self._chances = dict(zip(ids, zip(own, staked, strict=True), strict=True))

    def settle(self, result: Result) -> None:
        if self._calibration and result.id in self._lines:
            line = self._lines.pop(result.id)
            home, away, lines = np.array([[result.home_goals], [result.away_goals], [line]])
            (share,) = self._market.share(0, home, away, lines)
            self._calibration.settle(result, np.array([share > 0, share < 0], float), abs(share))

    def sides(self, fixture: Fixture) -> Iterator[tuple[Bet, float]]:
        """A bet on each side with the probability to stake on, and the model's own probability."""
        if fixture.id in self._chances:
            (own, staked), (first, second) = self._chances[fixture.id], self._market.outcomes
            yield Bet(first, staked), own
            yield Bet(second, None if staked is None else 1 - staked), 1 - own
