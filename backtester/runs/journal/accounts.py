"""An account: the bets of one strategy, plan and source of prices, beside its backtest."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import fsum, hypot, sqrt
from typing import Any

import numpy as np

from backtester.analysis import metrics
from backtester.analysis.break_even import BreakEven
from backtester.analysis.evidence import Evidence, weigh
from backtester.analysis.ledger import Ledger
from backtester.analysis.verdict import Verdict
from backtester.datasets.bets.recorded_bet import STRUCK, VOID
from backtester.market.settlement import risk_odds
from backtester.recorded.checking import OPEN, SETTLED
from backtester.runs.journal.outcomes import Outcome
from backtester.runs.settings import Settings

KEY = ("strategy", "kind", "plan", "prices")
BACKTEST = ("bets", "roi", "roi_low", "roi_high", "clv")
JUDGED = ("roi", "roi_low", "roi_high", "p_value", "p_repeated", "clv", "clv_coverage", "outlook")
_Z = 1.96


@dataclass(frozen=True, eq=False)
class Bundle:
    """Some of the journal's bets."""

    outcomes: list[Outcome]
    every: Ledger  # of all the journal's settled bets

    def having(self, status: str) -> list[Outcome]:
        return [each for each in self.outcomes if each.status == status]

    def total(self, column: str, status: str = SETTLED) -> float:
        """Of "profit" or "stake"."""
        return fsum(
            getattr(o if column == "profit" else o.bet, column) for o in self.having(status)
        )

    @cached_property
    def table(self) -> Ledger:
        return self.every.take(np.array([each.row for each in self.having(SETTLED)], int))

    @property
    def price_against_advice(self) -> float | None:
        """How much more the confirmed picks pay than at their advised prices, on average."""
        got = [o.bet for o in self.outcomes if o.bet.state == STRUCK and o.bet.advised_odds]
        lay = np.array([bet.is_lay for bet in got], bool)
        prices = np.array([(bet.odds, bet.advised_odds) for bet in got], float).reshape(-1, 2)
        return metrics.mean(risk_odds(prices[:, 0], lay) / risk_odds(prices[:, 1], lay) - 1)

    def sums(self) -> dict[str, Any]:
        return {
            "bets": len(self.having(SETTLED)),
            "staked": self.total("stake"),
            "profit": self.total("profit"),
            **{status: len(self.having(status)) for status in (OPEN, VOID)},
            "open_stakes": self.total("stake", OPEN),
            "price_against_advice": self.price_against_advice,
        }


@dataclass(frozen=True, eq=False)
class Account(Bundle):
    """Its struck bets, or else its picks that were never confirmed."""

    strategy: str
    kind: str  # live, backdated or simulated
    plan: str
    prices: str
    file: str | None
    label: str  # the strategy, with its file if another has the same name
    struck: bool
    backtest: dict[str, Any]  # its figures when the first pick was recorded

    @cached_property
    def picks(self) -> list[dict[str, Any]]:
        return [each.to_dict() for each in self.outcomes]

    @cached_property
    def evidence(self) -> Evidence:
        return weigh(self.table, compounds=False, growing=True)

    @property
    def verdict(self) -> Verdict:
        return Verdict(self.evidence, disputable=False)

    @cached_property
    def expected(self) -> tuple[float, float] | None:
        """The range of ROI that these bets fall in 19 times in 20, if the backtest holds."""
        table, past = self.table, self.backtest
        if not table["stake"].any() or past["roi"] is None or past["roi_low"] is None:
            return None
        own = sqrt(BreakEven(table, table["stake"]).variance) / float(table["stake"].sum())
        reach = hypot(_Z * own, (past["roi_high"] - past["roi_low"]) / 2)
        return max(past["roi"] - reach, -1), past["roi"] + reach

    @property
    def within_backtest(self) -> bool | None:
        roi = self.evidence.roi
        return self.expected and roi is not None and self.expected[0] <= roi <= self.expected[1]

    def to_dict(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in (*KEY, "file", "struck")},
            **self.sums(),
            **{name: getattr(self.evidence, name) for name in JUDGED},
            "grade": self.verdict.headline.grade,
            "verdict": str(self.verdict),
            "backtest": self.backtest,
            "expected_roi": self.expected,
            "within_backtest": self.within_backtest,
            "picks": self.picks,
        }


@dataclass(frozen=True)
class Holder:
    """A row of the table `accounts`, and its place among the systems."""

    row: Mapping[str, Any]
    system: int
    label: str

    @cached_property
    def slippage(self) -> float:
        given = json.loads(self.row["settings"] or "{}")
        return Settings(slippage=given.get("slippage", 0)).price_cut

    def account(self, outcomes: list[Outcome], every: Ledger, struck: bool) -> Account:
        row = self.row
        backtest = {name: row[f"backtest_{name}"] for name in ("data", *BACKTEST)}
        named = {name: row[name] for name in (*KEY, "file")}
        return Account(outcomes, every, **named, label=self.label, struck=struck, backtest=backtest)


def holders(rows: Iterable[Mapping[str, Any]]) -> tuple[dict[int, Holder], tuple[str, ...]]:
    """The accounts by number, and the names of the systems that they belong to."""
    listed = list(rows)
    files = {(row["strategy"], row["file"]) for row in listed if row["file"]}
    namesakes = Counter(name for name, _ in files)
    labels = [
        f"{row['strategy']} ({row['file']})"
        if row["file"] and namesakes[row["strategy"]] > 1
        else row["strategy"]
        for row in listed
    ]
    systems = {label: place for place, label in enumerate(dict.fromkeys(labels))}
    pairs = zip(listed, labels, strict=True)
    return {row["id"]: Holder(row, systems[label], label) for row, label in pairs}, tuple(systems)
