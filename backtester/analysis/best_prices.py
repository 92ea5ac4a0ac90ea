"""What bets at the best of several bookmakers' prices owe to those prices."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from backtester.engine.execution import exit_odds
from backtester.engine.orders import STATED, Legs, Orders
from backtester.market.arrays import Array, Bools, Floats, gather, groups
from backtester.market.offers import Offers
from backtester.market.prices import terms_of
from backtester.market.selections import MARKETS
from backtester.market.settlement import after_commission
from backtester.market.sources import AVERAGE
from backtester.market.table import Table

# Columns of the ledger, which only a run at the best of several prices has.
AVERAGE_PROFIT, UNDERROUND = "profit_at_average", "underround"
_ROUNDING = 1e-9


class AtAverage(NamedTuple):
    """The bets that had an average price, at the stakes that they were given."""

    bets: int
    roi: float  # at average prices
    own_roi: float  # at the prices that they were struck at


def at_average(ledger: Table) -> AtAverage | None:
    """None if no bet had an average price, or the ledger does not record them."""
    if AVERAGE_PROFIT not in ledger:
        return None
    priced = ~np.isnan(ledger[AVERAGE_PROFIT])
    if not (staked := ledger["stake"][priced].sum()):
        return None
    rois = (float(ledger[name][priced].sum() / staked) for name in (AVERAGE_PROFIT, "profit"))
    return AtAverage(int(priced.sum()), *rois)


def roi_at_average(ledger: Table) -> float | None:
    """What the same bets, at the same stakes, return at average prices."""
    found = at_average(ledger)
    return found.roi if found else None


def underround_bets(ledger: Table) -> int | None:
    """How many bets were on books that sum to under 1; None if the ledger does not record it."""
    return int(ledger[UNDERROUND].sum()) if UNDERROUND in ledger else None


def best_price_columns(offers: Offers, bets: Orders, stake: Floats) -> dict[str, Floats | Bools]:
    """The two columns, with a value for each bet. A stated price is not the market's best."""
    own = np.flatnonzero(bets.legs.takers[:, 0] != STATED)
    legs = bets.legs if len(own) == len(bets.legs) else bets.legs.take(own)
    odds, exits = np.full((2, len(bets.legs)), np.nan)
    under = np.zeros(len(odds), bool)
    rate = np.full(len(odds), offers.source.rate("avg"))
    odds[own], exits[own], rate[own] = _average_terms(offers, legs)
    under[own] = _underround(offers, legs)
    # The average stands for one bookmaker, at whose prices a dutch is split anew.
    takers = np.zeros_like(bets.legs.takers)
    legs = replace(bets.legs, odds=odds, exit_odds=exits, commission=rate, takers=takers)
    moved = replace(bets, legs=legs)
    priced = bets.over_legs(np.logical_and, ~np.isnan(odds))
    profit = np.where(priced, stake * moved.per_unit(), 0)
    if rate.any():
        profit = after_commission(profit, moved.commission, moved.pools())
    return {
        AVERAGE_PROFIT: np.where(priced, profit, np.nan),
        UNDERROUND: bets.over_legs(np.logical_or, under),
    }


def _average_terms(offers: Offers, legs: Legs) -> tuple[Floats, Floats, Floats]:
    """Each leg's price, exit price and commission. The price is NaN if the average lacks one."""
    on: tuple[Array, ...] = legs.row, legs.selection, legs.line, legs.lay
    terms = terms_of(offers.on_offer(AVERAGE), *on)
    odds, exits = terms.after(offers.slippage, legs.lay), np.full(len(legs), np.nan)
    if (traded := ~np.isnan(legs.exit_odds)).any():
        row, selection, line, lay = (column[traded] for column in on)
        exits[traded] = exit_odds(offers, row, selection, line, lay, AVERAGE)
    priced = (terms.odds > 1) & (odds > 1) & (traded != np.isnan(exits))
    # An exchange stands in for the average where no bookmaker quotes.
    at_exchange = terms.commission if offers.source.commission is None else offers.source.commission
    rate = np.where(terms.commission > 0, at_exchange, offers.source.rate("avg"))
    return np.where(priced, odds, np.nan), exits, rate


def _underround(offers: Offers, legs: Legs) -> Bools:
    """Whether backing every outcome at the run's prices, in each leg's market, could not lose."""
    under, markets = np.zeros(len(legs), bool), list(MARKETS.values())
    for these in groups(legs.market):
        book = offers.book(market := markets[legs.market[these[0]]])
        # A leg that is built from the 1X2 prices may have a line, which their book has not.
        lines = legs.line[these] if market.lines else np.full(len(these), np.nan)
        under[these] = gather(book.total, book.find(legs.row[these], lines)) < 1 - _ROUNDING
    return under
