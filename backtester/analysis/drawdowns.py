"""Drawdowns, losing runs and the bank needed: as they happened, and in resampled histories."""

import datetime as dt
from dataclasses import dataclass
from math import log

import numpy as np

from backtester.analysis import metrics
from backtester.analysis.resampling import blocks
from backtester.engine.staking import Progression
from backtester.market.arrays import Floats, firsts
from backtester.market.table import Table


@dataclass(frozen=True)
class Drawdowns:
    average_odds: float | None = None
    worst_fall: float | None = None  # the largest from a peak, in money
    fall_from: dt.date | None = None
    fall_to: dt.date | None = None
    losing_run: int | None = None  # the longest, passing over bets that were returned
    expected_losing_run: int | None = None
    bank_needed: float | None = None  # the least that would have paid every stake


@dataclass(frozen=True)
class LosingRun:
    bets: int
    first_day: dt.date
    last_day: dt.date
    lost: float
    profit_before: float  # of all the earlier bets


def longest_losing_run(ledger: Table) -> LosingRun | None:
    """The first of the longest, passing over bets that were returned. None if no bet lost."""
    if not len(ledger) or not (ledger["profit"] < 0).any():
        return None
    by_date = np.lexsort((ledger["match"], ledger["date"]))
    decided = by_date[ledger["profit"][by_date] != 0]
    profit = ledger["profit"][decided]
    wins = np.flatnonzero(np.concatenate([[True], profit > 0, [True]]))
    longest = int(np.diff(wins).argmax())
    first, end = int(wins[longest]), int(wins[longest + 1]) - 1
    first_day, last_day = ledger["date"][decided[[first, end - 1]]].astype("datetime64[D]").tolist()
    lost, before = -float(profit[first:end].sum()), float(profit[:first].sum())
    return LosingRun(end - first, first_day, last_day, lost, before)


def worst_spells(ledger: Table, start: float, compounds: bool) -> Drawdowns:
    if not len(ledger):
        return Drawdowns()
    days, bank = metrics.equity(ledger, start)
    days, bank = np.append(days[0], days), np.append(start, bank)
    falls = np.maximum.accumulate(bank) - bank
    trough = int(falls.argmax())
    peak = trough - int(bank[trough::-1].argmax())
    fall_from, fall_to = (days[peak].item(), days[trough].item()) if trough else (None, None)

    losing = longest_losing_run(ledger)
    slates = firsts(ledger["offered"])
    left = ledger["cash"][slates] - np.add.reduceat(ledger["stake"], slates)
    return Drawdowns(
        float(ledger["odds"].mean()),
        float(falls[trough]),
        fall_from,
        fall_to,
        losing.bets if losing else 0,
        _expected_losing_run(ledger),
        # A plan that stakes a share of the bank can pay from any.
        None if compounds else float(start - left.min()),
    )


def _expected_losing_run(ledger: Table) -> int:
    """The mean longest run of losses (Schilling, 1990), if the market's chances are right."""
    winning = metrics.winning(ledger, "market_probability")
    winning = np.where(np.isnan(winning), 1 / metrics.prices(ledger), winning)
    # Whether a trade gains is not up to its result.
    winning = np.where(np.isnan(ledger["exit_odds"]), winning, (ledger["profit"] > 0).mean())
    bets, wins = (
        int(np.count_nonzero(ledger["profit"])) or 1,
        float(winning.mean().clip(1e-9, 1 - 1e-9)),
    )
    longest = (log(bets * wins) + np.euler_gamma) / -log(1 - wins) - 0.5
    # With few wins to expect, the formula fails, and the losses are nearly all one run.
    return round(max(longest, bets * (1 - wins) / (bets * wins + 1)))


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
        found.append([bank[:, -1], metrics.drawdowns(bank, start).max(axis=1), bank.min(axis=1)])
    final, fall, lowest = np.concatenate(found, axis=1)
    return _spread(final, fall, lowest, start)


def progression_risk(
    level: Table, start: float, plan: Progression, max_stake: float, seed: int = 0
) -> Risk:
    """Play the plan anew on each history of the slates, which are given at level stakes.

    A history ends at the first slate that its bank cannot pay for.
    """
    slate = np.unique(level["offered"], return_inverse=True)[1]
    stakes, profits = (np.bincount(slate, level[name]) for name in ("stake", "profit"))
    most = max_stake / level["stake"].max()  # which is exact unless the bets have unequal weights
    random, step = np.random.default_rng(seed), np.zeros(_HISTORIES, int)
    bank, peak, lowest = np.full((3, _HISTORIES), float(start))
    fall, playing = np.zeros(_HISTORIES), np.ones(_HISTORIES, bool)
    for _ in stakes:
        drawn = random.integers(len(stakes), size=_HISTORIES)
        size = np.minimum(plan.first * plan.units(step), most)
        playing &= size * stakes[drawn] <= bank
        if not playing.any():
            break
        bank = bank + playing * size * profits[drawn]
        step = plan.after(step, profits[drawn])
        peak, lowest = np.maximum(peak, bank), np.minimum(lowest, bank)
        fall = np.maximum(fall, 1 - bank / peak)
    return _spread(bank, fall, np.where(playing, lowest, 0), start)


def _spread(final: Floats, fall: Floats, lowest: Floats, start: float) -> Risk:
    spread = (tuple(np.percentile(values, (5, 50, 95)).tolist()) for values in (final, fall))
    return Risk(next(spread), next(spread), float((lowest <= start / 2).mean()))
