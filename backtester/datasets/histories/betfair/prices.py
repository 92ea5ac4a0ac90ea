"""Which of Betfair's prices can be bet at."""

from dataclasses import replace

import numpy as np

from backtester.market.arrays import Bools, Floats
from backtester.market.market import HIGHEST, LOWEST, Market
from backtester.market.quotes import Quotes

# In hundredths: each tick, and the price that it holds up to.
_TICKS = {1: 200, 2: 300, 5: 400, 10: 600, 20: 1000, 50: 2000}
_TICKS |= {100: 3000, 200: 5000, 500: 10_000, 1000: 100_000}
_LADDER = np.concatenate(
    [
        np.arange(start + tick, end + 1, tick)
        for start, (tick, end) in zip([100, *_TICKS.values()], _TICKS.items(), strict=False)
    ]
)


def around_last_traded(traded: Floats, asian: Bools) -> tuple[Floats, Floats]:
    """A last traded price is no offer, so it is backed a tick lower and laid a tick higher."""
    cents, ladder = np.round(traded * 100), np.array([np.nan, *_LADDER, np.nan])
    back = np.where(asian, cents - 1, ladder[_LADDER.searchsorted(cents, "left")]) / 100
    lay = np.where(asian, cents + 1, ladder[_LADDER.searchsorted(cents, "right") + 1]) / 100
    real = (traded >= LOWEST) & (traded <= HIGHEST)
    return (
        np.where(real & (back >= LOWEST), back, np.nan),
        np.where(real & (lay <= HIGHEST), lay, np.nan),
    )


def believable(market: Market, quotes: Quotes) -> Quotes:
    """The quotes without placeholders, and blank where the book is crossed or impossible."""
    assert quotes.lay is not None
    offered = True if quotes.last_traded is None else ~quotes.last_traded[:, None]
    back, lay = (
        np.where(offered & ((prices == LOWEST) | (prices == HIGHEST)), np.nan, prices)
        for prices in (quotes.prices, quotes.lay)
    )
    unusable = (quotes.lay < quotes.prices).any(axis=1) | ~market.usable(back, quotes.lines, lay)
    back[unusable] = lay[unusable] = np.nan
    sizes, lay_sizes = (
        None if size is None else np.where(np.isnan(prices), np.nan, size)
        for prices, size in ((back, quotes.sizes), (lay, quotes.lay_sizes))
    )
    return replace(quotes, prices=back, lay=lay, sizes=sizes, lay_sizes=lay_sizes)
