"""Figures of a ledger."""

import datetime as dt
from math import isfinite

import numpy as np

from backtester.analysis.table import Table
from backtester.market.arrays import Array, Floats, Times
from backtester.market.money import decided_share, net_odds


def defined(value: float | np.floating) -> float | None:
    return float(value) if isfinite(value) else None


def ratio(above: float, below: float) -> float | None:
    return float(above / below) if below else None


def mean(values: Array) -> float | None:
    """The mean of the values that are not NaN."""
    known = values[~np.isnan(values)]
    return ratio(known.sum(), len(known))


def prices(ledger: Table) -> Floats:
    """The prices taken, after commission."""
    return net_odds(ledger["odds"], ledger["commission"])


def closing_line_values(ledger: Table) -> Floats:
    """What each bet was worth by the closing line; NaN where there is no closing price."""
    return np.asarray(prices(ledger) * ledger["closing_probability"] - 1)


def equity(ledger: Table, start: float) -> tuple[Times, Floats]:
    """The match dates, and the starting bank plus the profit up to each."""
    if not len(ledger):
        return ledger["date"], np.empty(0)
    day = ledger["date"].view(np.int64) // 86400
    since = day - day.min()
    days = np.flatnonzero(np.bincount(since))
    bank = start + np.bincount(since, ledger["profit"])[days].cumsum()
    return (days + day.min()).astype("datetime64[D]"), np.maximum(bank, 0)


def drawdowns(bank: Floats, start: float) -> Floats:
    """The fall from the highest point so far, as a share of it, along the last axis."""
    return np.asarray(1 - bank / np.maximum(np.maximum.accumulate(bank, axis=-1), start))


def break_even_cut(ledger: Table) -> float | None:
    """The cut in every price that would wipe out the profit, at the same stakes."""
    won = np.maximum(decided_share(ledger["margin"]), 0)
    paid = (ledger["stake"] * won * ledger["odds"] * (1 - ledger["commission"])).sum()
    profit = ledger["profit"].sum()
    return ratio(profit, paid) if profit > 0 else None


def claimed_edge(ledger: Table) -> tuple[float | None, float | None]:
    """The ROI that the strategy's probabilities promised, and the ROI of those same bets."""
    stated = ~np.isnan(ledger["probability"])
    promised = ledger["stake"] * (ledger["probability"] * prices(ledger) - 1)
    staked = ledger["stake"][stated].sum()
    return ratio(promised[stated].sum(), staked), ratio(ledger["profit"][stated].sum(), staked)


def bust_date(ledger: Table, start: float, broke_below: float) -> dt.date | None:
    """The match date from which the bank stayed too small to bet with."""
    if start + ledger["profit"].sum() >= broke_below or not len(ledger):
        return None
    dates, bank = equity(ledger, start)
    solvent = np.flatnonzero(bank[:-1] >= broke_below).max(initial=-1)
    return dt.date.fromisoformat(str(dates[solvent + 1]))
