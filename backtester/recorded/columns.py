"""Checked bets as the engine's columns."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from backtester.engine.orders import OTHER_MARKET, STATED, Legs, Orders
from backtester.market.arrays import Floats, Ints
from backtester.market.selections import CODES, MARKET_OF, MARKETS
from backtester.recorded.checking import CheckedBet
from backtester.recorded.matching import CALLED_OFF

_MARKETS = {name: place for place, name in enumerate(MARKETS)}


def _markets(checked: Sequence[CheckedBet], selection: Ints) -> Ints:
    """Each leg's market. One that we do not understand is known by the file's words for it."""
    others: dict[str, int] = {}
    numbers = [
        _MARKETS.get(leg.market or "", -1)
        if leg.selection and not each.misread
        else others.setdefault(each.bet.market_words or each.bet.words, OTHER_MARKET + len(others))
        for each in checked
        for leg in each.bet.legs
    ]
    market = np.array(numbers, np.int32)
    return np.where(market < 0, MARKET_OF[selection], market)


def sizes_of(checked: Sequence[CheckedBet]) -> Floats:
    """The stakes, with a free bet at its face value, or at 1 where that is not known."""
    return np.array([each.bet.stake or each.bet.free_stake or 1 for each in checked], float)


def as_bets(checked: Sequence[CheckedBet], row: Ints, profit: Floats, commission: Floats) -> Orders:
    """`row` has the match of each leg. `profit` is each bet's, or NaN where its matches give it.

    A bet's weight is its stake.
    """
    legs = [leg for each in checked for leg in each.bet.legs]
    results = [result or CALLED_OFF for each in checked for result in each.results]
    sizes = np.array([len(each.odds) for each in checked], int)
    owner, weight = np.repeat(np.arange(len(checked)), sizes), sizes_of(checked)
    stated_profit = (profit / weight)[owner]
    stated = ~np.isnan(stated_profit)

    def of_results(name: str) -> Floats:
        return np.where(stated, np.nan, np.array(list(map(attrgetter(name), results)), float))

    selection = np.array([CODES.get(leg.selection or "", 0) for leg in legs], np.int16)
    lay = np.array([leg.side == "lay" for leg in legs], bool)
    odds = np.array([odds for each in checked for odds in each.odds], float)
    probability = np.array([each.bet.probability for each in checked], float)
    share = of_results("share")
    columns = Legs(
        row=row,
        selection=selection,
        line=np.array([leg.line for leg in legs], float),
        lay=lay,
        # The test of luck needs a price. Evens is as good a guess as any for a bet without one.
        odds=np.where(np.isnan(odds), np.fmax(1 + stated_profit, 2), odds),
        close=np.array([bool(leg.close_at) for leg in legs], bool) & ~stated,
        exit_odds=of_results("exit_odds"),
        commission=commission[owner],
        takers=np.full((len(legs), 2), STATED, np.int16),
        market=_markets(checked, selection),
        available=np.full(len(legs), np.nan),
        probability=np.where(sizes == 1, probability, np.nan)[owner],
        market_probability=of_results("market_probability"),
        share=np.where(stated, np.sign(stated_profit), np.where(lay, 0 - share, share)),
        stated_profit=stated_profit,
        free=np.array([each.bet.is_free for each in checked], bool)[owner],
        dutched=np.zeros(len(legs), bool),
    )
    return Orders(columns, sizes.cumsum() - sizes, weight, np.zeros(len(checked), np.int16))
