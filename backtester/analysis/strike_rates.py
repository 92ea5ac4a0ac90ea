"""How often picks without a price came in, and the price at which they would break even."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress
from math import isnan, sqrt

import numpy as np

from backtester.analysis.groupings import Grouping
from backtester.analysis.ledger import Ledger
from backtester.analysis.records import LEG_NAMES, SELECTION_NAMES, about_matches
from backtester.engine.orders import Orders
from backtester.market.arrays import Array, Ints, group_numbers, groups
from backtester.market.offers import Offers
from backtester.market.selections import DUTCH, NAMES, SIDES
from backtester.market.table import Table

_Z = 1.96


@dataclass(frozen=True)
class StrikeRate:
    """A push counts for nothing and a half result for half. Intervals are at 95%."""

    strike_matches: int = 0
    strike_rate: float | None = None  # the share of the picks that won, for a lay the layer's
    strike_rate_low: float | None = None
    strike_rate_high: float | None = None
    break_even_odds: float | None = None  # before commission: a back needs more, and a lay less
    break_even_odds_low: float | None = None
    break_even_odds_high: float | None = None


def pick_table(offers: Offers, bets: Orders) -> Table:
    """A row for each of the singles and dutches that has a result."""
    bets = bets.take(~bets.void)
    if not len(bets):
        return Table({})
    legs, (wording, names) = bets.legs.take(bets.starts), _named(bets)
    columns: dict[str, Array] = {
        "wording": wording,
        "market": legs.market,
        "selection": np.where(legs.dutched, SELECTION_NAMES.index(DUTCH), legs.selection),
        "line": legs.line,
        "side": legs.lay.astype(np.int8),
        "share": bets.over_legs(np.maximum, bets.legs.share),
    }
    return about_matches(offers, legs.row, columns, **LEG_NAMES, wording=names)


def _named(bets: Orders) -> tuple[Ints, tuple[str, ...]]:
    """Each bet as an index into names like "back over 3.5" and "dutch score-1-0, score-2-0"."""
    legs = bets.legs
    outcomes = np.zeros((len(NAMES), len(bets)), bool)
    outcomes[legs.selection, bets.owner] = True
    line, lay = legs.line[bets.starts], legs.lay[bets.starts]
    same = group_numbers(lay, *~outcomes[np.unique(legs.selection)], line)
    _, examples, which = np.unique(same, return_index=True, return_inverse=True)
    names = []
    for bet in examples:
        verb = DUTCH if bets.sizes[bet] > 1 else SIDES[int(lay[bet])]
        at = "" if isnan(line[bet]) else f" {line[bet]:g}"
        names.append(f"{verb} {', '.join(name + at for name in compress(NAMES, outcomes[:, bet]))}")
    return which, tuple(names)


def _wilson(rate: float, count: float) -> tuple[float, float]:
    centre, scale = rate + _Z**2 / (2 * count), 1 + _Z**2 / count
    reach = _Z * sqrt(rate * (1 - rate) / count + (_Z / (2 * count)) ** 2)
    return (centre - reach) / scale if rate else 0.0, (centre + reach) / scale if rate < 1 else 1.0


def strike_rate(picks: Table) -> StrikeRate:
    """Of all the picks together. Backs and lays have no one price, so a mix has no figures."""
    if not len(picks):
        return StrikeRate()
    share, lay = picks["share"], picks.readable("side") == "lay"
    matches, decided = len(np.unique(picks["match"])), float(np.abs(share).sum())
    if not decided or lay.any() != lay.all():
        return StrikeRate(matches)
    rate = float(share[share > 0].sum()) / decided
    low, high = _wilson(rate, min(decided, matches))  # picks on one match are not independent
    happens = (1 - rate, 1 - low, 1 - high) if lay.all() else (rate, high, low)
    return StrikeRate(matches, rate, low, high, *(1 / p if p else None for p in happens))


def as_ledger(picks: Table) -> Ledger:
    """The picks, to be grouped as bets are. They have no price."""
    return Ledger({**picks.columns, "odds": np.full(len(picks), np.nan)}, picks.names)


def breakdown(picks: Table, by: Grouping) -> dict[str, StrikeRate]:
    """The same for each group. Ranked groups come with the highest rate first."""
    each = groups(by.key) if by.size else []
    rates = [(by.names[by.key[its[0]]], strike_rate(picks.take(by.bet[its]))) for its in each]
    if by.is_ranked:
        rates.sort(key=lambda each: -(each[1].strike_rate or 0))
    return dict(rates)


def odds_span(low: float | None, high: float | None) -> str:
    if low is None:
        return ""
    return f"{low:.2f} or more" if high is None else f"{low:.2f} to {high:.2f}"


def headline(picks: Table) -> str:
    count = strike_rate(picks).strike_matches
    matches = f"{count:,} match{'es' if count > 1 else ''}"
    return f"The data has no price for its picks, on {matches}, so there is no profit to judge."


def in_words(picks: Table) -> str:
    found, said = strike_rate(picks), headline(picks)
    if found.strike_rate is None:
        if not picks["share"].any():
            return f"{said} Every pick was a push."
        return f"{said} Its backs and lays have no one strike rate."
    said += (
        f" Its strike rate is {found.strike_rate:.1%} (95%: {found.strike_rate_low:.1%} to "
        f"{found.strike_rate_high:.1%})."
    )
    if found.break_even_odds is None:
        return f"{said} The selection never came in, so no price breaks even."
    interval = odds_span(found.break_even_odds_low, found.break_even_odds_high)
    needs = "a lay needs less" if picks.readable("side")[0] == "lay" else "a back needs more"
    return (
        f"{said} It breaks even at a price of {found.break_even_odds:.2f} (95%: {interval}) before "
        f"commission, and {needs}. That is no sign of an edge: bookmakers' prices follow the same "
        "facts."
    )
