"""Figures of a ledger."""

import datetime as dt
from collections.abc import Sequence
from math import isfinite

import numpy as np

from backtester.analysis.ledger import Ledger
from backtester.market.arrays import Array, Floats, Times
from backtester.market.money import net_odds
from backtester.market.rows import once_for_all_rows
from backtester.market.settlement import risk_odds, settle
from backtester.market.table import Table

_TERMS = ("odds", "side", "commission")


def defined(value: float | np.floating) -> float | None:
    return float(value) if isfinite(value) else None


def ratio(above: float, below: float) -> float | None:
    return float(above / below) if below else None


def mean_and_count(values: Array) -> tuple[float, int]:
    """The mean of the values that are not NaN, or NaN without any, and their number."""
    known = values[~np.isnan(values)]
    return float(known.sum() / len(known)) if len(known) else np.nan, len(known)


def mean(values: Array) -> float | None:
    return defined(mean_and_count(values)[0])


@once_for_all_rows(*_TERMS)
def prices(ledger: Table) -> Floats:
    """What a unit at risk returns if its bet wins, after commission."""
    return net_odds(risk_odds(ledger["odds"], ledger["side"] == 1), ledger["commission"])


@once_for_all_rows(*_TERMS)
def _winnings(ledger: Table) -> Floats:
    return prices(ledger) - 1


def fair_variances(ledger: Table) -> Floats:
    """The variance of each bet's profit, were it a single at break-even."""
    return np.asarray(ledger["stake"] ** 2 * _winnings(ledger))


def fair_variance(ledger: Table, stakes: Floats) -> float:
    """Their sum, at these stakes."""
    return float(np.einsum("i,i,i", stakes, stakes, _winnings(ledger)))


def returns(ledger: Table, compounds: bool) -> Floats:
    """Each bet's profit, as a share of the bank it was sized from if the plan compounds."""
    return ledger["profit"] / ledger["cash"] if compounds else ledger["profit"]


def winning(ledger: Table, column: str) -> Floats:
    """The chance that each bet wins, from a column of its selection's chance of happening."""
    return np.where(ledger["side"] == 1, 1 - ledger[column], ledger[column])


def values_by(ledger: Table, column: str) -> Floats:
    """What a unit on each bet was worth, by a column of its selection's chance of happening."""
    return np.asarray(prices(ledger) * winning(ledger, column) - 1)


@once_for_all_rows(*_TERMS, "closing_probability")
def closing_line_values(ledger: Table) -> Floats:
    """What each bet was worth by the closing line; NaN where there is no closing price."""
    return values_by(ledger, "closing_probability")


@once_for_all_rows(*_TERMS, "market_probability")
def market_values(ledger: Table) -> Floats:
    """What each bet was worth by the margin-free probabilities of its own prices."""
    return values_by(ledger, "market_probability")


@once_for_all_rows(*_TERMS, "market_probability", "average_probability")
def placebo_values(ledger: Table) -> Floats:
    """What each bet was worth by the market's own probabilities when it was struck.

    The best price has some such value whatever is picked, so only the rest of CLV is the pick's.
    """
    column = (
        "average_probability" if "average_probability" in ledger.columns else "market_probability"
    )
    return values_by(ledger, column)


def margin_paid(ledger: Table) -> float | None:
    """The mean share of a stake that the prices' margin takes, before commission."""
    odds = risk_odds(ledger["odds"], ledger["side"] == 1)
    return mean(1 - odds * winning(ledger, "market_probability"))


def equity(ledger: Table, start: float) -> tuple[Times, Floats]:
    """The match dates, and the starting bank plus the profit up to each."""
    days, profit = running_profit(ledger)
    return days, np.maximum(start + profit, 0)


def running_profit(ledger: Table) -> tuple[Times, Floats]:
    """The match dates, and the profit up to each."""
    if not len(ledger):
        return ledger["date"], np.empty(0)
    day = ledger["date"].view(np.int64) // 86400
    since = day - day.min()
    days = np.flatnonzero(np.bincount(since))
    profit = np.bincount(since, ledger["profit"])[days].cumsum()
    return (days + day.min()).astype("datetime64[D]"), profit


def drawdowns(bank: Floats, start: float) -> Floats:
    """The fall from the highest point so far, as a share of it, along the last axis."""
    return np.asarray(1 - bank / np.maximum(np.maximum.accumulate(bank, axis=-1), start))


def break_even_cut(ledger: Ledger) -> float | None:
    """The slippage in every price that would wipe out the profit, at the same stakes."""
    if (profit := float(ledger["profit"].sum())) <= 0:
        return None
    legs, starts, kept = ledger.legs, ledger.starts, ledger["stake"] * (1 - ledger["commission"])
    lay, part = legs["side"] == 1, ledger.part

    def made(cut: float) -> float:
        moved = np.where(lay, cut, -cut)
        odds, exit_odds = legs["odds"] * (1 + moved), legs["exit_odds"] * (1 - moved)
        return float(kept @ settle(starts, legs["share"], odds, lay, exit_odds, part))

    # Newton's method, which for backed singles ends in one step.
    cut, now, nudge = 0.0, made(0), 1e-6
    target = now - profit
    for _ in range(20):
        cut += (now - target) * nudge / max(now - made(cut + nudge), 1e-300)
        if not 0 < cut < 1 or abs((now := made(cut)) - target) <= 1e-7 * profit:
            break
    return cut if 0 < cut < 1 else None


def claimed_edge(ledger: Table) -> tuple[float | None, float | None]:
    """The ROI that the strategy's probabilities promised, and the ROI of those same bets."""
    stated = ~np.isnan(ledger["probability"])
    promised = ledger["stake"] * values_by(ledger, "probability")
    staked = ledger["stake"][stated].sum()
    return ratio(promised[stated].sum(), staked), ratio(ledger["profit"][stated].sum(), staked)


def bust_date(ledger: Table, start: float, broke_below: float) -> dt.date | None:
    """The match date from which the bank stayed too small to bet with."""
    if start + ledger["profit"].sum() >= broke_below or not len(ledger):
        return None
    dates, bank = equity(ledger, start)
    solvent = np.flatnonzero(bank[:-1] >= broke_below).max(initial=-1)
    return dt.date.fromisoformat(str(dates[solvent + 1]))


def borda(figures: Sequence[Sequence[float | None]]) -> list[float]:
    """Each row's points: one for every row that it beats on a figure, and a half for a tie."""
    values = np.nan_to_num(np.array(figures, float).round(9), nan=-np.inf)
    beats, ties = values[:, None] > values, values[:, None] == values
    points: list[float] = (beats.sum((1, 2)) + (ties.sum((1, 2)) - values.shape[1]) / 2).tolist()
    return points
