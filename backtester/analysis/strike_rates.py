"""How often picks without a price came in, and the price at which they would break even."""

from __future__ import annotations

from dataclasses import dataclass
from math import isnan, sqrt

import numpy as np

from backtester.analysis.records import SELECTION_NAMES
from backtester.engine.orders import Orders
from backtester.market.arrays import group_numbers, groups
from backtester.market.matches import Matches
from backtester.market.selections import DUTCH, SIDES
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


def pick_table(matches: Matches, bets: Orders) -> Table:
    """A row for each of the singles and dutches that has a result."""
    bets = bets.take(~bets.void)
    legs = bets.legs.take(bets.starts)
    columns = {
        "date": matches.kickoff[legs.row],
        "match": legs.row,
        "selection": np.where(legs.dutched, SELECTION_NAMES.index(DUTCH), legs.selection),
        "line": legs.line,
        "side": legs.lay.astype(np.int8),
        "share": bets.over_legs(np.maximum, bets.legs.share),
    }
    return Table(columns, {"selection": SELECTION_NAMES, "side": SIDES})


def _wilson(rate: float, count: float) -> tuple[float, float]:
    centre, scale = rate + _Z**2 / (2 * count), 1 + _Z**2 / count
    reach = _Z * sqrt(rate * (1 - rate) / count + (_Z / (2 * count)) ** 2)
    return (centre - reach) / scale if rate else 0.0, (centre + reach) / scale if rate < 1 else 1.0


def strike_rate(picks: Table) -> StrikeRate:
    """Of all the picks together. Backs and lays have no one price, so a mix has no figures."""
    if not len(picks):
        return StrikeRate()
    share, lay = picks["share"], picks["side"] == 1
    matches, decided = len(np.unique(picks["match"])), float(np.abs(share).sum())
    if not decided or lay.any() != lay.all():
        return StrikeRate(matches)
    rate = float(share[share > 0].sum()) / decided
    low, high = _wilson(rate, min(decided, matches))  # picks on one match are not independent
    happens = (1 - rate, 1 - low, 1 - high) if lay.all() else (rate, high, low)
    return StrikeRate(matches, rate, low, high, *(1 / p if p else None for p in happens))


def by_selection(picks: Table) -> dict[str, StrikeRate]:
    """The same for each bet that was picked, like "back over 3.5"."""
    found = {}
    if len(picks):
        for these in groups(group_numbers(picks["side"], picks["selection"], picks["line"])):
            own = picks.take(these)
            name = " ".join(own.names[column][own[column][0]] for column in ("side", "selection"))
            found[name if isnan(line := own["line"][0]) else f"{name} {line:g}"] = strike_rate(own)
    return found


def odds_span(low: float | None, high: float | None) -> str:
    if low is None:
        return ""
    return f"{low:.2f} or more" if high is None else f"{low:.2f} to {high:.2f}"


def in_words(picks: Table) -> str:
    found = strike_rate(picks)
    matches = f"{found.strike_matches:,} match{'es' if found.strike_matches > 1 else ''}"
    said = f"The data has no price for its picks, on {matches}, so there is no profit to judge."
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
    needs = "a lay needs less" if picks["side"][0] else "a back needs more"
    return (
        f"{said} It breaks even at a price of {found.break_even_odds:.2f} (95%: {interval}) before "
        f"commission, and {needs}. That is no sign of an edge: bookmakers' prices follow the same "
        "facts."
    )
