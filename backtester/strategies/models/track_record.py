"""Whether a model's past forecasts are too good to be true, by the results known so far."""

from collections.abc import Callable
from functools import cache

import numpy as np

from backtester.analysis.luck import after_trying, normal_tail
from backtester.analysis.too_good import BEYOND_LUCK, LOG_LOSS_SKILL
from backtester.market.arrays import Bools, Floats, Ints

# The tries that a long run's monthly looks are worth: at single seasons, and at the whole window,
# which changes slowly.
_LOOKS_AT_SEASONS, _LOOKS_AT_WINDOW = 1000, 10
_FEWEST = 100  # forecasts. With fewer, one long shot is more than the normal curve allows for.
_SURPRISE = 1e-4  # no answer counts as less likely than this


class TrackRecord:
    """How far a model's own and calibrated probabilities beat the market's in log loss.

    It is the test that makes a run suspect, kept up as the results arrive. Each season is also
    judged alone, so that honest seasons cannot hide one that was fitted on its own results.
    Records are in the order of the results, and tables have a row for each answer.
    """

    def __init__(
        self, season: Ints, shares: Floats, judges: list[Callable[[], Floats]], exclusive: bool
    ) -> None:
        """`judges` give the probabilities to beat. Each is asked only if the last one is beaten."""
        self._seasons, self._season = np.unique(season, return_inverse=True)
        self._shares, self._exclusive = shares, exclusive
        self._judges = [cache(judge) for judge in judges]
        self._opinions = np.full((2, *shares.shape), np.nan, np.float32)
        self._added_up = [0] * len(judges)
        self._totals = np.zeros((len(judges), len(self._opinions), 4, len(self._seasons)))

    def write(self, place: Ints, own: Floats, calibrated: Floats) -> None:
        self._opinions[0][:, place], self._opinions[1][:, place] = own, calibrated

    def too_good(self, known: Ints, since: Ints) -> Bools:
        """At each of some moments, by the first `known` results from the season `since` on."""
        verdicts = np.ones(len(known), bool)
        for judge in range(len(self._judges)):
            if verdicts.any():
                seasons = self._totals_at(judge, known) * (self._seasons >= since[:, None])
                in_a_season = _beyond_skill(seasons, _LOOKS_AT_SEASONS)
                window = seasons.sum(axis=-1, keepdims=True)
                verdicts &= in_a_season | _beyond_skill(window, _LOOKS_AT_WINDOW)
        return verdicts

    def _totals_at(self, judge: int, known: Ints) -> Floats:
        """The sums of `_terms`, by opinion, term, moment and season."""
        news = np.arange(self._added_up[judge], known[-1])
        cell = known.searchsorted(news, "right") * len(self._seasons) + self._season[news]
        market, shape = self._judges[judge]().take(news, 1), (len(known), len(self._seasons))
        sums = [
            [np.bincount(cell, term, np.prod(shape)).reshape(shape) for term in terms]
            for terms in (self._terms(each.take(news, 1), market, news) for each in self._opinions)
        ]
        totals = self._totals[judge][:, :, None] + np.cumsum(sums, axis=2)
        self._totals[judge], self._added_up[judge] = totals[:, :, -1], known[-1]
        return np.asarray(totals)

    def _terms(self, opinion: Floats, market: Floats, records: Ints) -> list[Floats]:
        """What each record counts for, its gain, and that gain's mean and variance by luck."""
        shares, market = self._shares.take(records, 1), self._outcomes(market)
        gain = np.log(self._outcomes(opinion) / market)
        actual = (gain * self._outcomes(shares > 0, least=0)).sum(axis=0)
        expected = (gain * market).sum(axis=0)
        variance = (market * (gain - expected) ** 2).sum(axis=0)
        weight = np.abs(shares).min(axis=0, keepdims=True) if self._exclusive else np.abs(shares)
        counted = ~np.isnan(actual + weight)
        sums = (weight * actual, weight * expected, weight**2 * variance)
        return [
            weight.max(axis=0, where=counted, initial=0),
            *(each.sum(axis=0, where=counted) for each in sums),
        ]

    def _outcomes(self, chances: Floats | Bools, least: float = _SURPRISE) -> Floats:
        """By outcome, question and record. Answers that may come true together are questions."""
        table = chances[:, None] if self._exclusive else np.stack([chances, 1.0 - chances])
        table = np.maximum(table, least, dtype=float)
        return np.asarray(table / np.maximum(table.sum(axis=0), _SURPRISE))


def _beyond_skill(totals: Floats, looks: int) -> Bools:
    """At each moment, whether any opinion is too good in any of some spans of time."""
    count, gain, expected, variance = totals.swapaxes(0, 1)
    skill = LOG_LOSS_SKILL * count
    better = (count >= _FEWEST) & (gain > skill)
    z = np.divide(gain - expected - skill, np.sqrt(variance), np.zeros_like(gain), where=better)
    by_luck = [after_trying(normal_tail(each), looks) for each in z.max(axis=(0, 2))]
    return np.array(by_luck) < BEYOND_LUCK
