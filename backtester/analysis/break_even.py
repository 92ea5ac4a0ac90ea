"""What a ledger's bets could have made instead: its tails, its variance and its worst case."""

import numpy as np

from backtester.analysis import luck, metrics
from backtester.analysis.table import Table
from backtester.market.arrays import Floats
from backtester.market.quotes import OUTCOMES
from backtester.market.scenarios import Scenarios
from backtester.market.selections import MARKET_OF, SELECTIONS


def tail(
    ledger: Table, odds: Floats, risked: Floats, profit: float, seed: int, lower: bool = False
) -> float:
    """The chance of at least this profit (or at most, if `lower`), were `odds` the fair prices."""
    if not risked.any():
        return 1.0
    return luck.p_value(ledger["match"], ledger["selection"], odds, risked, profit, seed, lower)


def variance(ledger: Table, stakes: Floats) -> float:
    """Of the total profit at break-even. Bets on one match may hedge or double each other."""
    odds = metrics.prices(ledger)
    scenarios = Scenarios.of(ledger["match"], ledger["selection"], 1 / odds)
    draw, chance, paid = scenarios.payouts(stakes * odds)
    return float((chance * (paid - np.bincount(draw, chance * paid)[draw]) ** 2).sum())


def cannot_lose(ledger: Table) -> bool:
    """Whether, in every market bet on, each outcome pays back all that was staked there."""
    selection, stake = ledger["selection"], ledger["stake"]
    if 2 * len(np.unique(ledger["match"])) > len(ledger):
        return False
    line = np.nan_to_num(ledger.columns.get("line", np.zeros(len(ledger))))
    markets = np.column_stack([ledger["match"], MARKET_OF[selection], line])
    market = np.unique(markets, axis=0, return_inverse=True)[1].ravel()
    payout, staked = stake * metrics.prices(ledger), np.bincount(market, stake)
    for outcome in range(max(map(len, OUTCOMES.values()))):
        wins = np.array([outcome % len(OUTCOMES[s.market]) in s.outcomes for s in SELECTIONS])
        if (np.bincount(market, payout * wins[selection]) < staked * (1 - 1e-9)).any():
            return False
    return True
