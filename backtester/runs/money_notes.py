"""What a reader must know about a run's money, beyond its figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from backtester.analysis import metrics
from backtester.engine.bankroll import NO_STAKE
from backtester.engine.execution import STATED

if TYPE_CHECKING:
    from backtester.runs.result import RunResult


def remarks(result: RunResult) -> list[str]:
    table, said = result.bet_table, []
    if result.bust:
        said.append(f"The bank went bust on {result.bust}.")
    if result.lacks_probability:
        said.append(f"It gives no probability, which {result.stake} needs to size a bet.")
    if (passed := result.counts.get(NO_STAKE, 0)) > result.bets and "kelly" in result.stake:
        said.append(
            f"Few bets: by its probabilities, {passed:,} of {passed + result.bets:,} picks had no "
            "edge over their price, and Kelly stakes nothing without one."
        )
    claimed, got = metrics.claimed_edge(table)
    if claimed is not None:
        stated = int((~np.isnan(table["probability"])).sum())
        which = f" on the {stated:,} bets that had one" * (stated < result.bets)
        said.append(
            f"Its probabilities claimed an edge of {claimed:+.1%}{which}, and got {got:+.1%}."
        )
    if cut := result.break_even_cut:
        said.append(f"The profit vanishes at prices {cut:.1%} lower.")
    takers = {table.names["bookmaker"][code] for code in np.unique(table["bookmaker"])}
    if cut and any("max" in taker for taker in takers):
        said.append(
            "It rests on max prices, which need an account with every bookmaker, may be stale or "
            "mistaken, and get winners limited."
        )
    if STATED in takers:
        said.append("Some prices are the strategy's own word, not the market's.")
    return said
