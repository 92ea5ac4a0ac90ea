"""Chances of luck that stay valid however often a growing record is looked at.

Each is one over the wealth of a gambler who bets against "no edge". If there is no edge, that
wealth ever reaches 20 with a chance of at most 5% (Ville's inequality).
"""

from math import exp, log

import numpy as np

from backtester.analysis.ledger import Ledger
from backtester.analysis.metrics import prices
from backtester.market.arrays import Ints, group_numbers

_EDGES = np.array([0.025, 0.05, 0.1, 0.2])  # for which the gambler's parts stake at Kelly
_GREATEST_FRACTION = 0.9
_TUNED_FOR_SLATES = 10


def of_profit(ledger: Ledger, lower: bool = False) -> float:
    """The chance of ever doing this well at break-even or, with `lower`, this badly."""
    ledger = ledger.take(ledger["stake"] > 0)  # a free bet cannot lose
    group, stake = _sharing_matches(ledger), ledger["stake"]
    staked = np.bincount(group, stake)
    returned = np.bincount(group, ledger["profit"]) / staked
    # A record may give a profit and no price.
    most_won = np.bincount(group, stake * np.nan_to_num(prices(ledger) - 1, nan=1)) / staked
    with np.errstate(divide="ignore"):
        fractions = np.minimum(_EDGES[:, None] / most_won, _GREATEST_FRACTION)
        growth = np.log(np.maximum(1 + fractions * (-returned if lower else returned), 0))
    wealth = np.logaddexp.reduce(growth.sum(axis=1)) - log(len(_EDGES))
    return exp(-max(wealth, 0))


def of_z_score(z: float, slates: int) -> float:
    """The chance that a mean over a growing number of slates is ever this far above zero.

    The gambler's stakes are a normal mixture (Robbins).
    """
    share = slates / (slates + _TUNED_FOR_SLATES)
    return exp(-max(max(z, 0) ** 2 * share / 2 + log(1 - share) / 2, 0))


def _sharing_matches(ledger: Ledger) -> Ints:
    """Each bet's group. Bets that share a match, even by way of other multiples, are one group."""
    legs = ledger.legs
    match, group = group_numbers(legs["match"]), np.arange(len(ledger))
    while True:
        lowest = np.full(match.max() + 1, len(ledger))
        np.minimum.at(lowest, match, group[legs["bet"]])
        joined = np.minimum.reduceat(lowest[match], ledger.starts)
        if np.array_equal(joined, group):
            return group_numbers(group)
        np.minimum.at(joined, group, joined.copy())  # a whole group follows its member
        group = joined[joined]
