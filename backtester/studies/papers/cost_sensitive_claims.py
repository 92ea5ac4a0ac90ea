"""What Talattinis et al. conclude from their tables, and what we ask besides."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy.stats import ks_2samp

from backtester.analysis.metrics import borda
from backtester.market.arrays import Times
from backtester.studies.papers.cost_sensitive import (
    BINARY,
    FIXED,
    FOREST,
    METACOST,
    REWEIGHTED,
    TERNARY,
    CostSensitiveReproduction,
    ExperimentResult,
    Record,
)
from backtester.studies.papers.judging import Claim, Measured, judge, totals

PERIODS = ("chosen", "later")
_COMPARISONS = (
    ("Kelly stakes beat fixed stakes", TERNARY, FIXED),
    ("Binary beats ternary", BINARY, TERNARY),
    ("Costs beat no costs", REWEIGHTED, BINARY),
    ("MetaCost beats reweighting", METACOST, REWEIGHTED),
)


def ks_p_value(first: ExperimentResult, second: ExperimentResult, period: str) -> float | None:
    """The two-sample Kolmogorov-Smirnov test on the winners' Sharpe ratios."""
    samples = first.values(period), second.values(period)
    if min(map(len, samples)) < 2:
        return None
    return float(ks_2samp(*samples, method="asymp").pvalue)


def pairs(
    study: CostSensitiveReproduction,
) -> Iterator[tuple[int, ExperimentResult, ExperimentResult]]:
    """Each table's rows, two at a time; in Table 6, Naive Bayes against each other learner."""
    for number, table in study.tables.items():
        for first, second in combinations(table, 2):
            both = first.experiment, second.experiment
            one_reading = len({each.costs for each in both if each.method != "none"}) < 2
            if one_reading and any(each.learner == "nb" for each in both):
                yield number, first, second


def vote(study: CostSensitiveReproduction, period: str) -> list[float]:
    """Each experiment's Borda points over its winners' mean ROI, √K·Sharpe and profit."""
    metrics = ("roi", "rating", "profit")
    return borda(
        [[each.mean(period, name) for name in metrics] for each in study.outcomes.values()]
    )


def mean_sharpe(records: Sequence[Record], dates: Times) -> Measured:
    placed = np.reshape([record.stakes > 0 for record in records], (-1, len(dates)))
    profits = np.reshape([record.profits for record in records], placed.shape)
    bets, total, squares = (totals(dates, each) for each in (placed, profits, profits**2))
    with np.errstate(all="ignore"):
        spread = squares - total**2 / bets
        sharpes = total / bets / np.sqrt(spread / (bets - 1))
    return Measured.over_runs(np.where((bets > 1) & (spread > 1e-12 * squares), sharpes, np.nan))


def mean_roi(records: Sequence[Record], dates: Times) -> Measured:
    stakes = np.reshape([record.stakes for record in records], (-1, len(dates)))
    profits = np.reshape([record.profits for record in records], stakes.shape)
    with np.errstate(all="ignore"):
        return Measured.over_runs(totals(dates, profits) / totals(dates, stakes))


def _beats(
    study: CostSensitiveReproduction,
    text: str,
    better: list[ExperimentResult],
    worse: list[ExperimentResult],
) -> Claim:
    def sharpe(side: list[ExperimentResult], period: str) -> Measured:
        dates = study.dates[period]
        return Measured.average([mean_sharpe(each.records(period), dates) for each in side])

    findings = {p: judge(sharpe(better, p), sharpe(worse, p)) for p in study.dates}
    claimed = better[0].experiment
    return Claim(text, findings, "" if claimed.method == "none" else claimed.costs, "sharpe")


def claims(study: CostSensitiveReproduction) -> list[Claim]:
    """The paper's own conclusions, each under every reading of the costs that was run."""
    ran, found = study.outcomes, []
    for text, first, second in _COMPARISONS:
        readings = dict.fromkeys((first.costing(c), second.costing(c)) for c in study.costs)
        for better, worse in readings:
            if better in ran and worse in ran:
                found.append(_beats(study, text, [ran[better]], [ran[worse]]))
    if 6 in study.tables:
        best = [ran[each.costing(study.costs[0])] for each in (METACOST, FOREST)]
        others = [each for each in study.tables[6] if each not in best]
        found.append(_beats(study, "NB and RF beat the other learners", best, others))
    return found


def questions(study: CostSensitiveReproduction) -> list[Claim]:
    """What a bettor would ask of the paper's best model, and the paper does not claim."""
    money, formulas = [], []
    for costs in study.costs:
        if outcome := study.outcomes.get(METACOST.costing(costs)):
            profit, gain = {}, {}
            for period, dates in study.dates.items():
                winners, plain = outcome.records(period), [getattr(outcome.plain, period)]
                profit[period] = judge(mean_roi(winners, dates))
                gain[period] = judge(mean_sharpe(winners, dates), mean_sharpe(plain, dates))
            money.append(Claim("MetaCost over NB makes money", profit, costs, "roi"))
            formulas.append(Claim("Its evolved formula beats none", gain, costs, "sharpe"))
    return money + formulas
