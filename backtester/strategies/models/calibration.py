"""Probabilities that are safe to stake on: a model's score, weighed against the market's price."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from backtester.market.arrays import Bools, Floats, Ints, Times, firsts
from backtester.market.money import kelly
from backtester.market.settlement import payout
from backtester.strategies.models.result_order import ResultOrder
from backtester.strategies.models.track_record import TrackRecord

_CERTAINTY = 1e-4  # a model that claims more than this is taken to claim this much
LEAST_TO_CALIBRATE = 200
_LEAST_NEWS = 0.01  # a refit waits for this share of new rows, so that no window is quadratic
_STANDARD_ERRORS = 0.5  # taken off every move from the market: Kelly overbets on a noisy estimate
# The share of a bank that full Kelly may lose on a model. Quarter Kelly keeps 0.8 ** 0.25, or 95%.
_FIRST_TRUST = 0.2
# Priors on the weights of a constant, the score and the market's log-odds, as precisions.
_LIGHT = np.eye(3)
# Where the score is itself log-odds: the market is rarely off by more than 0.05 in level or in
# slope, and a model rarely earns more than a fifth of the say.
_CAUTIOUS = np.array([[400.0, 0, 0], [0, 425, 400], [0, 400, 400]])
_MARKET = np.array([0.0, 0, 1])  # the weights that give the market's own probability
_LAST_STEP = 0.02  # in log-odds. Newton's next would be about its square.
_BLOCK = 4096  # matches at a time, which fit the processor's cache


def log_odds(probability: Floats) -> Floats:
    probability = np.clip(probability, _CERTAINTY, 1 - _CERTAINTY)
    return np.log(probability / (1 - probability))


def _chance(logit: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(np.minimum(-logit, 700))))


@dataclass(frozen=True, eq=False)
class _Regression:
    """For each answer, a logistic regression on its score and on the market's log-odds of it.

    A ridge pulls it towards the market's own probability, so little evidence moves it little.
    Its inputs are `[answer, input, match]`.
    """

    weights: Floats
    covariance: Floats

    @classmethod
    def fit(
        cls, inputs: Floats, happened: Floats, weight: Floats, ridge: Floats, start: Floats
    ) -> _Regression:
        """By Newton's method, which from last month's weights mostly needs a single step."""
        weights = start.copy()
        for _ in range(25):
            curvature, slope = ridge + np.zeros((len(inputs), 1, 1)), -weights @ ridge
            for first in range(0, inputs.shape[-1], _BLOCK):
                block, share = inputs[..., first : first + _BLOCK], weight[:, first:][:, :_BLOCK]
                chance = _chance(((weights + _MARKET)[:, None] @ block)[:, 0])
                missed = share * (happened[:, first : first + _BLOCK] - chance)
                weighed = block * (share * chance * (1 - chance))[:, None]
                curvature += np.vecdot(weighed[:, :, None], block[:, None])
                slope += np.vecdot(block, missed[:, None])
            covariance = np.linalg.inv(curvature)
            step = np.vecdot(covariance, slope[:, None])
            # The typical move in log-odds, which unlike the step is free of the scores' scale.
            move = math.sqrt((np.vecdot(step, slope) / curvature[:, 0, 0]).max(initial=0))
            weights += step / max(1, move)
            if move < _LAST_STEP:
                break
        return cls(weights, covariance)

    def probability(self, inputs: Floats) -> Floats:
        """The market's probability, moved by as much as survives the fit's own uncertainty."""
        move = (inputs * self.weights[..., None]).sum(axis=1)
        spread = sum(self.covariance[..., n, None] * inputs[:, None, n] for n in range(3))
        error = _STANDARD_ERRORS * np.sqrt((spread * inputs).sum(axis=1))
        return _chance(inputs[:, 2] + move - np.clip(move, -error, error))


@dataclass(frozen=True, eq=False)
class OfferedEntries:
    """Questions about matches, in the order of the offers. A match has one for each of its lines.

    The tables have a row for each answer.
    """

    match: Ints
    offered: Times
    known: Times
    month: Ints  # of the match
    season: Ints
    market: Floats  # margin-free probabilities
    sharp: Callable[[], Floats]  # the last and sharpest of them, which come with the result
    shares: Floats  # of a stake, won or lost; NaN if it is void


class Calibration:
    """A model's scores in one market, turned into probabilities by how earlier scores fared.

    A regression refitted for years will sometimes find an edge that is not there. So its edges are
    also bet on paper, at full Kelly, from an account that starts with `_FIRST_TRUST` of a bank
    whose rest is never staked. Only that account's share of an edge is passed on. Kelly stakes on
    the result are the account's own, so they can lose little more than it started with, while a
    real edge compounds until the account is nearly the whole bank.

    Scores that were fitted on their own results would fill that account and prove nothing. So while
    the window's record is too good to be true there are no probabilities, and the account then
    starts afresh.

    The records are in the order of the results, and an offer reads only the records known by then.
    """

    def __init__(
        self, asked: OfferedEntries, window: int | None, cautious: bool, exclusive: bool
    ) -> None:
        """`cautious` asks for far more evidence, and suits a score that is in log-odds.

        `exclusive` says that exactly one answer comes true.
        """
        self._asked, self._window, self._exclusive = asked, window, exclusive
        self._ridge = _CAUTIOUS if cautious else _LIGHT
        self._results = ResultOrder(asked.known, asked.season)
        self._place = np.argsort(self._results.order)
        answers, count = asked.shares.shape
        self._inputs, self._weight = np.zeros((answers, 3, count)), np.zeros((answers, count))
        # Indexing would put the answers side by side in memory, which makes sums over them slow.
        shares = asked.shares.take(self._results.order, 1)
        self._happened = shares > 0
        self._matches = np.zeros(count)  # what each record counts for, once it has been made
        self._regression: _Regression | None = None
        self._month = self._fitted_on = self._added_up = 0
        # The account against the rest of the bank, as a logarithm, after each number of results.
        # Beyond `_added_up`, each result's own gain.
        self._account = np.zeros(count + 1)
        self._account[0] = math.log(_FIRST_TRUST / (1 - _FIRST_TRUST))
        order = self._results.order
        # A real edge beats the prices on offer too, but not the closing line.
        judges = [lambda: asked.market.take(order, 1), lambda: asked.sharp().take(order, 1)]
        self._record = TrackRecord(self._results.season, shares, judges, exclusive)
        self._too_good, self._written_off = False, 0.0  # of the account

    def offer(
        self, these: Ints, scores: Floats, own: Floats, prices: Floats
    ) -> tuple[Floats, Bools]:
        """The probabilities to stake on, and the questions for which the past was too good.

        The probabilities are NaN for those, without a quote, and without enough past scores.
        `these` are the questions of the next few slates. The tables have a row for each answer.
        `own` has the model's probabilities if it gives any, and `prices` is NaN for an answer that
        the strategy would not back.
        """
        asked, place = self._asked, self._place[these]
        market = np.where(np.isfinite(scores), asked.market.take(these, 1), np.nan)
        shares, match_starts = asked.shares.take(these, 1), firsts(asked.match[these])
        inputs = np.stack([np.ones_like(market), scores, log_odds(market)], axis=1)
        judged = ~np.isnan(market + shares)
        lines = np.diff(match_starts, append=len(these))
        counted = judged.any(axis=0) / np.repeat(lines, lines)
        self._inputs[..., place] = np.where(judged[:, None], inputs, 0)
        self._weight[:, place] = np.where(judged, np.abs(shares) * counted, 0)
        self._matches[place] = counted

        known = self._results.count(asked.offered[these])
        months = self._new_months(these)
        chances = self._regressed(months, inputs, known)
        if self._exclusive:
            with np.errstate(invalid="ignore", divide="ignore"):
                chances *= np.nansum(market, axis=0) / np.nansum(chances, axis=0)
        gains = np.nansum(kelly(chances, prices) * payout(shares, prices), axis=0)
        growth = np.maximum(1 + np.add.reduceat(gains, match_starts), _CERTAINTY)
        self._account[place[match_starts] + 1] = np.log(growth)
        span = slice(self._added_up, known[-1] + 1)
        self._account[span], self._added_up = self._account[span].cumsum(), known[-1]

        # A match's other lines would repeat its evidence.
        self._record.write(place[match_starts], own[:, match_starts], chances[:, match_starts])
        too_good, account = self._audited(months, known)
        chances[:, too_good] = np.nan
        return _trusted(chances, market, prices, _chance(account)), too_good

    def _new_months(self, these: Ints) -> dict[int, Ints]:
        """Where each new month's first slate begins, and the first season of its window."""
        starts = firsts(self._asked.offered[these])
        lasts = these[np.append(starts[1:], len(these)) - 1]
        months = np.maximum.accumulate(np.append(self._month, self._asked.month[lasts]))
        turns = np.flatnonzero(np.diff(months))
        self._month, season = months[-1], self._asked.season[lasts[turns]]
        since = np.zeros_like(season) if self._window is None else season - self._window
        return dict(zip(starts[turns].tolist(), since, strict=True))

    def _audited(self, months: dict[int, Ints], known: Ints) -> tuple[Bools, Floats]:
        """Whether the record was too good as each question's month began, and the account."""
        too_good, account = np.empty(len(known), bool), self._account[known]
        verdicts = iter(self._record.too_good(known[[*months]], np.array([*months.values()])))
        for start, stop in pairwise(sorted({0, *months, len(known)})):
            if start in months:
                if self._too_good:
                    self._written_off = account[start] - self._account[0]
                self._too_good = next(verdicts)
            too_good[start:stop] = self._too_good
            account[start:stop] -= self._written_off
        return too_good, account

    def _regressed(self, months: dict[int, Ints], inputs: Floats, known: Ints) -> Floats:
        """Each slate's probabilities, by a regression that is refitted as each month begins."""
        chances = np.full(inputs[:, 0].shape, np.nan)
        for start, stop in pairwise(sorted({0, *months, len(known)})):
            if start in months:
                self._refit(int(known[start]), months[start])
            if self._regression:
                chances[:, start:stop] = self._regression.probability(inputs[..., start:stop])
        return chances

    def _refit(self, known: int, since: Ints) -> None:
        span = slice(self._results.first(since), known)
        recent = self._results.season[span] >= since
        held, news = self._matches[span][recent].sum(), self._matches[self._fitted_on : known].sum()
        if held >= LEAST_TO_CALIBRATE and news >= _LEAST_NEWS * held:
            inputs, weight = self._inputs[..., span], self._weight[:, span] * recent
            start = self._regression.weights if self._regression else np.zeros(inputs.shape[:2])
            happened = self._happened[:, span].astype(float)
            self._regression = _Regression.fit(inputs, happened, weight, self._ridge, start)
            self._fitted_on = known


def _trusted(chances: Floats, market: Floats, prices: Floats, share: Floats) -> Floats:
    """Draw each question's chances towards the market's, until no edge exceeds its share."""
    even = np.maximum(market, 1 / prices)
    allowed = even + share * (chances - even)
    kept = np.ones_like(chances)
    np.divide(allowed - market, chances - market, out=kept, where=chances > even)
    return np.asarray(market + kept.min(axis=0) * (chances - market))
