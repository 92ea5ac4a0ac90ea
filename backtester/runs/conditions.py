"""What each condition of a rule does: the figures of the rule without that condition."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from backtester.analysis import metrics
from backtester.analysis.ledger import Ledger
from backtester.errors import BacktestError
from backtester.market.table import Table
from backtester.runs.bet_keys import key_of_all
from backtester.strategies.rules.parsing import without_each_condition
from backtester.strategies.rules.rule import Rule


@dataclass(frozen=True)
class Condition:
    """`bets` is None where the rule cannot run without the condition."""

    condition: str
    bets: int | None = None
    roi: float | None = None
    digest: str | None = None  # of those bets, as a try

    def to_dict(self) -> dict[str, str | float | None]:
        return {"condition": self.condition, "bets": self.bets, "roi": self.roi}


def conditions_of(rule: Rule, ledger_of: Callable[[Rule], Ledger]) -> list[Condition]:
    found = []
    for condition, rest in without_each_condition(rule.text):
        try:
            bets = ledger_of(Rule(rest))
        except BacktestError:  # as when the condition kept a probability within its bounds
            found.append(Condition(condition))
            continue
        roi = metrics.ratio(float(bets["profit"].sum()), float(bets["stake"].sum()))
        found.append(Condition(condition, len(bets), roi, key_of_all(bets)))
    return found


def as_table(conditions: Sequence[Condition]) -> Table:
    """For a saved run."""
    numbers = {n: np.array([getattr(c, n) for c in conditions], float) for n in ("bets", "roi")}
    texts = {n: tuple(getattr(c, n) or "" for c in conditions) for n in ("condition", "digest")}
    return Table(numbers | dict.fromkeys(texts, np.arange(len(conditions))), texts)


def from_table(table: Table) -> list[Condition]:
    if not table:
        return []
    rows = zip(*map(table.readable, ("condition", "bets", "roi", "digest")), strict=True)
    return [
        Condition(text, None if np.isnan(bets) else int(bets), metrics.defined(roi), key or None)
        for text, bets, roi, key in rows
    ]
