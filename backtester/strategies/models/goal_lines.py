"""Pricing markets from a grid of scores, and staking on totals and handicaps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from backtester.engine.bets import Bet
from backtester.learning.dixon_coles import GOALS
from backtester.market.arrays import Floats
from backtester.market.fixtures import Fixture, Result
from backtester.market.money import decided_share
from backtester.market.quotes import OUTCOMES, Market
from backtester.strategies.models.calibration import LEAST_TO_CALIBRATE, Calibration, log_odds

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


class GoalLine:
    """A model's view of totals or of handicaps, weighed against how its earlier views fared."""

    def __init__(self, market: Market, calibrate: bool, window: int | None) -> None:
        self._market, self._calibrate, self._window = market, calibrate, window
        self._chances: dict[int, tuple[float, float | None]] = {}
        # A row is the model's log-odds, the market's probability, the line, and then the score.
        self._waiting: dict[int, list[float]] = {}
        self._seasons: dict[int, list[list[float]]] = defaultdict(list)
        self._calibration: Calibration | None = None
        self._month = (0, 0)

    def offer(self, fixtures: Sequence[Fixture], grids: Floats) -> None:
        self._chances = {}
        quotes = [fixture.fair(None, self._market) for fixture in fixtures]
        if not (quoted := [place for place, quote in enumerate(quotes) if quote]):
            return
        ids = [fixtures[place].id for place in quoted]
        lines, market, _ = np.transpose([quotes[place] for place in quoted])
        chances = line_chances(self._market, grids[quoted], lines)
        own = staked = chances.tolist()
        if self._calibrate:
            self._recalibrate(fixtures[0])
            scores = log_odds(chances)
            rows = np.column_stack([scores, market, lines]).tolist()
            self._waiting.update(zip(ids, rows, strict=True))
            fitted = self._calibration
            staked = fitted.probability(scores, market).tolist() if fitted else [None] * len(own)
        self._chances = dict(zip(ids, zip(own, staked, strict=True), strict=True))

    def settle(self, result: Result) -> None:
        if row := self._waiting.pop(result.id, None):
            row += result.home_goals, result.away_goals
            self._seasons[int(result.season[:4])].append(row)

    def sides(self, fixture: Fixture) -> Iterator[tuple[Bet, float]]:
        """A bet on each side with the probability to stake on, and the model's own probability."""
        if fixture.id in self._chances:
            (own, staked), (first, second) = self._chances[fixture.id], OUTCOMES[self._market]
            yield Bet(first, staked), own
            yield Bet(second, None if staked is None else 1 - staked), 1 - own

    def _recalibrate(self, fixture: Fixture) -> None:
        if (month := (fixture.date.year, fixture.date.month)) <= self._month:
            return
        self._month = month
        since = 0 if self._window is None else int(fixture.season[:4]) - self._window
        rows = [row for year, rows in self._seasons.items() if year >= since for row in rows]
        if len(rows) >= LEAST_TO_CALIBRATE:
            scores, market, lines, home, away = np.transpose(rows)
            share = _share(self._market, home, away, lines)
            self._calibration = Calibration.fit(scores, market, share > 0, True, np.abs(share))
