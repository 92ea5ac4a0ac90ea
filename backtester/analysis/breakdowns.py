"""A ledger's results in groups, such as by season or by market."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from backtester.analysis.ledger import Ledger
from backtester.analysis.metrics import closing_line_values, ratio
from backtester.errors import unknown
from backtester.market.arrays import Ints

BREAKDOWNS = (
    "season",
    "month",
    "league",
    "team",
    "market",
    "selection",
    "side",
    "bookmaker",
    "price",
)
_OF_LEGS = {"team": ("home", "away"), "league": ("league",), "bookmaker": ("bookmaker",)}
_PRICE_EDGES = (1, 1.5, 2, 3, 5, 10)
_PRICE_BANDS = (*(f"{a} to {b}" for a, b in pairwise(_PRICE_EDGES)), f"{_PRICE_EDGES[-1]} and up")


@dataclass(frozen=True)
class Group:
    name: str
    bets: int
    wins: int
    staked: float
    profit: float
    roi: float | None
    clv: float | None


def _members(ledger: Ledger, by: str) -> tuple[tuple[str, ...], Ints, Ints]:
    """The groups' names, and pairs of a bet and a group that it counts in."""
    every = np.arange(len(ledger))
    if by == "price":
        return _PRICE_BANDS, every, np.digitize(ledger["odds"], _PRICE_EDGES[1:])
    if by == "month":
        months, key = np.unique(ledger["date"].astype("datetime64[M]"), return_inverse=True)
        return tuple(map(str, months)), every, key
    if by not in _OF_LEGS:
        return ledger.names[by], every, ledger[by]
    legs, columns = ledger.legs, _OF_LEGS[by]
    names = legs.names[columns[0]]
    bet, key = np.tile(legs["bet"], len(columns)), np.concatenate([legs[c] for c in columns])
    if ledger.leg_table:
        bet, key = np.divmod(np.unique(bet * len(names) + key), len(names))
    return names, bet, key


def breakdown(ledger: Ledger, by: str) -> list[Group]:
    """The groups that have bets. A bet counts once for each team, league and bookmaker of its
    legs. Teams come with the most profit first.
    """
    if by == "strategy" and by not in ledger.names:
        return []
    if by not in (*BREAKDOWNS, "strategy"):
        raise unknown("breakdown by", by, BREAKDOWNS)
    names, bet, key = _members(ledger, by)
    clv, profit = closing_line_values(ledger), ledger["profit"]
    summed = (
        np.ones(len(clv)),
        profit > 0,
        ledger["stake"],
        profit,
        np.nan_to_num(clv),
        ~np.isnan(clv),
    )
    sums = np.array([np.bincount(key, each[bet], len(names)) for each in summed])
    groups = [
        Group(name, int(bets), int(wins), staked, made, ratio(made, staked), ratio(value, closed))
        for name, (bets, wins, staked, made, value, closed) in zip(
            names, sums.T.tolist(), strict=True
        )
        if bets
    ]
    return sorted(groups, key=lambda group: -group.profit) if by == "team" else groups
