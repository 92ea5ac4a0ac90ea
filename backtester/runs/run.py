"""Running a backtest: replay each strategy once, then stake its bets under each plan."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count, product
from typing import Any, Unpack, cast

import numpy as np

from backtester.analysis import records, strike_rates
from backtester.analysis.ledger import Ledger
from backtester.analysis.metrics import bust_date, mean
from backtester.engine.bankroll import Bankroll
from backtester.engine.features import forget_users_features
from backtester.engine.orders import Orders, OtherEvent, Staked
from backtester.engine.reasons import Reason, in_words
from backtester.engine.replay import Decisions, Progress, replay
from backtester.engine.staking import StakingPlan
from backtester.engine.strategy import Strategy
from backtester.engine.user_code import is_users, seeded
from backtester.errors import BacktestError
from backtester.market.arrays import Bools
from backtester.market.clock import Clock
from backtester.market.file_columns import layout_cautions
from backtester.market.matches import Matches
from backtester.market.offers import Offers
from backtester.market.seasons import Seasons
from backtester.market.table import Table
from backtester.runs import tries
from backtester.runs.closing_only import closing_notes, for_prices
from backtester.runs.comparison import Comparison
from backtester.runs.result import RunResult
from backtester.runs.scope import Scope, scored_matches
from backtester.runs.seal import Seal
from backtester.runs.settings import Keywords, Settings, shows_settings
from backtester.runs.suspicion import PricesAndScores, from_later_prices, left_open
from backtester.strategies.loading.origin import named_extras
from backtester.strategies.loading.specs import load_plan, load_strategies, load_strategy, name_of
from backtester.strategies.rules.rule import Rule

StrategySpec = str | Strategy | type[Strategy]
PlanSpec = str | StakingPlan | type[StakingPlan]
TOGETHER = "together"


def _with_events(clock: Clock, events: Sequence[OtherEvent]) -> Clock:
    return clock.with_days([event.date for event in events])


@dataclass(frozen=True, eq=False)
class Choices:
    """A strategy's bets at their prices, and its forecasts: all of a run but the money."""

    name: str
    strategy: Strategy | None
    bets: Orders
    refused: Counter[Reason]
    forecasts: Table
    parts: Sequence[Choices] = ()  # where it is those of several strategies
    other_events: Sequence[OtherEvent] = ()  # of its recorded bets that are on no match
    unpriced: Table | None = None  # its picks, if none of them has a price

    @classmethod
    def of(cls, name: str, offers: Offers, said: Decisions) -> Choices:
        """Strike what a strategy said."""
        bets, refused = said.strike(offers)
        forecasts = Table({}, {})
        if said.forecasts:
            forecasts = records.forecast_table(offers, said.forecast_rows, said.forecasts)
        if not said.stated:
            unpriced = None
            if not len(bets) and refused[Reason.NO_QUOTE]:
                unpriced = strike_rates.pick_table(offers, said.unquoted(offers)) or None
            return cls(name, said.strategy, bets, refused, forecasts, unpriced=unpriced)
        stated, events = said.stated
        bets = Orders.joined([bets, stated]).in_order(_with_events(offers.clock, events).slate)
        bets.strategy[:] = 0
        return cls(name, said.strategy, bets, refused, forecasts, other_events=events)

    @classmethod
    def together(cls, parts: Sequence[Choices], clock: Clock) -> Choices:
        """Several strategies' bets as one's, to be staked from one bank."""
        pieces, events = [], list[OtherEvent]()
        for part in parts:
            row = part.bets.legs.row
            row = np.where(row < len(clock.slate), row, row + len(events))
            pieces.append(replace(part.bets, legs=replace(part.bets.legs, row=row)))
            events += part.other_events
        bets = Orders.joined(pieces).in_order(_with_events(clock, events).slate)
        refused: Counter[Reason] = sum((part.refused for part in parts), Counter())
        unpriced = None
        if not len(bets) and (picks := [part.unpriced for part in parts if part.unpriced]):
            unpriced = Table.join(picks, picks[0].columns)
        return cls(TOGETHER, None, bets, refused, Table({}, {}), parts, events, unpriced)

    @property
    def part_names(self) -> tuple[str, ...]:
        counts = Counter(names := [part.name for part in self.parts])
        return tuple(
            f"{name} #{n}" if counts[name] > 1 else name for n, name in enumerate(names, 1)
        )

    @property
    def notes(self) -> list[str]:
        own = list(self.strategy._notes) if self.strategy else []
        return own + [f"{part.name}: {note}" for part in self.parts for note in part.notes]

    @property
    def doubts(self) -> list[str]:
        own = list(self.strategy._doubts) if self.strategy else []
        return own + [doubt for part in self.parts for doubt in part.doubts]

    @property
    def lacks_record(self) -> bool:
        """Whether it is a model with too few earlier forecasts to calibrate any."""
        if self.strategy:
            return self.strategy._lacks_record
        return bool(self.parts) and all(part.lacks_record for part in self.parts)

    def counts(self, staking: Counter[Reason]) -> dict[str, int]:
        """The bets that were refused, and those that the staking cut or left out, by reason."""
        counts = self.refused + staking
        if self.lacks_record and Reason.NO_PROBABILITY in counts:
            counts[Reason.NO_RECORD] = counts.pop(Reason.NO_PROBABILITY)
        return in_words(counts)


