"""Scores that are known only in part, as when an exchange's file names just the winning runners.

What is known of a tally is a grid of groups, by the home side's count and the away side's. Counts
that the evidence could not have told apart share a number, and those that fit it are group 0.
"""

import numpy as np

from backtester.market.arrays import Array, Bools, Floats, Ints
from backtester.market.market import Market
from backtester.market.selections import MARKET_TALLIES
from backtester.market.tallies import COUNTS, GOALS

GROUPS_SHAPE = (len(MARKET_TALLIES), len(COUNTS), len(COUNTS))  # of one match's grids
_COMMON = (COUNTS[:, None] <= 3) & (COUNTS <= 3)


def fits_goals(grids: Ints, goals: Floats) -> Bools:
    """Whether each score is one that its match's grids allow."""
    home, away = np.minimum(goals, COUNTS[-1]).astype(int).T
    return np.asarray(grids[np.arange(len(grids)), MARKET_TALLIES.index(GOALS), home, away] == 0)


def grouped(evidence: Array, fits: Bools) -> Ints:
    """One tally's grid, from what each pair of counts would have shown, with a row for each."""
    shown = np.ascontiguousarray(evidence, np.uint8).view(f"S{evidence.shape[1]}")
    groups = np.unique(shown, return_inverse=True)[1].reshape(fits.shape)
    return np.where(fits, 0, groups % 255 + 1)


def combined(grids: Ints) -> Ints:
    """One match's grids from those of several files. Where files disagree, the first counts."""
    whole: Ints = grids[0].copy()
    for tally, each in enumerate(grids.swapaxes(0, 1)):
        if (fits := ~each.any(axis=0)).any():
            whole[tally] = grouped(each.reshape(len(each), -1).T, fits)
    return whole


def lowest_score(fits: Bools) -> tuple[int, int]:
    """The score that stands in for those that fit: the fewest goals, then the closest."""
    home, away = np.nonzero(fits)
    lowest = np.lexsort((abs(home - away), home + away))[0]
    return int(home[lowest]), int(away[lowest])


def decided_shares(market: Market, outcome: int, lines: Floats, grids: Ints) -> Floats:
    """The shares of some bets, each with its match's grids; NaN where those do not decide it.

    Nor does a bet stand if a common score would have left it open. Knowing only who won, a
    handicap of −1.5 would otherwise be lost whenever it lost, and void whenever it won.
    """
    groups = grids[:, MARKET_TALLIES.index(market.tally)]
    shares = market.share(outcome, COUNTS[:, None], COUNTS, lines[:, None, None])
    shares = np.broadcast_to(shares, groups.shape)
    least = shares.min(axis=(1, 2), where=groups == 0, initial=np.inf)
    most = shares.max(axis=(1, 2), where=groups == 0, initial=-np.inf)
    group, share = groups[:, _COMMON], shares[:, _COMMON]
    confused = (group[:, None] == group[..., None]) & (share[:, None] != share[..., None])
    return np.where((least == most) & ~confused.any(axis=(1, 2)), least, np.nan)
