"""Striking a strategy's bets at the prices on offer, all in one batch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from backtester.engine.bets import Bet
from backtester.engine.decision_columns import BetColumns
from backtester.engine.orders import STATED, Legs, Orders
from backtester.engine.reasons import Reason
from backtester.market.arrays import Bools, Floats, Ints
from backtester.market.offers import Offers
from backtester.market.prices import terms_of
from backtester.market.selections import MARKET_OF, SELECTIONS
from backtester.market.settlement import shares_won

_HAS_LINES = np.array([selection.market.lines is not None for selection in SELECTIONS])


def exit_odds(offers: Offers, row: Ints, selection: Ints, line: Floats, lay: Bools) -> Floats:
    """The closing prices of the other side, at which to trade out; NaN where there are none."""
    closing = terms_of(partial(offers.book, at="closing"), row, selection, line, ~lay)
    odds = closing.after(offers.slippage, ~lay)
    return np.where((closing.odds > 1) & (odds > 1), odds, np.nan)


def strike(
    offers: Offers, row: Ints, legs: Sequence[Bet] | BetColumns, starts: Ints
) -> tuple[Orders, Counter[Reason]]:
    """The bets that can be struck, in fixture order, and a count of the rest by reason.

    Each leg is on the match in `row`, and `starts` says where each bet's legs begin.
    """
    given = BetColumns.of(legs)
    code, probability, weight, own_odds, own_line, *flags = given.fields
    selection, (lay, close) = code.astype(np.int16), np.array(flags, bool)
    terms = terms_of(offers.book, row, selection, own_line, lay)
    if (stated := ~np.isnan(own_odds)).any():
        unquoted = stated & np.isnan(terms.odds)
        terms = replace(terms, odds=np.where(stated, own_odds, terms.odds))
        terms.commission[stated], terms.takers[stated] = offers.source.commission or 0, STATED
        terms.market[unquoted], terms.available[stated] = MARKET_OF[selection[unquoted]], np.nan
        if given.commission is not None:
            own_rate = stated & ~np.isnan(given.commission)
            terms.commission[own_rate] = given.commission[own_rate]
    odds, line = terms.after(offers.slippage, lay), terms.line
    exits = np.full(len(row), np.nan)
    if close.any():
        exits[close] = exit_odds(offers, row[close], selection[close], line[close], lay[close])
    share = shares_won(offers.matches, row, selection, line)
    columns = Legs(
        row=row,
        selection=selection,
        line=line,
        lay=lay,
        odds=odds,
        close=close,
        exit_odds=exits,
        commission=terms.commission,
        takers=terms.takers,
        market=terms.market,
        available=terms.available,
        probability=probability,
        market_probability=offers.chances().of(row, selection, line),
        share=np.where(lay, 0 - share, share),
        stated_profit=np.full(len(row), np.nan),
        free=np.zeros(len(row), bool),
    )
    bets = Orders(columns, starts, weight[starts], np.zeros(len(starts), np.int16))
    quoted = np.isfinite(odds) & ~(_HAS_LINES[selection] & np.isnan(line))
    quoted = bets.over_legs(np.logical_and, quoted)
    struck = quoted & bets.over_legs(np.logical_and, (odds > 1) & (terms.odds > 1))
    traded = struck & bets.over_legs(np.logical_or, terms.last_traded & ~stated)
    counts = {
        Reason.NO_QUOTE: ~quoted,
        Reason.NO_GAIN: quoted & ~struck,
        Reason.LAST_TRADED: traded,
    }
    counted = Counter({reason: int(np.count_nonzero(which)) for reason, which in counts.items()})
    return bets.take(struck).in_order(offers.clock.slate), +counted
