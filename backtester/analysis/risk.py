"""What else could have happened: the same slates, drawn again at random."""

from dataclasses import dataclass

import numpy as np

from backtester.analysis.metrics import drawdowns
from backtester.analysis.resampling import blocks
from backtester.market.table import Table

_HISTORIES, _AT_ONCE = 1000, 100
_MOST_BLOCKS = 5000


@dataclass(frozen=True)
class Risk:
    """The 5th, 50th and 95th percentiles over the resampled histories."""

    final_bank: tuple[float, ...]
    max_drawdown: tuple[float, ...]
    chance_of_halving: float  # of holding half the starting bank or less at some time


def risk(ledger: Table, start: float, compounds: bool, seed: int = 0) -> Risk | None:
    if not len(ledger):
        return None
    profit = np.bincount(blocks(ledger["offered"], _MOST_BLOCKS), ledger["profit"])
    before = start + profit.cumsum() - profit
    growth = np.divide(profit, before, out=np.zeros(len(profit)), where=before > 0) + 1
    random, found = np.random.default_rng(seed), []
    for _ in range(_HISTORIES // _AT_ONCE):
        drawn = random.integers(len(profit), size=(_AT_ONCE, len(profit)))
        bank = start * growth[drawn].cumprod(1) if compounds else start + profit[drawn].cumsum(1)
        bank[np.minimum.accumulate(bank, axis=1) <= 0] = 0  # a bust is final
        found.append([bank[:, -1], drawdowns(bank, start).max(axis=1), bank.min(axis=1)])
    final, fall, lowest = np.concatenate(found, axis=1)
    spread = (tuple(np.percentile(values, (5, 50, 95)).tolist()) for values in (final, fall))
    return Risk(next(spread), next(spread), float((lowest <= start / 2).mean()))