@dataclass(frozen=True, eq=False)
class Backtest:
    """Matches and settings, ready for any number of strategies and plans."""

    offers: Offers
    scored: Bools
    scope: Scope
    settings: Settings

    @classmethod
    def of(cls, matches: Matches, settings: Settings, seal: Seal | None) -> Backtest:
        settings = for_prices(settings, _checked(matches))
        offers, seasons = offers_of(matches, settings), settings.scored_seasons
        forget_users_features(offers)
        scored, scope = offers.cached(
            (Scope, seasons, seal), partial(_scored, offers, seasons, seal)
        )
        return cls(offers, scored, scope, settings)

    @property
    def data(self) -> PricesAndScores:
        make = partial(PricesAndScores.of, self.offers, self.scored)
        return self.offers.cached((PricesAndScores, self.scope.fingerprint), make)

    def choose(self, strategy: Strategy, progress: Progress | None = None) -> Choices:
        seed, seasons = self.settings.seed, self.settings.scored_seasons
        said = replay(strategy, self.offers, self.scored, seed, progress, seasons)
        return Choices.of(name_of(strategy), self.offers, said)

    def _leaks(self, choices: Choices) -> list[str]:
        if not (extras := self.offers.matches.extras):
            return []
        ran = (each.strategy for each in (choices, *choices.parts) if each.strategy)
        names = dict.fromkeys(name for each in ran for name in named_extras(each, extras))
        return [reason for name in names for reason in self._from_later_prices(name)]

    def _from_later_prices(self, name: str) -> list[str]:
        check = partial(from_later_prices, self.offers, self.scored, name)
        return self.offers.cached((from_later_prices, self.scope.fingerprint, name), check)

    def _play(self, bankroll: Bankroll, bets: Orders, clock: Clock) -> Staked:
        """No built-in plan draws random numbers, and seeding takes as long as a level plan."""
        with seeded(self.settings.seed) if is_users(type(bankroll.plan)) else nullcontext():
            return bankroll.play(bets, clock)

    def ledger(self, choices: Choices, plan: StakingPlan) -> Ledger:
        """The settled bets alone, for a study. The cash is NaN unless it decides the stakes.

        Stakes that follow results say nothing of the picks, so level stakes take their place.
        """
        bankroll = self.settings.bankroll(plan)
        if not (staked := bankroll.play_without_cash(choices.bets, self.offers.clock)):
            staked = self._play(bankroll, choices.bets, self.offers.clock)
        if staked.follows_results:
            staked = bankroll.play_level(choices.bets, self.offers.clock)
        return records.bet_table(self.offers, staked)

    def stake(self, choices: Choices, plan: StakingPlan) -> RunResult:
        clock = _with_events(self.offers.clock, choices.other_events)
        bankroll = self.settings.bankroll(plan)
        ledger = self._play(bankroll, choices.bets, clock)
        table = records.bet_table(self.offers, ledger, choices.part_names, choices.other_events)
        judged, level = ledger, None
        if ledger.follows_results:
            judged = bankroll.play_level(choices.bets, clock)
            level = records.bet_table(self.offers, judged, choices.part_names, choices.other_events)
        bust = bust_date(table, ledger.start, ledger.broke_below)
        if ledger.stalled:
            bust = bust or table["date"].max().item().date()
        if len(choices.forecasts):
            right = choices.forecasts["right"], choices.forecasts["market_right"]
        else:
            right = records.rule_accuracy(self.offers, choices.bets)
        legs, void = ledger.bets.legs, ledger.bets.void
        others = Counter({Reason.NO_SCORE: int(np.count_nonzero(void))})
        if legs.close.any():
            unclosed = legs.close & np.isnan(legs.exit_odds) & ~np.isnan(legs.share)
            others[Reason.NO_CLOSING_PRICE] = int(unclosed.sum())
        if not ledger.bets.are_singles:
            others[Reason.VOID_LEG] = int(np.isnan(legs.share).sum() - ledger.bets.sizes @ void)
        unsettled = left_open(self.offers.matches, judged.bets.legs)
        return RunResult(
            name=choices.name,
            stake=str(plan),
            settings=self.settings,
            scope=self.scope,
            start_bank=ledger.start,
            compounds=plan.compounds,
            bust=bust,
            accuracy=mean(right[0]),
            market_accuracy=mean(right[1]),
            counts=choices.counts(ledger.counts + others),
            notes=[
                *closing_notes(self.settings, self.offers.matches),
                *layout_cautions(self.offers.matches.columns),
                *choices.notes,
            ],
            bet_table=table,
            forecast_table=choices.forecasts,
            level_table=level,
            unpriced_table=choices.unpriced,
            strategy=choices.strategy,
            members=[part.strategy for part in choices.parts if part.strategy],
            doubts=choices.doubts + unsettled + self._leaks(choices),
            data=self.data,
            replay=_Replay(self.offers.matches, self.scored, self.scope, self.settings, plan),
            is_rule=any(isinstance(each.strategy, Rule) for each in (choices, *choices.parts)),
        )


