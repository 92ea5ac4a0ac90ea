"""A ledger's results in groups, such as by season or by market."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from backtester.analysis import outlook, repeated_looks
from backtester.analysis.break_even import BreakEven
from backtester.analysis.groupings import Grouping
from backtester.analysis.ledger import Ledger
from backtester.analysis.luck import after_trying
from backtester.analysis.metrics import closing_line_values, defined, fair_variances, market_values
from backtester.market.arrays import Array, Floats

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


@dataclass(frozen=True)
class Group:
    name: str
    bets: int
    wins: int
    staked: float
    profit: float
    roi: float | None
    clv: float | None
    outlook: float | None


@dataclass(frozen=True)
class BestGroup:
    name: str
    profit: float
    among: int
    p_value: float  # the chance of a best this good, with no edge in any group


def breakdown(ledger: Ledger, by: Grouping, roi_error: float | None = None) -> list[Group]:
    """The groups that have bets. Ranked groups come with the most profit first.

    The groups have an outlook if the standard error of the whole ledger's ROI is given.
    """
    names, bet, key = by.names, by.bet, by.key
    key, is_all = key.astype(np.intp), len(bet) == len(ledger) and not ledger.leg_table

    def summed(values: Array) -> Floats:
        return np.asarray(np.bincount(key, values if is_all else values[bet], len(names)), float)

    stake, profit = ledger["stake"], ledger["profit"]
    bets, staked, made = np.bincount(key, minlength=len(names)), summed(stake), summed(profit)
    with np.errstate(invalid="ignore", divide="ignore"):
        roi, (clv, closed) = made / staked, _means(closing_line_values(ledger), summed)
        outlooks = np.full(len(names), np.nan)
        if roi_error is not None:
            # A group has the share of the whole variance that its bets would have as singles.
            variances = fair_variances(ledger)
            errors = roi_error * stake.sum() * np.sqrt(summed(variances) / variances.sum()) / staked
            after_margin, _ = _means(market_values(ledger), summed)
            outlooks = outlook.from_means(bets, closed, clv, after_margin, roi, errors)
    rows = zip(names, bets, summed(profit > 0), staked, made, roi, clv, outlooks, strict=True)
    groups = [
        Group(name, int(count), int(wins), float(paid), float(won), *map(defined, shares))
        for name, count, wins, paid, won, *shares in rows
        if count
    ]
    return sorted(groups, key=lambda group: -group.profit) if by.is_ranked else groups


def _means(values: Floats, summed: Callable[[Array], Floats]) -> tuple[Floats, Floats]:
    """Each group's mean of the values that are not NaN, and their number."""
    count = summed(known := ~np.isnan(values))
    return summed(np.where(known, values, 0)) / count, count


def best_group(
    ledger: Ledger, by: Grouping, seed: int = 0, growing: bool = False
) -> BestGroup | None:
    """The group whose profit is hardest to put down to luck; None with under two groups.

    `growing` says that the ledger is looked at again and again as bets are added to it.
    """
    names, bet, key = by.names, by.bet, by.key
    profit = np.where(ledger["stake"] > 0, ledger["profit"], 0)  # a free bet cannot lose
    spreads = np.sqrt(np.bincount(key, fair_variances(ledger)[bet], len(names)))
    if len(rivals := np.flatnonzero(spreads)) < 2:
        return None
    made = np.bincount(key, profit[bet], len(names))
    best = rivals[(made[rivals] / spreads[rivals]).argmax()]
    bets = ledger.take(bet[key == best])
    if growing:
        p_value = repeated_looks.of_profit(bets)
    else:
        p_value = BreakEven(bets, bets["stake"], seed).tail(float(made[best]))
    return BestGroup(
        names[best], float(made[best]), len(rivals), after_trying(p_value, len(rivals))
    )
