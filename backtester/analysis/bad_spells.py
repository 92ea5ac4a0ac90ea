"""What it would have been like to bet: the worst fall, the longest losing run, the bank needed."""

import datetime as dt
from dataclasses import dataclass
from math import log

import numpy as np

from backtester.analysis import metrics
from backtester.market.arrays import firsts
from backtester.market.table import Table


@dataclass(frozen=True)
class BadSpells:
    average_odds: float | None = None
    worst_fall: float | None = None  # the largest from a peak, in money
    fall_from: dt.date | None = None
    fall_to: dt.date | None = None
    losing_run: int | None = None  # the longest, passing over bets that were returned
    expected_losing_run: int | None = None
    bank_needed: float | None = None  # the least that would have paid every stake


def bad_spells(ledger: Table, start: float, compounds: bool) -> BadSpells:
    if not len(ledger):
        return BadSpells()
    days, bank = metrics.equity(ledger, start)
    days, bank = np.append(days[0], days), np.append(start, bank)
    falls = np.maximum.accumulate(bank) - bank
    trough = int(falls.argmax())
    peak = trough - int(bank[trough::-1].argmax())
    fall_from, fall_to = (days[peak].item(), days[trough].item()) if trough else (None, None)

    by_date = np.lexsort((ledger["match"], ledger["date"]))
    profit = ledger["profit"][by_date]
    wins = np.flatnonzero(np.concatenate([[True], profit[profit != 0] > 0, [True]]))

    slates = firsts(ledger["offered"])
    left = ledger["cash"][slates] - np.add.reduceat(ledger["stake"], slates)
    return BadSpells(
        float(ledger["odds"].mean()),
        float(falls[trough]),
        fall_from,
        fall_to,
        int(np.diff(wins).max()) - 1,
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