@dataclass(frozen=True, eq=False)
class _Replay:
    """A run's terms without its `Offers`, whose caches a kept result must not hold on to."""

    matches: Matches
    scored: Bools
    scope: Scope
    settings: Settings
    plan: StakingPlan

    @property
    def offers(self) -> Offers:
        return offers_of(self.matches, self.settings)

    def ledger(self, strategy: Strategy) -> Ledger:
        backtest = Backtest(self.offers, self.scored, self.scope, self.settings)
        return backtest.ledger(backtest.choose(strategy), self.plan)


def _checked(matches: Matches) -> Matches:
    if not isinstance(matches, Matches):
        kind = type(matches).__name__
        raise BacktestError(f"A run takes matches, not a {kind}. Pass that to load() first.")
    return matches


def offers_of(matches: Matches, settings: Settings) -> Offers:
    return Offers.of(_checked(matches), settings.source, settings.moment, settings.price_cut)


def seal_on(matches: Matches) -> Seal | None:
    """The seal that applies to these matches now."""
    return Seal.read(demo=_checked(matches).truth is not None)


def _scored(offers: Offers, seasons: Seasons | None, seal: Seal | None) -> tuple[Bools, Scope]:
    scored = scored_matches(offers.matches, seasons, seal)
    if offers.priced.any():
        offers.check(scored)
    return scored, Scope.of(offers, scored, seal)


def seal_for(strategies: Iterable[Strategy], seal: Seal | None) -> Seal | None:
    """Real bets have been seen already, so no seal applies to a list of them."""
    return None if all(each._is_real_bets for each in strategies) else seal


def several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def timings_of(at: str | Iterable[str] | None, settings: Mapping[str, Any]) -> list[Settings]:
    return [Settings.of({**settings, "at": each}) for each in several(at) or [None]]


def part_of(progress: Progress | None, place: int, parts: int) -> Progress | None:
    """The progress of one of several equal parts of the work."""
    return progress and (lambda done, total: progress(place * total + done, parts * total))


@dataclass(frozen=True)
class Entries:
    """The strategies and staking plans of a comparison."""

    strategies: list[Strategy]
    plans: list[StakingPlan]
    together: bool

    @classmethod
    def of(
        cls,
        strategies: StrategySpec | Iterable[StrategySpec],
        stake: PlanSpec | Iterable[PlanSpec],
        together: bool,
    ) -> Entries:
        plans = [load_plan(spec) for spec in several(stake)]
        loaded = [strategy for spec in several(strategies) for strategy in load_strategies(spec)]
        if not (plans and loaded):
            raise BacktestError("A comparison needs at least one strategy and one staking plan.")
        return cls(loaded, plans, together)

    @property
    def _banks(self) -> list[list[Strategy]]:
        """The strategies on each bank."""
        return [self.strategies] if self.together else [[each] for each in self.strategies]

    def of_each_run(self) -> Iterable[tuple[list[Strategy], StakingPlan]]:
        return product(self._banks, self.plans)

    def run(
        self, matches: Matches, settings: Settings, seal: Seal | None, progress: Progress | None
    ) -> list[RunResult]:
        """Make the runs, and count them as tries."""
        backtests = cache(partial(Backtest.of, matches, settings))
        shares = (part_of(progress, n, len(self.strategies)) for n in count())
        results: list[RunResult] = []
        for strategies in self._banks:
            backtest = backtests(seal_for(strategies, seal))
            chosen = [backtest.choose(each, next(shares)) for each in strategies]
            choices = (
                Choices.together(chosen, backtest.offers.clock) if self.together else chosen[0]
            )
            results += (backtest.stake(choices, plan) for plan in self.plans)
        for result in results:
            tries.note(result.subject, {result.digest: 1})
        return results


