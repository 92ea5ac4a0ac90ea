"""Picks: replay history, then offer the coming fixtures to the same strategy."""

from __future__ import annotations

import datetime as dt
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass, fields, replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from backtester.analysis.metrics import defined
from backtester.analysis.records import bookmakers, forecast_table
from backtester.datasets.files import Input
from backtester.engine.bankroll import NO_PROBABILITY
from backtester.engine.execution import strike
from backtester.engine.ledger import Bets, Ledger
from backtester.engine.offers import Offers
from backtester.engine.replay import Progress, replay
from backtester.engine.slates import Sizing
from backtester.errors import BacktestError
from backtester.market.arrays import Bools
from backtester.market.matches import Matches
from backtester.market.selections import NAMES
from backtester.runs.live.current_time import Moment
from backtester.runs.live.open_fixtures import READING, Outlook, outlook
from backtester.runs.result import RunResult
from backtester.runs.run import Backtest, Choices, PlanSpec, StrategySpec
from backtester.runs.scope import Scope
from backtester.runs.settings import Settings
from backtester.strategies.loading.specs import load_plan, load_strategy, name_of

if TYPE_CHECKING:
    import pandas as pd

LIVE, BACKDATED, SIMULATED = "live", "backdated", "simulated"


@dataclass(frozen=True)
class Pick:
    date: dt.date
    time: dt.time | None  # of kick-off, in the UK
    league: str
    home: str
    away: str
    selection: str
    line: float | None
    odds: float
    min_odds: float | None  # at which it breaks even after commission; None without a probability
    stake: float
    probability: float | None  # the one that it was sized on
    commission: float
    bookmaker: str
    early: bool  # whether results are still to come that the backtest would have waited for

    def __str__(self) -> str:
        line = "" if self.line is None else f" (line {self.line:g})"
        bet = f"{self.stake:,.2f} on {self.selection}{line} at {self.odds:.2f}"
        return f"{self.date} {self.home} v {self.away}: {bet}"


@dataclass(frozen=True, eq=False, repr=False)
class Picks:
    """The bets to place now. Iterate over it, or take `to_frame()`."""

    bets: list[Pick]
    as_of: dt.datetime  # in the UK
    kind: str  # LIVE, BACKDATED or SIMULATED
    bank: float
    fixtures: int  # how many were offered to the strategy
    history_ends: dt.date
    passed_over: dict[str, int]  # fixtures, by reason
    counts: dict[str, int]  # bets that were refused, cut or not staked, by reason
    unmatched: dict[str, str | None]  # teams that history lacks, and the likeliest that it has
    notices: list[str]
    backtest: RunResult  # the same replay's bets on the history

    def __iter__(self) -> Iterator[Pick]:
        return iter(self.bets)

    def __len__(self) -> int:
        return len(self.bets)

    def __repr__(self) -> str:
        title = f"{len(self)} picks of {self.backtest.name}, as of {self.as_of}"
        return "\n".join([title, *map(str, self), *self.notices])

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(map(asdict, self), columns=[field.name for field in fields(Pick)])


def _early(offers: Offers, view: Outlook) -> Bools:
    """Which fixtures are offered after some result that is not in yet."""
    known = offers.clock.known
    awaited = known[known > view.now]
    return np.asarray(offers.clock.offered >= awaited.min(initial=known.max()))


def _picks(offers: Offers, ledger: Ledger, early: Bools, shrink: float) -> Iterator[Pick]:
    bets, matches = ledger.bets.legs, offers.matches
    bookmaker, takers = bookmakers(offers, bets.takers)
    probability = Sizing(ledger.bets, shrink).probability
    with np.errstate(divide="ignore"):
        min_odds = 1 + (1 / probability - 1) / (1 - bets.commission)
    for at, row in enumerate(bets.row.tolist()):
        kickoff = matches.kickoff[row].astype(dt.datetime)
        yield Pick(
            date=kickoff.date(),
            time=kickoff.time() if matches.timed[row] else None,
            league=matches.leagues[matches.league[row]],
            home=matches.teams[matches.home[row]],
            away=matches.teams[matches.away[row]],
            selection=NAMES[bets.selection[at]],
            line=defined(bets.line[at]),
            odds=float(bets.odds[at]),
            min_odds=defined(min_odds[at]),
            stake=float(ledger.stake[at]),
            probability=defined(probability[at]),
            commission=float(bets.commission[at]),
            bookmaker=takers[bookmaker[at]],
            early=bool(early[row]),
        )


