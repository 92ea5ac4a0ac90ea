"""What a reader must know about a run's money, beyond its figures."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from backtester.analysis import metrics
from backtester.analysis.ledger import Ledger
from backtester.analysis.records import OWN_WORD
from backtester.analysis.verdict import FEW_BETS
from backtester.engine.bankroll import USUAL_BANK
from backtester.engine.orders import TRADE
from backtester.engine.reasons import UNSIZED, Reason
from backtester.market.selections import MULTIPLE
from backtester.market.sources import PINNACLE, PINNACLE_STALE_FROM, Source
from backtester.market.table import Table

_OTHER_PLANS = {
    TRADE: "A trade's profit does not follow from a probability: use fixed, percent or to-win.",
    MULTIPLE: "kelly sizes one by the product of its legs' probabilities.",
}


def lacks_probability(bets: Table, counts: Mapping[str, int]) -> bool:
    return not len(bets) and set(counts) & {Reason.NO_PROBABILITY, Reason.SIZED_AT_ZERO} == {
        Reason.NO_PROBABILITY
    }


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
    elif "strategy" in bets.names and (unsized := counts.get(Reason.NO_PROBABILITY)):
        staked = set(bets.readable("strategy"))
        idle = "; ".join(name for name in bets.names["strategy"] if name not in staked)
        note = f"{plan} needs a probability to size a bet, and left out {unsized:,} without one."
        yield f"{note} Nothing was staked for: {idle}." if idle else note
    for kind, instead in _OTHER_PLANS.items():
        if unsized := counts.get(UNSIZED[kind]):
            yield f"{plan} cannot size a {kind}, and left out {unsized:,} of them. {instead}"


def on_probabilities(bets: Table, counts: Mapping[str, int], plan: str) -> Iterator[str]:
    if (
        (passed := counts.get(Reason.SIZED_AT_ZERO, 0)) > len(bets)
        and len(bets) < FEW_BETS
        and "kelly" in plan
    ):
        yield (
            f"Few bets: by its probabilities, {passed:,} of {passed + len(bets):,} picks had no "
            "edge over their price, and Kelly stakes nothing without one."
        )
    claimed, got = metrics.claimed_edge(bets)
    if claimed is not None:
        stated = int((~np.isnan(bets["probability"])).sum())
        which = f" on the {stated:,} bets that had one" if stated < len(bets) else ""
        yield (
            f"The probabilities that it staked on claimed an edge of {claimed:+.1%}{which}, "
            f"and got {got:+.1%}."
        )


def on_prices(
    bets: Ledger, counts: Mapping[str, int], source: Source, timed: bool
) -> Iterator[str]:
    legs = bets.legs
    names = legs.names["bookmaker"]
    takers = {names[code] for code in np.unique(legs["bookmaker"])}
    if bets["profit"].sum() > 0 and "max" in source.codes and takers != {OWN_WORD}:
        yield (
            "It rests on max prices, which need an account with every bookmaker, may be stale or "
            "mistaken, and get winners limited."
        )
    if counts.get(Reason.NO_QUOTE) and not len(bets):
        yield (
            f'There are no {source} prices for its market and line. "backtest data" lists the '
            "markets and sources that there are."
        )
    if OWN_WORD in takers:
        yield "Some prices are the strategy's own word, not the market's."
    if counts.get(Reason.LAST_TRADED):
        yield (
            "Last traded prices are not offers. Each is backed a tick lower and laid a tick "
            "higher, but there may have been no money there."
        )
    if bets.leg_table and (source.best or "max" in source.codes):
        yield "Its multiples take each leg's best price, which no one bookmaker may have offered."
    at_pinnacle = np.array([PINNACLE in re.split("[+,]", name) for name in names], bool)
    if not timed and (
        stale := int((at_pinnacle[legs["bookmaker"]] & (legs["date"] >= PINNACLE_STALE_FROM)).sum())
    ):
        yield (
            f"Pinnacle's prices are stale from {PINNACLE_STALE_FROM}, and may never have been on "
            f"offer. Bets struck at them since then: {stale:,}."
        )