def one_of_each(
    call: str,
    strategy: StrategySpec | Iterable[StrategySpec],
    stake: PlanSpec,
    at: str | None,
    together: bool,
) -> Entries:
    """The entries of a call that gives a single run."""
    if any(isinstance(each, list | tuple) for each in (stake, at, None if together else strategy)):
        instead = "use compare" if call == "run" else f"call {call} for each"
        raise BacktestError(f"{call} takes one strategy and one plan. For several, {instead}.")
    loaded = strategy if together else load_strategy(cast(StrategySpec, strategy))
    return Entries.of(loaded, stake, together)


def compare_all(
    entries: Entries,
    matches: Matches,
    timings: list[Settings],
    progress: Progress | None,
    save: bool = False,
) -> Comparison:
    results: list[RunResult] = []
    seal = seal_on(matches)
    for place, settings in enumerate(timings):
        results += entries.run(matches, settings, seal, part_of(progress, place, len(timings)))
    comparison = Comparison(results)
    if save:
        from backtester.runs.saved_runs import save_runs

        save_runs(comparison)
    return comparison


@shows_settings
def compare(
    strategies: StrategySpec | Iterable[StrategySpec],
    matches: Matches,
    *,
    stake: PlanSpec | Iterable[PlanSpec] = "fixed:1",
    at: str | Iterable[str] | None = None,
    together: bool = False,
    save: bool = False,
    progress: Progress | None = None,
    **settings: Unpack[Keywords],
) -> Comparison:
    """Run every strategy under every staking plan, and judge the runs together.

    Args:
        strategies: One strategy or several, each given as for `run`.
        matches: The matches from `load` or `simulate`.
        stake: One staking plan or several, like `["fixed:1", "kelly"]`.
        at: One time before kick-off or several, like `["24h", "60m"]`. Needs timed prices.
        together: Whether the strategies make one run, on one bank.
        save: Whether to keep the results among the saved runs.
        progress: A function that is called with the work done and the total.
        **settings

    Returns:
        A `Comparison`: a sequence of `RunResult`, with `to_frame()`, `differences`, `contests`,
        `market_tests` and `plot()`.

    Example:
        from backtester import compare, simulate

        print(compare(["favourite", "draw"], simulate(), odds="max").to_frame())
    """
    entries = Entries.of(strategies, stake, together)
    return compare_all(entries, matches, timings_of(at, settings), progress, save)


@shows_settings
def run(
    strategy: StrategySpec | Iterable[StrategySpec],
    matches: Matches,
    *,
    stake: PlanSpec = "fixed:1",
    at: str | None = None,
    together: bool = False,
    save: bool = False,
    progress: Progress | None = None,
    **settings: Unpack[Keywords],
) -> RunResult:
    """Backtest one strategy, or several on one bank.

    Args:
        strategy: A `Strategy` class or instance, or any text that the command takes, like
            "elo:k=30" or a rule. With `together`, a list of strategies.
        matches: The matches from `load` or `simulate`.
        stake: The staking plan, like "fixed:1" or "kelly:0.25", or a `StakingPlan`.
        at: How long before kick-off to bet, like "24h". Needs timed prices.
        together: Whether several strategies share one bank.
        save: Whether to keep the result among the saved runs.
        progress: A function that is called with the work done and the total.
        **settings

    Returns:
        A `RunResult`. It has the figures, like `roi` and `verdict`; the DataFrames `ledger`,
        `legs`, `forecasts`, `by("season")`, `grid("league", "season")` and `conditions()`;
        `strategy`, the copy that ran; `to_dict()` and `plot()`.

    Example:
        from backtester import run, simulate

        result = run("back home if odds < 2", simulate(), stake="percent:1", bank=500)
        print(result.roi, result.verdict)
    """
    entries = one_of_each("run", strategy, stake, at, together)
    return compare_all(entries, matches, timings_of(at, settings), progress, save)[0]
