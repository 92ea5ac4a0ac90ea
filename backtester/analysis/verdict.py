"""Is a profit luck? The evidence from a ledger, and what it comes to in plain words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from backtester.analysis import luck, metrics
from backtester.analysis.break_even import BreakEven
from backtester.analysis.ledger import Ledger
from backtester.analysis.resampling import ratio_interval

LEVEL = 0.05
FEW_BETS = 100
_RUINOUS = 0.5  # of the bank
# A lucky start must not promise a quick answer, so the edge to be shown stays within these.
_LEAST_EDGE, _MODEST_EDGE, _GREATEST_EDGE = 0.005, 0.02, 0.05
_Z = 1.645 + 0.842  # to find a true edge four times in five, one-sided at 5%


@dataclass(frozen=True)
class Evidence:
    bets: int = 0
    roi: float | None = None
    roi_low: float | None = None
    roi_high: float | None = None
    p_value: float | None = None
    clv: float | None = None
    clv_low: float | None = None
    clv_high: float | None = None
    clv_coverage: float | None = None
    edge_to_settle: float = _MODEST_EDGE  # the edge that `bets_to_settle` would show
    bets_to_settle: int | None = None
    p_loss: float | None = None  # for a loss, the chance of doing this badly at break-even
    riskless: bool = False
    clv_placebo: float | None = None  # what the market's own probabilities gave the same bets
    clv_beyond_placebo: bool = False  # whether the CLV is above that by more than luck


def weigh(ledger: Ledger, compounds: bool, seed: int = 0) -> Evidence:
    stake, profit = ledger["stake"], ledger["profit"]
    if not stake.any():
        return Evidence(len(ledger))
    slate, roi = ledger["offered"].view(np.int64), float(profit.sum() / stake.sum())
    bank = ledger["cash"] if compounds else 1.0
    # A free bet cannot lose, so its winnings are no sign of skill.
    size, made = stake / bank, float((profit / bank)[stake > 0].sum())
    fair = BreakEven(ledger, size, seed)
    p_value = fair.tail(made)
    p_loss = fair.tail(made, lower=True) if roi < 0 else None
    riskless = roi > 0 and fair.cannot_lose

    values = metrics.closing_line_values(ledger)
    closed = ~np.isnan(values)
    clv = metrics.mean(values)
    clv_low, clv_high = ratio_interval(slate[closed], values[closed], closed[closed], seed)

    placebo = np.where(closed, metrics.placebo_values(ledger), np.nan)
    beyond = True
    if clv_low and clv_low > 0 and (both := ~np.isnan(placebo)).any():
        least = ratio_interval(slate[both], (values - placebo)[both], both[both], seed)[0]
        beyond = least is not None and least > 0

    edge = clv if clv and clv_low and clv_low > 0 else roi if roi > 0 else _MODEST_EDGE
    edge = min(max(edge, _LEAST_EDGE), _GREATEST_EDGE)
    # The variance of ROI over one bet, at break-even: a short run's own would mislead.
    variance = fair.variance / len(ledger) / float(size.mean()) ** 2
    needed = max(ceil(variance * (_Z / edge) ** 2), 1)
    roi_low, roi_high = ratio_interval(slate, profit, stake, seed)
    return Evidence(
        len(ledger),
        roi,
        roi_low,
        roi_high,
        p_value,
        clv,
        clv_low,
        clv_high,
        float(closed.mean()),
        edge,
        None if riskless else round(needed, 2 - len(str(needed))),
        p_loss,
        riskless,
        metrics.mean(placebo),
        beyond and bool(clv_low and clv_low > 0),
    )


def chance(p: float) -> str:
    if p < 0.0001 or p > 0.99:
        return "under 0.01%" if p < 0.0001 else "over 99%"
    return f"{p:.2%}" if p < 0.01 else f"{p:.1%}" if p < 0.1 else f"{p:.0%}"


def span(low: float | None, high: float | None) -> str:
    return "" if low is None else f" (95%: {low:+.1%} to {high:+.1%})"


class Headline(NamedTuple):
    brief: str  # for a row of a table
    sentence: str


def headline(evidence: Evidence, tries: int = 1, lost: float = 0.0) -> Headline:
    """`lost` is the share of the bank that is gone."""
    if evidence.roi is None or evidence.p_value is None:
        said = "Free bets alone show nothing." if evidence.bets else "No bets to judge."
        return Headline("too few bets" if evidence.bets else "no bets", said)
    if evidence.riskless:
        said = "Not luck: it is an arbitrage, which cannot lose if every price can really be had."
        return Headline("arbitrage", said)
    few = evidence.bets < FEW_BETS
    if evidence.roi > 0 and luck.after_trying(evidence.p_value, tries) < LEVEL:
        said = "Unlikely to be luck, but on few bets." if few else "Unlikely to be luck."
        return Headline("edge? few bets" if few else "beyond luck", said)
    ruin = f"It lost {lost:.0%} of its bank." if lost >= _RUINOUS else ""
    if not few and evidence.p_loss is not None and evidence.p_loss < LEVEL:
        said = f"It loses, by more than bad luck explains. {ruin}".strip()
        return Headline("ruinous" if ruin else "loses", said)
    if ruin:
        return Headline(
            "ruinous", f"{ruin} Its stakes are too large for that bank, whatever its edge."
        )
    if few:
        return Headline("too few bets", "Too few bets to tell.")
    if evidence.roi > 0:
        return Headline("could be luck", "This profit could well be luck.")
    return Headline("no edge seen", "No sign of an edge in profit.")


def warning(suspect: Sequence[str]) -> str:
    return " ".join(["Do not trust this run.", *suspect])


def _closing_line(evidence: Evidence) -> str:
    low, high = evidence.clv_low, evidence.clv_high
    if evidence.clv is None:
        return "There is no closing line to judge it by."
    says = "is not clear"
    if low is not None and high is not None:
        says = (
            "credits its prices, not its picks"
            if low > 0
            else "is against it"
            if high < 0
            else says
        )
        says = "suggests an edge" if evidence.clv_beyond_placebo else says
    value = f"{evidence.clv:+.1%}{span(low, high)} on {evidence.clv_coverage:.0%} of bets"
    placebo = evidence.clv_placebo
    if evidence.clv > 0 and placebo is not None:
        value += f", where the market's own probabilities would have got {placebo:+.1%}"
    return f"The closing line {says}: CLV {value}."


def verdict(
    evidence: Evidence,
    compared: int = 1,
    tried: int = 1,
    suspect: Sequence[str] = (),
    lost: float = 0.0,
) -> str:
    """`compared` counts the runs shown together, and `tried` all tries that bear on this one."""
    if suspect:  # the chance of luck means nothing if the run itself is wrong
        roi = [] if evidence.roi is None else [f"ROI {evidence.roi:+.1%}.", _closing_line(evidence)]
        return " ".join([warning(suspect), *roi])
    sentences = [headline(evidence, max(compared, tried), lost).sentence]
    if evidence.roi is None or evidence.p_value is None:
        return sentences[0]
    if evidence.riskless:
        return f"{sentences[0]} ROI {evidence.roi:+.1%}. {_closing_line(evidence)}"
    p = evidence.p_value
    allowing = []
    if compared > 1 and evidence.roi > 0:
        best = luck.after_trying(p, compared)
        allowing.append(f"{chance(best)} for the best of these {compared}")
    if tried > compared and evidence.roi > 0:
        allowing.append(f"{chance(luck.after_trying(p, tried))} after {tried:,} tries")
    sentences += [
        f"ROI {evidence.roi:+.1%}{span(evidence.roi_low, evidence.roi_high)}.",
        f"The chance of doing this well with no edge is {'; '.join([chance(p), *allowing])}.",
        _closing_line(evidence),
    ]
    if evidence.bets < FEW_BETS:
        bets = f"{evidence.bets} bets show" if evidence.bets > 1 else "One bet shows"
        sentences.append(f"{bets} very little, and any interval here is too narrow.")
    sentences.append(
        f"It takes about {evidence.bets_to_settle:,} such bets to show an edge of "
        f"{evidence.edge_to_settle:.1%}."
    )
    return " ".join(sentences)
