"""The struck bets as a run's result, so that they are judged and reported as any run is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from backtester.analysis import too_good
from backtester.analysis.ledger import Ledger
from backtester.analysis.records import OWN_WORD, UNKNOWN
from backtester.engine.bankroll import USUAL_BANK
from backtester.market.arrays import firsts, group_numbers
from backtester.market.table import Table
from backtester.runs import suspicion
from backtester.runs.result import RunResult
from backtester.runs.scope import Scope
from backtester.runs.settings import Settings


@dataclass(eq=False, repr=False)
class JournalResult(RunResult):
    _growing = True

    @property
    def advice(self) -> list[str]:
        return []

    @property
    def tried(self) -> int:
        """Real bets were not chosen from among backtests."""
        return 1

    @property
    def _lost(self) -> float:
        """A bank that was only made up for the report is no ground for a verdict."""
        return super()._lost if self.settings.bank else 0.0

    @property
    def cautions(self) -> list[str]:
        """A backtest's are about stakes and prices that may not have been on offer."""
        return []

    @cached_property
    def suspect(self) -> list[str]:
        table = self.bet_table
        found = suspicion.reasons(table, self.forecast_table, None, self.settings, 1)
        # Those checks know only the prices without a bookmaker for the bettor's own word.
        named = table.legs.readable("bookmaker") != OWN_WORD
        far_off = too_good.stated_prices_far_off(table.legs, named)
        return [*self.doubts, *filter(None, [far_off]), *found]


def _scope(table: Ledger) -> Scope:
    legs = table.legs
    seasons: dict[str, list[str]] = {}
    pairs = np.unique(group_numbers(legs["league"], legs["season"]), return_index=True)[1]
    firsts = legs.take(pairs)
    for league, season in zip(firsts.readable("league"), firsts.readable("season"), strict=True):
        if season != UNKNOWN:
            seasons.setdefault(league, []).append(season)
    return Scope(
        "the journal",
        seasons or {"Leagues": [UNKNOWN]},
        len(np.unique(legs["match"])),
        0,
        0,
        "",
        "",
    )


def _with_cash(table: Ledger, start: float) -> Ledger:
    """As in a backtest, a slate's stakes are taken to be out together, and back before the next."""
    slates = firsts(table["offered"])
    held = start + np.append(0, table["profit"].cumsum())[slates]
    cash = np.repeat(held, np.diff(slates, append=len(table)))
    return replace(table, columns={**table.columns, "cash": cash})


def as_run(table: Ledger, paid_in: float | None, doubts: Sequence[str]) -> JournalResult:
    """Without money paid in, the bank is the least usual one that these bets never emptied."""
    start = paid_in or USUAL_BANK
    while start + table["profit"].cumsum().min(initial=0) <= 0:
        start *= 10
    return JournalResult(
        name="journal",
        stake="as struck",
        settings=Settings(odds=OWN_WORD, bank=start if start == paid_in else None),
        scope=_scope(table),
        start_bank=start,
        compounds=False,
        bust=None,
        accuracy=None,
        market_accuracy=None,
        counts={},
        notes=[],
        bet_table=_with_cash(table, start),
        forecast_table=Table({}, {}),
        doubts=doubts,
        disputable=False,
    )
