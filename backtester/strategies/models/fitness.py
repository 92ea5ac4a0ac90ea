"""The fitness of formulas: how well a model that uses them bets on matches it did not learn."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from backtester.analysis.metrics import defined, ratio
from backtester.errors import BacktestError, unknown
from backtester.learning.candidates import Classified, candidates_for
from backtester.learning.evaluation import Evaluator, usable
from backtester.learning.genetic import Individual
from backtester.market.arrays import Array, Floats, Ints
from backtester.market.money import kelly, sharpe
from backtester.market.settlement import payout
from backtester.strategies.models.cost_design import Design, backed_answers

MEASURES = ("sharpe", "accuracy")
STAKES = ("unit-kelly", "fixed")
# A few lucky bets at like prices have a huge Sharpe ratio, so a formula must bet on this share.
LEAST_BET_SHARE = 0.05
_LEAST_MATCHES = 20


@dataclass(frozen=True)
class Goal:
    """What evolution rewards: √K·Sharpe of the bets at these stakes, or accuracy."""

    measure: str = "sharpe"
    stake: str = "unit-kelly"
    validation: float = 0.3  # the latest share of the matches, on which formulas are judged

    def __post_init__(self) -> None:
        if self.measure not in MEASURES:
            raise unknown("fitness", self.measure, MEASURES)
        if self.stake not in STAKES:
            raise unknown("stake for the fitness", self.stake, STAKES)
        if not 0.05 <= self.validation <= 0.95:
            raise BacktestError(f"validation is {self.validation}. Give a share, 0.05 to 0.95.")

    def split(self, sample: Sample) -> tuple[Sample, Sample]:
        """The matches that the model learns from, and those that judge the formulas."""
        matches = len(sample.lead)
        if matches < _LEAST_MATCHES:
            raise BacktestError(f"Evolution needs {_LEAST_MATCHES} matches, and has {matches}.")
        split = round(matches * (1 - self.validation))
        return sample.take(slice(split)), sample.take(slice(split, None))


class Sample(NamedTuple):
    """Played matches in time order."""

    features: Floats
    odds: Floats  # NaN where unpriced
    lead: Floats  # home goals minus away goals

    def take(self, rows: Ints | slice) -> Sample:
        return Sample(self.features[rows], self.odds[rows], self.lead[rows])


@dataclass(frozen=True)
class Figures:
    """A model's record, under the names that `run` uses. What is undefined is None."""

    bets: int
    profit: float
    roi: float | None
    sharpe: float | None
    rating: float | None
    accuracy: float | None


class Judge:
    """Bets classifiers' picks on a sample's matches, staking on their raw probabilities.

    Answers are a list with one entry for each of the design's questions. Their arrays may have a
    first axis of individuals.
    """

    def __init__(self, design: Design, goal: Goal, sample: Sample) -> None:
        self._fixed = goal.stake == "fixed"
        self.truths = [question.labels(sample.lead) for question in design.questions]
        self._offers: list[tuple[int, int, Floats, Floats]] = []
        for index, question in enumerate(design.questions):
            for answer, outcome in backed_answers(question):
                price = sample.odds[:, outcome].copy()
                profit = payout(np.where(self.truths[index] == answer, 1.0, -1.0), price)
                self._offers.append((index, answer, price, np.nan_to_num(profit)))

    def figures(self, answers: list[Classified]) -> Figures:
        stakes, profits = map(np.concatenate, zip(*self._bets(answers), strict=True))
        returns = (stakes * profits)[stakes > 0]
        return Figures(
            bets=len(returns),
            profit=float(returns.sum()),
            roi=ratio(returns.sum(), stakes.sum()),
            sharpe=defined(sharpe(returns)),
            rating=defined(sharpe(returns) * len(returns) ** 0.5),
            accuracy=float(self.accuracy(answers)),
        )

    def by_match(self, answers: list[Classified]) -> tuple[Floats, Floats]:
        """What was staked on each match, and the profit on it."""
        stakes, profits = map(np.array, zip(*self._bets(answers), strict=True))
        return stakes.sum(axis=0), (stakes * profits).sum(axis=0)

    def accuracy(self, answers: list[Classified]) -> Array:
        pairs = zip(answers, self.truths, strict=True)
        return np.asarray(np.mean([(a.picks == truth).mean(axis=-1) for a, truth in pairs], axis=0))

    def rating(self, answers: list[Classified]) -> Array:
        """√K·Sharpe for a whole batch, from sums: one call of `sharpe` costs more than a model."""
        bets, total, squares = np.zeros((3, len(answers[0].picks)))
        for stakes, profit in self._bets(answers):
            returns = stakes * profit
            bets += (stakes > 0).sum(axis=1, dtype=np.int32)
            total += returns.sum(axis=1)
            squares += np.vecdot(returns, returns)
        with np.errstate(all="ignore"):
            spread = squares - total**2 / bets
            rating = total / np.sqrt(spread * bets / (bets - 1))
        enough = bets >= LEAST_BET_SHARE * len(self.truths[0])
        return np.where(enough & (spread > 1e-12 * squares), rating, np.nan)

    def _bets(self, answers: list[Classified]) -> Iterator[tuple[Floats, Floats]]:
        """For each selection, the stakes on it, and what one unit on it made."""
        for index, answer, price, profit in self._offers:
            probabilities, picks = answers[index]
            chance = probabilities[..., answer, :]
            stakes = np.isfinite(price).astype(float) if self._fixed else kelly(chance, price)
            yield stakes * (picks == answer), profit


class BettingFitness:
    """Fits a design with each individual's formulas on the earlier matches, and judges the rest."""

    def __init__(self, design: Design, goal: Goal, sample: Sample) -> None:
        training, validation = goal.split(sample)
        judge = Judge(design, goal, validation)
        self._score = judge.accuracy if goal.measure == "accuracy" else judge.rating
        self._evaluator = Evaluator(sample.features)
        self._candidates = []
        for question in design.questions:
            labels = question.labels(training.lead)
            costs = design.matrices(question, labels, sample.odds)
            self._candidates.append(candidates_for(design.recipe, sample.features, labels, costs))

    def __call__(self, individuals: Sequence[Individual]) -> Floats:
        return np.concatenate(list(map(self._scores, self._evaluator.batches(individuals))))

    def _scores(self, values: Floats) -> Floats:
        scores, kept = np.full(len(values), np.nan), usable(values).all(axis=1)
        values = values if kept.all() else values[kept]
        scores[kept] = self._score([each.predict(values) for each in self._candidates])
        return scores
