"""Striking a strategy's bets at the prices on offer, all in one batch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from backtester.engine.bets import Bet
from backtester.engine.decision_columns import BetColumns
from backtester.engine.limits import ROUNDING
from backtester.engine.orders import STATED, Legs, Orders
from backtester.engine.reasons import Reason
from backtester.market.arrays import Array, Bools, Floats, Ints, firsts
from backtester.market.money import net_odds
from backtester.market.offers import Offers
from backtester.market.prices import QuotedTerms, terms_of
from backtester.market.selections import MARKET_OF, SELECTIONS
from backtester.market.settlement import risk_odds, shares_won
from backtester.market.sources import Source

_HAS_LINES = np.array([selection.market.lines is not None for selection in SELECTIONS])


def lacks_line(selection: Ints, line: Floats) -> Bools:
    return np.asarray(_HAS_LINES[selection] & np.isnan(line))


def _to_trade(source: Source) -> Source:
    """A file's own `max` has stale and mistaken prices, on which a trade would gain twice."""
    return replace(source, named_max="max" in source.codes)


def exit_odds(
    offers: Offers,
    row: Ints,
    selection: Ints,
    line: Floats,
    lay: Bools,
    source: Source | None = None,
) -> Floats:
    """The closing prices of the other side, at which to trade out; NaN where there are none."""
    books = partial(offers.book, source=_to_trade(source or offers.source), at="closing")
    closing = terms_of(books, row, selection, line, ~lay)
    odds = closing.after(offers.slippage, ~lay)
    return np.where((closing.odds > 1) & (odds > 1), odds, np.nan)


def _at_one_bookmaker(
    offers: Offers, terms: QuotedTerms, legs: Ints, bet: Ints, on: Sequence[Array]
) -> None:
    """Move some legs of multiples to the bookmaker that pays most for all the legs of their `bet`.

    A mean of several keeps its prices. Where no bookmaker quotes them all, the legs lose theirs.
    """
    source = offers.source
    if len(codes := source.bookmakers(offers.matches)) == 1 and not source.takes_best:
        return
    row, selection, line, lay = (column[legs] for column in on)
    starts = firsts(bet)
    sizes, most = np.diff(starts, append=len(bet)), np.zeros(len(starts))
    for code in codes:
        own = terms_of(offers.on_offer(replace(source, only=code)), row, selection, line, lay)
        odds = np.where(own.odds > 1, risk_odds(own.after(offers.slippage, lay), lay), np.nan)
        rate = np.maximum.reduceat(own.commission, starts)
        pays = net_odds(np.multiply.reduceat(odds, starts), rate)
        better, most = np.repeat(pays > most, sizes), np.fmax(most, pays)
        if not source.is_mean:
            terms.put(legs[better], own, better)
    terms.odds[legs[np.repeat(most == 0, sizes)]] = np.nan


def strike(
    offers: Offers, row: Ints, legs: Sequence[Bet] | BetColumns, starts: Ints
) -> tuple[Orders, Counter[Reason]]:
    """The bets that can be struck, in fixture order, and a count of the rest by reason.

    Each leg is on the match in `row`, and `starts` says where each bet's legs begin. Legs on
    different matches are a multiple. Those on one are a dutch: backs in one market, at one line.
    """
    bets, struck, counted = priced(offers, row, legs, starts)
    counts = Counter({reason: int(np.count_nonzero(which)) for reason, which in counted.items()})
    return bets.take(struck).in_order(offers.clock.slate), +counts


def priced(
    offers: Offers, row: Ints, legs: Sequence[Bet] | BetColumns, starts: Ints
) -> tuple[Orders, Bools, dict[Reason, Bools]]:
    """All the bets, which of them can be struck, and which count under each reason."""
    given = BetColumns.of(legs)
    code, probability, weight, own_odds, own_line, *flags = given.fields
    selection, (lay, close) = code.astype(np.int16), np.array(flags, bool)
    terms = terms_of(offers.book, row, selection, own_line, lay)
    on: Sequence[Array] = row, selection, terms.line, lay
    stated = ~np.isnan(own_odds)
    listed, at_market = stated | np.isfinite(terms.odds), ~stated & (terms.odds > 1)
    dutched = np.zeros(len(row), bool)
    if len(starts) < len(row):
        sizes = np.diff(starts, append=len(row))
        several = np.repeat(sizes > 1, sizes)
        dutched = several & np.repeat(row[starts] == row[starts + sizes - 1], sizes)
        if len(these := np.flatnonzero(at_market & several & ~dutched)):
            _at_one_bookmaker(offers, terms, these, starts.searchsorted(these, "right"), on)
    if "max" in offers.source.codes and len(these := np.flatnonzero(at_market & close)):
        named = terms_of(offers.on_offer(_to_trade(offers.source)), *(each[these] for each in on))
        terms.put(these, named, np.arange(len(these)))
    if stated.any():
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
    if dutched.any():  # a score that is known in part must decide all its legs
        share[dutched & np.repeat(np.isnan(np.add.reduceat(share, starts)), sizes)] = np.nan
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
        dutched=dutched,
    )
    bets = Orders(columns, starts, weight[starts], np.zeros(len(starts), np.int16))
    quoted = bets.over_legs(np.logical_and, listed & ~lacks_line(selection, line))
    taken = quoted & bets.over_legs(np.logical_and, np.isfinite(odds))
    struck = taken & bets.over_legs(np.logical_and, (odds > 1) & (terms.odds > 1))
    if bets.has_dutch:
        struck &= ~bets.is_dutch | (bets.odds > 1 + ROUNDING)
    traded = struck & bets.over_legs(np.logical_or, terms.last_traded & ~stated)
    counted = {
        Reason.NO_QUOTE: ~quoted,
        Reason.NO_ONE_BOOKMAKER: quoted & ~taken & ~close[starts],
        Reason.NO_NAMED_BOOKMAKER: quoted & ~taken & close[starts],
        Reason.NO_GAIN: taken & ~struck,
        Reason.LAST_TRADED: traded,
    }
    return bets, struck, counted
