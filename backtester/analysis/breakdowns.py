"""A ledger's results by season, league, team, market, selection, bookmaker and price."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from backtester.analysis.metrics import closing_line_values, ratio
from backtester.analysis.table import Table
from backtester.errors import unknown

BREAKDOWNS = ("season", "league", "team", "market", "selection", "bookmaker", "price")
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


def breakdown(ledger: Table, by: str) -> list[Group]:
    """The groups that have bets. A bet counts for both teams of its match, most profit first."""
    if by not in BREAKDOWNS:
        raise unknown("breakdown by", by, BREAKDOWNS)
    if by == "price":
        names, keys = _PRICE_BANDS, [np.digitize(ledger["odds"], _PRICE_EDGES[1:])]
    else:
        columns = ("home", "away") if by == "team" else (by,)
        names, keys = ledger.names[columns[0]], [ledger[column] for column in columns]
    clv, profit = closing_line_values(ledger), ledger["profit"]
    summed = (None, profit > 0, ledger["stake"], profit, np.nan_to_num(clv), ~np.isnan(clv))
    sums = np.array([[np.bincount(k, each, len(names)) for each in summed] for k in keys]).sum(0)
    groups = [
        Group(name, int(bets), int(wins), staked, made, ratio(made, staked), ratio(value, closed))
        for name, (bets, wins, staked, made, value, closed) in zip(
            names, sums.T.tolist(), strict=True
        )
        if bets
    ]
    return sorted(groups, key=lambda group: -group.profit) if by == "team" else groups