def picks(
    strategy: StrategySpec,
    matches: Matches,
    fixtures: Input | Iterable[Input] | None = None,
    *,
    stake: PlanSpec = "fixed:1",
    as_of: Moment | None = None,
    new_teams: Collection[str] = (),
    progress: Progress | None = None,
    **options: Any,
) -> Picks:
    """What a strategy bets on the coming fixtures, having been told the history in `matches`.

    `fixtures` are files or DataFrames; by default those that `fetch` saved, and any among the
    matches. `as_of` is the present, in UK time. The other keywords are those of `run`, and those
    of `load` that say how to read the fixtures, such as `aliases` and `extra`.
    """
    if not isinstance(matches, Matches) or isinstance(fixtures, Matches):
        raise BacktestError("picks takes history from load(), and fixtures as files or DataFrames.")
    choices = {name: options.pop(name) for name in READING if name in options}
    settings, plan, loaded = Settings.of(options), load_plan(stake), load_strategy(strategy)
    new = [new_teams] if isinstance(new_teams, str) else new_teams
    view = outlook(matches, fixtures, as_of, new, settings, choices)
    # The cash of today is no reason to cut the record of a plan that does not compound.
    past = Backtest.of(view.matches, settings if plan.compounds else replace(settings, bank=None))
    offers, coming = past.offers, view.coming
    unpriced = int((coming & ~offers.priced).sum())
    if 0 < unpriced == coming.sum() and not loaded.takes_unpriced:
        offers.check(coming)

    # A slate is offered whole, so a choice among its fixtures stands once some of them have begun.
    slates = np.isin(offers.clock.slate, offers.clock.slate[coming])
    decided = replay(loaded, offers, past.scored | slates, settings.seed, progress)

    def bets_on(which: Bools) -> tuple[Bets, Counter[str]]:
        """The bets whose legs are all on those matches."""
        sizes = np.diff(decided.bet_starts, append=len(decided.legs))
        kept = np.logical_and.reduceat(which[decided.leg_rows], decided.bet_starts)
        these = np.repeat(kept, sizes)
        legs = list(compress(decided.legs, these.tolist()))
        return strike(offers, decided.leg_rows[these], legs, sizes[kept].cumsum() - sizes[kept])

    forecasts = forecast_table(offers, decided.forecast_rows, decided.forecasts)
    if (over := past.scored & view.matches.played).any():
        past = replace(past, scope=Scope.of(offers, over))
    settled = bets_on(over)
    record = past.stake(Choices(name_of(loaded), decided.strategy, *settled, forecasts), plan)

    # No stake comes back in time to pay for another: they are all placed now.
    clock = replace(offers.clock, known=np.full_like(offers.clock.known, np.datetime64("9999")))
    bankroll, (bets, refused) = settings.bankroll(plan), bets_on(coming)
    ledger = bankroll.play(bets, clock)
    said = view.notices
    if ledger.counts[NO_PROBABILITY] and not len(ledger.bets):
        said = [*said, f"{record.name} gives no probability, which {plan} needs to size a bet."]
    return Picks(
        bets=list(_picks(offers, ledger, _early(offers, view), bankroll.shrink)),
        as_of=dt.datetime.fromisoformat(str(view.now)),
        kind=SIMULATED if matches.truth is not None else LIVE if as_of is None else BACKDATED,
        bank=ledger.start,
        fixtures=int(coming.sum()) - unpriced,
        history_ends=view.matches.date[view.matches.played].max().item(),
        passed_over=dict(view.passed_over) | ({"unpriced": unpriced} if unpriced else {}),
        counts=dict(refused + ledger.counts),
        unmatched=view.unmatched,
        notices=said,
        backtest=record,
    )
