"""What a reader must know about a run's money, beyond its figures."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from backtester.analysis import metrics
from backtester.analysis.table import Table
from backtester.engine.bankroll import NO_PROBABILITY, NO_STAKE, USUAL_BANK
from backtester.engine.execution import STATED
from backtester.market.sources import PINNACLE, PINNACLE_STALE_FROM


def lacks_probability(bets: Table, counts: Mapping[str, int]) -> bool:
    return not len(bets) and set(counts) & {NO_PROBABILITY, NO_STAKE} == {NO_PROBABILITY}


def on_default_bank(bets: Table, start: float) -> Iterator[str]:
    if start > USUAL_BANK and len(bets):
        yield (
            f"The bank grew from the usual {USUAL_BANK:,.0f} to {start:,.0f} to pay for every bet, "
            f"and the drawdown is a share of that. The largest stake was "
            f"{bets['stake'].max():,.2f}. Give --bank to see what your own would have done."
        )


def on_stakes(bets: Table, counts: Mapping[str, int], plan: str) -> Iterator[str]:
    if lacks_probability(bets, counts):
        yield f"It gives no probability, which {plan} needs to size a bet."
    if (passed := counts.get(NO_STAKE, 0)) > len(bets) and "kelly" in plan:
        yield (
            f"Few bets: by its probabilities, {passed:,} of {passed + len(bets):,} picks had no "
            "edge over their price, and Kelly stakes nothing without one."
        )
    claimed, got = metrics.claimed_edge(bets)
    if claimed is not None:
        stated = int((~np.isnan(bets["probability"])).sum())
        which = f" on the {stated:,} bets that had one" * (stated < len(bets))
        yield f"Its probabilities claimed an edge of {claimed:+.1%}{which}, and got {got:+.1%}."


def on_prices(bets: Table) -> Iterator[str]:
    if cut := metrics.break_even_cut(bets):
        yield f"The profit vanishes at prices {cut:.1%} lower."
    names = bets.names["bookmaker"]
    takers = {names[code] for code in np.unique(bets["bookmaker"])}
    if cut and any("max" in taker for taker in takers):
        yield (
            "It rests on max prices, which need an account with every bookmaker, may be stale or "
            "mistaken, and get winners limited."
        )
    if STATED in takers:
        yield "Some prices are the strategy's own word, not the market's."
    at_pinnacle = np.array([PINNACLE in re.split("[+,]", name) for name in names])
    if stale := int((at_pinnacle[bets["bookmaker"]] & (bets["date"] >= PINNACLE_STALE_FROM)).sum()):
        yield (
            f"Pinnacle's prices are stale from {PINNACLE_STALE_FROM}, and may never have been on "
            f"offer. Bets struck at them since then: {stale:,}."
        )
