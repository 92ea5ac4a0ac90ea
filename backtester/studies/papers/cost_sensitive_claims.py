"""What Talattinis et al. conclude from their tables, and whether it holds in ours."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from scipy.stats import ks_2samp

from backtester.analysis.contrasts import borda
from backtester.analysis.verdict import LEVEL
from backtester.studies.papers.cost_sensitive import (
    BINARY,
    FIXED,
    FOREST,
    METACOST,
    REWEIGHTED,
    TERNARY,
    Outcome,
    Reproduction,
)

PERIODS = ("chosen", "later")
_BEYOND_LUCK = 1.645  # √K·Sharpe is a t-statistic, and this is its one-sided 5% point
_COMPARISONS = (
    ("Kelly stakes beat fixed stakes", TERNARY, FIXED),
    ("Binary beats ternary", BINARY, TERNARY),
    ("Costs beat no costs", REWEIGHTED, BINARY),
    ("MetaCost beats reweighting", METACOST, REWEIGHTED),
)


@dataclass(frozen=True)
class Finding:
    verdict: str  # "held", "unclear" or "did not hold"
    evidence: str


@dataclass(frozen=True)
class Claim:
    text: str
    chosen: Finding | None  # None where there is nothing to judge by
    later: Finding | None


def ks_p_value(first: Outcome, second: Outcome, period: str) -> float | None:
    """The two-sample Kolmogorov-Smirnov test on the winners' Sharpe ratios."""
    samples = first.values(period), second.values(period)
    if min(map(len, samples)) < 2:
        return None
    return float(ks_2samp(*samples, method="asymp").pvalue)


def pairs(study: Reproduction) -> Iterator[tuple[int, Outcome, Outcome]]:
    """Each table's rows, two at a time; in Table 6, Naive Bayes against each other learner."""
    for number, table in study.tables.items():
        for first, second in combinations(table, 2):
            if number != 6 or METACOST in (first.experiment, second.experiment):
                yield number, first, second


def vote(study: Reproduction, period: str) -> list[float]:
    """Each experiment's Borda points over its winners' mean ROI, √K·Sharpe and profit."""
    metrics = ("roi", "rating", "profit")
    return borda(
        [[each.mean(period, name) for name in metrics] for each in study.outcomes.values()]
    )


def claims(study: Reproduction) -> list[Claim]:
    ran, found = study.outcomes, []
    for text, better, worse in _COMPARISONS:
        if better in ran and worse in ran:
            found.append(Claim(text, *(_beats(ran[better], ran[worse], p) for p in PERIODS)))
    if 6 in study.tables:
        text = "NB and RF are the best learners"
        found.append(Claim(text, *(_leading(study.tables[6], period) for period in PERIODS)))
    if METACOST in ran:
        text = "MetaCost over NB makes money"
        found.append(Claim(text, *(_profits(ran[METACOST], period) for period in PERIODS)))
    return found


def _beats(better: Outcome, worse: Outcome, period: str) -> Finding | None:
    if (p_value := ks_p_value(better, worse, period)) is None:
        return None
    ahead, behind = better.values(period), worse.values(period)
    gap = ahead.mean() - behind.mean()
    error = sum(each.var(ddof=1) / len(each) for each in (ahead, behind)) ** 0.5
    clear = p_value < LEVEL and abs(gap) > 2 * error
    verdict = "unclear" if not clear else "held" if gap > 0 else "did not hold"
    return Finding(verdict, f"{ahead.mean():+.3f} against {behind.mean():+.3f}")


def _leading(table: list[Outcome], period: str) -> Finding | None:
    means = {o.experiment: mean for o in table if (mean := o.mean(period)) is not None}
    if len(means) < len(table):
        return None
    leaders = sorted(means, key=means.__getitem__, reverse=True)[:2]
    names = " and ".join(leader.name.split()[-1] for leader in leaders)
    return Finding(
        "held" if set(leaders) == {METACOST, FOREST} else "did not hold", f"{names} lead"
    )


def _profits(outcome: Outcome, period: str) -> Finding | None:
    roi, rating = outcome.mean(period, "roi"), outcome.mean(period, "rating")
    if roi is None or rating is None:
        return None
    verdict = "did not hold" if roi <= 0 else "held" if rating > _BEYOND_LUCK else "unclear"
    return Finding(verdict, f"ROI {roi:+.1%}, √K·Sharpe {rating:+.2f}")
