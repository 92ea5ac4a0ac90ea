"""What a reader must know about a run's money, beyond its figures."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from backtester.analysis import metrics
from backtester.analysis.best_prices import at_average, underround_bets
from backtester.analysis.ledger import Ledger
from backtester.analysis.records import OWN_WORD
from backtester.analysis.verdict import FEW_BETS
from backtester.engine.bankroll import USUAL_BANK
from backtester.engine.orders import TRADE
from backtester.engine.reasons import UNSIZED, Reason
from backtester.market.selections import DUTCH, MULTIPLE
from backtester.market.sources import PINNACLE, PINNACLE_STALE_FROM, Source
from backtester.market.table import Table

_RESTS_ON = "It rests on"
_OTHER_PLANS = {
    TRADE: "A trade's profit does not follow from a probability: use fixed, percent or to-win.",
    MULTIPLE: "kelly sizes one by the product of its legs' probabilities.",
    DUTCH: "kelly sizes one by the sum of its outcomes' probabilities.",
}


def lacks_probability(bets: Table, counts: Mapping[str, int]) -> bool:
    lacking = Reason.NO_PROBABILITY in counts or Reason.NO_RECORD in counts
    return lacking and not len(bets) and Reason.SIZED_AT_ZERO not in counts


def why_unsized(strategy: str, plan: str, lacks_record: bool) -> str:
    if lacks_record:
        return (
            f"{strategy} has no record of earlier forecasts to calibrate on, and {plan} stakes "
            "only on calibrated probabilities."
        )
    return f"{strategy} gives no probability, which {plan} needs to size a bet."


def on_default_bank(bets: Table, start: float) -> Iterator[str]:
    if start > USUAL_BANK and len(bets):
        yield (
            f"The starting bank was raised from {USUAL_BANK:,.0f} to {start:,.0f} to pay for every "
            f"bet. The largest stake was {bets['stake'].max():,.2f}. Give --bank to use your own."
        )


def on_following_results(bets: Table, level: Table) -> Iterator[str]:
    if len(bets):
        yield (
            "Its stakes follow earlier results, which can hide a loss until the bank is gone. The "
            f"largest was {bets['stake'].max():,.2f}. So √K·Sharpe, the outlook and every test of "
            f"luck go by all {len(level):,} picks at level stakes, which return "
            f"{level['profit'].sum() / level['stake'].sum():+.1%}."
        )


def on_stakes(bets: Table, counts: Mapping[str, int], plan: str) -> Iterator[str]:
    if lacks_probability(bets, counts):
        yield why_unsized("It", plan, Reason.NO_RECORD in counts)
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
            f"The probabilities that it staked on promised an ROI of {claimed:+.1%}{which}, "
            f"and got {got:+.1%}."
        )


def _claims_an_edge(bets: Table) -> bool:
    return bool(bets["profit"].sum() > 0 or np.nansum(metrics.closing_line_values(bets)) > 0)


def _on_best_prices(bets: Ledger, source: Source) -> Iterator[str]:
    """The sentences that go with a profit or a positive CLV at the best of several prices."""
    if "max" in source.codes:
        yield (
            f"{_RESTS_ON} max prices, which need an account with every bookmaker, may be stale or "
            "mistaken, and get winners limited."
        )
    else:
        yield f"{_RESTS_ON} the best prices of {', '.join(source.codes)}."
    if (under := underround_bets(bets)) is None:
        yield "It was saved without the average prices: run it again to see its return at those."
        return
    if (average := at_average(bets)) is None:
        yield "The data has no average prices for these bets."
    elif average.bets == len(bets):
        yield f"At average prices the same bets return {average.roi:+.1%}."
    else:
        yield (
            f"Bets with an average price: {average.bets:,}. They return {average.roi:+.1%} at it, "
            f"and {average.own_roi:+.1%} as struck."
        )
    yield f"Bets on books that sum to under 1: {under:,} of {len(bets):,}."


def is_on_best_prices(note: str) -> bool:
    return note.startswith(_RESTS_ON)


def on_prices(
    bets: Ledger, counts: Mapping[str, int], source: Source, timed: bool
) -> Iterator[str]:
    legs = bets.legs
    names = legs.names["bookmaker"]
    takers = {names[code] for code in np.unique(legs["bookmaker"])}
    if source.takes_best and takers != {OWN_WORD} and _claims_an_edge(bets):
        yield " ".join(_on_best_prices(bets, source))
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
    unnamed = counts.get(Reason.NO_ONE_BOOKMAKER) or counts.get(Reason.NO_NAMED_BOOKMAKER)
    if unnamed and "max" in source.codes and not len(bets):
        yield (
            "Under max, multiples and trades are struck at bookmakers that the data names, and "
            "none quotes these. Give a bookmaker's prices too, or use --odds avg."
        )
    at_pinnacle = np.array([PINNACLE in re.split("[+,]", name) for name in names], bool)
    if not timed and (
        stale := int((at_pinnacle[legs["bookmaker"]] & (legs["date"] >= PINNACLE_STALE_FROM)).sum())
    ):
        yield (
            f"Pinnacle's prices are stale from {PINNACLE_STALE_FROM}, and may never have been on "
            f"offer. Bets struck at them since then: {stale:,}."
        )
