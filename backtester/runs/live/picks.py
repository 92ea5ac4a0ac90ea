"""Picks: replay history, then offer the coming fixtures to the same strategy."""

from __future__ import annotations

import datetime as dt
import inspect
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from backtester.datasets.bets.recorded_bet import RecordedBet
from backtester.datasets.files import Input, printable
from backtester.datasets.loading import load
from backtester.engine.reasons import Reason
from backtester.engine.replay import Decisions, Progress, replay
from backtester.engine.settled import BankPosition
from backtester.engine.shared_selections import OpenStakes
from backtester.engine.staking import StakingPlan
from backtester.engine.strategy import Strategy
from backtester.engine.user_code import is_users
from backtester.errors import BacktestError
from backtester.market.arrays import Bools
from backtester.market.matches import Matches
from backtester.market.offers import Offers
from backtester.market.selections import CODES, Selection, selection_named
from backtester.market.sources import PINNACLE, PINNACLE_STALE_FROM
from backtester.recorded.matching import MatchFinder
from backtester.runs import tries
from backtester.runs.closing_only import for_prices
from backtester.runs.live.current_time import Moment
from backtester.runs.live.open_fixtures import READING, OpenFixtures, open_fixtures
from backtester.runs.live.pick import COLUMNS, pick_row, picks_in
from backtester.runs.live.triggers import Values, triggers, values_in_words
from backtester.runs.money_notes import why_unsized
from backtester.runs.result import RunResult
from backtester.runs.run import (
    Backtest,
    Choices,
    PlanSpec,
    StrategySpec,
    seal_for,
    seal_on,
    several,
)
from backtester.runs.scope import Scope, digest
from backtester.runs.seal import command
from backtester.runs.settings import Settings, shows_settings
from backtester.runs.storage.saved_tries import save_tries
from backtester.runs.storage.sqlite import StoreError
from backtester.strategies.loading.specs import load_plan, load_strategies, name_of

if TYPE_CHECKING:
    import pandas as pd

LIVE, BACKDATED, SIMULATED = "live", "backdated", "simulated"


@dataclass(frozen=True)
class System:
    """One of the strategies behind some picks."""

    name: str  # which tells it from the others
    file: str  # that it was loaded from; empty for a built-in one
    backtest: RunResult


@dataclass(frozen=True, eq=False, repr=False)
class Picks:
    """The bets to place now. Iterate over it, or take `to_frame()`."""

    bets: list[RecordedBet]
    values: list[list[Values]]  # for each bet of a rule, what its names stood for in each match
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
    systems: list[System]

    def __iter__(self) -> Iterator[RecordedBet]:
        return iter(self.bets)

    def __len__(self) -> int:
        return len(self.bets)

    def __repr__(self) -> str:
        title = f"{len(self)} picks of {self.backtest.name}, as of {self.as_of}"
        return "\n".join([title, *map(str, self), *self.notices])

    def rows(self) -> list[dict[str, Any]]:
        return [
            pick_row(pick) | {"values": "; ".join(filter(None, map(values_in_words, values)))}
            for pick, values in zip(self.bets, self.values, strict=True)
        ]

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.rows(), columns=[*COLUMNS, "values"])


def _early(offers: Offers, view: OpenFixtures) -> Bools:
    """Which fixtures are offered after some result that is not in yet."""
    known = offers.clock.known
    awaited = known[known > view.now]
    return np.asarray(offers.clock.offered >= awaited.min(initial=known.max()))


def _file_of(spec: StrategySpec, strategy: Strategy) -> str:
    if isinstance(spec, str | Path):
        found = re.match(r".*?\.(py|json|rules)(?=:|$)", str(spec).strip())
        file = found and found[0]
    else:
        module = sys.modules.get(type(strategy).__module__)
        file = getattr(module, "__file__", None) if is_users(type(strategy)) else None
    return printable(str(Path(file).expanduser().resolve())) if file else ""


def _choices_on(name: str, offers: Offers, said: Decisions, which: Bools) -> Choices:
    return Choices.of(name, offers, said.on(which))


def _refused(choices: Choices) -> Choices:
    """The bets of a strategy whose backtest is suspect."""
    refused = choices.refused + Counter({Reason.SUSPECT: len(choices.bets)})
    return replace(choices, bets=choices.bets.take(np.empty(0, int)), refused=refused)


def _count_as_tries(backtests: Sequence[RunResult], save: bool) -> list[str]:
    """Each week's backtest of one system is the same try. Returns a notice if saving fails."""
    for each in backtests:
        terms = each.name, each.stake, each.source, repr(replace(each.settings, bank=None))
        tries.note_series(each.subject, [each.digest], digest(*terms, *each.scope.seasons))
    try:
        if save:
            save_tries([each.subject for each in backtests])
    except StoreError as error:
        return [f"The backtest is not counted among your tries. {error}"]
    return []


def _open_stakes(
    book: BankPosition | None, matches: Matches, systems: Sequence[System]
) -> OpenStakes:
    """The journal's open singles on these matches."""
    stakes: dict[tuple[int, Selection, bool], dict[int, float]] = defaultdict(
        lambda: defaultdict(float)
    )
    if not (book and book.open_bets):
        return stakes
    schedule, numbers = (
        MatchFinder(matches),
        {each.backtest.name: n for n, each in enumerate(systems)},
    )
    for bet in book.open_bets:
        if bet.selection in CODES and (row := schedule.row(bet.legs[0])) is not None:
            on = row, selection_named(bet.selection, bet.line), bet.is_lay
            stakes[on][numbers.get(bet.strategy, -1)] += bet.stake
    return stakes


def picks(
    strategy: StrategySpec | Iterable[StrategySpec],
    matches: Matches,
    fixtures: Input | Iterable[Input] | None = None,
    *,
    stake: PlanSpec = "fixed:1",
    as_of: Moment | None = None,
    new_teams: Collection[str] = (),
    together: bool = True,
    save: bool = False,
    standing: Callable[[Matches], BankPosition | None] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Picks:
    """Give the bets of one or more strategies on the coming fixtures.

    Args:
        strategy: One strategy or several, each given as for `run`.
        matches: The history that the strategies learn from.
        fixtures: Files or DataFrames. By default, the fixtures that `fetch` saved and any among the
            matches.
        stake: The staking plan, like "fixed:1" or "kelly:0.25", or a `StakingPlan`.
        as_of: The present, in UK time.
        new_teams: Teams that are really new, and not other spellings of known teams.
        together: Has no effect: several strategies always share one bank.
        save: Whether to keep the backtests among the saved tries.
        standing: A function of the matches that gives the real bank and its bets, for the plan and
            the stop-loss.
        progress: A function that is called with the work done and the total.
        **settings
        columns: As for `load`, for the fixtures.
        date_order: As for `load`, for the fixtures.
        zone: As for `load`, for the fixtures.
        odds_format: As for `load`, for the fixtures.
        aliases: As for `load`, for the fixtures.
        extra: As for `load`, for the fixtures.
        known: As for `load`, for the fixtures.

    Returns:
        `Picks`, with `bets`, `values`, `notices`, `unmatched`, `backtest` and `to_frame()`.
    """
    if not isinstance(matches, Matches) or isinstance(fixtures, Matches):
        raise BacktestError("picks takes history from load(), and fixtures as files or DataFrames.")
    choices = {name: options.pop(name) for name in READING if name in options}
    settings, plan = for_prices(Settings.of(options), matches), load_plan(stake)
    loaded = [(s, _file_of(spec, s)) for spec in several(strategy) for s in load_strategies(spec)]
    if not loaded:
        raise BacktestError("picks needs at least one strategy.")
    view = open_fixtures(matches, fixtures, as_of, new_teams, settings, choices)
    seal = seal_for((each for each, _ in loaded), seal_on(matches))
    sealed = seal.holds(view.matches) if seal else np.zeros(len(view.matches), bool)
    if seal and as_of is not None and (sealed[-1] or sealed[view.coming].any()):
        raise BacktestError(
            f"--as-of {as_of} is inside the sealed seasons, {seal.seasons}. Give an earlier day, "
            f"or end the seal with: {command('--open', seal.demo)}"
        )
    book = standing(view.matches) if standing else None
    if book is None and settings.stop_loss is not None:
        raise BacktestError(
            "A stop-loss on picks goes by the journal's bets, which were not read. "
            "In Python, pass standing=lambda results: journal(results).standing."
        )
    if book and (held := book.cash) is not None and settings.bank is None:
        if held <= 0:
            raise BacktestError(
                f"The journal's bank has {held:,.2f} to bet with. Deposit more, or give --bank."
            )
        settings = replace(settings, bank=held)
    # The cash of today is no reason to cut the record of a plan that does not compound.
    terms = settings if plan.compounds else replace(settings, bank=None)
    past = Backtest.of(view.matches, terms, seal=None)  # picks learn from sealed seasons
    offers, coming = past.offers, view.coming
    unpriced = int((coming & ~offers.priced).sum())
    if 0 < unpriced == coming.sum() and not any(each.takes_unpriced for each, _ in loaded):
        offers.check(coming)

    # A slate is offered whole, so a choice among its fixtures stands once some of them have begun.
    slates = np.isin(offers.clock.slate, offers.clock.slate[coming])
    scored, over = past.scored | slates, past.scored & view.matches.played
    whole = replace(past, scored=over, scope=Scope.of(offers, over))
    past = replace(past, scored=over & ~sealed, scope=Scope.of(offers, over & ~sealed, seal))
    earlier, records, now, doubts = [], [], [], []
    for each, _ in loaded:
        said = replay(each, offers, scored, settings.seed, progress, settings.scored_seasons)
        choices_on = partial(_choices_on, name_of(each), offers, said)
        earlier.append(choices_on(past.scored))
        records.append(past.stake(earlier[-1], plan))
        doubt = next(iter(records[-1].suspect), None)
        if not doubt and sealed[over].any() and whole.stake(choices_on(over), plan).suspect:
            doubt = "That shows only with the sealed seasons, and validate would say why."
        to_place = _choices_on(name_of(each), offers, replace(said, stated=None), coming)
        now.append(_refused(to_place) if doubt else to_place)
        if doubt:
            doubts.append(
                f"Nothing is staked for {name_of(each)}: its backtest is suspect. {doubt}"
            )
    chosen = Choices.together(now, offers.clock)
    systems = list(map(System, chosen.part_names, (file for _, file in loaded), records))
    backtest = records[0]
    if len(records) > 1:
        backtest = past.stake(Choices.together(earlier, offers.clock), plan)
    unsaved = _count_as_tries([*records, backtest], save)

    # No stake comes back in time to pay for another: they are all placed now.
    clock = replace(offers.clock, known=np.full_like(offers.clock.known, np.datetime64("9999")))
    bankroll = replace(
        settings.bankroll(plan),
        standing=book,
        open_stakes=_open_stakes(book, view.matches, systems),
    )
    ledger = bankroll.play(chosen.bets, clock)
    bets = picks_in(offers, ledger, chosen.part_names, _early(offers, view), bankroll.shrink)
    notices = [*view.notices, *_unsized(now, plan), *_cautions(bets, settings, book)]
    if backtest.level_table is not None:
        notices.append(
            f"{plan} goes by the settled bets that you confirmed in the journal, of every system: "
            f"{len(book.settled) if book else 0:,}."
        )
    notices += [*doubts, *unsaved]
    return Picks(
        bets=bets,
        values=triggers(ledger, [each for each, _ in loaded], offers, coming),
        as_of=dt.datetime.fromisoformat(str(view.now)),
        kind=SIMULATED if matches.truth is not None else LIVE if as_of is None else BACKDATED,
        bank=ledger.start,
        fixtures=int(coming.sum()) - unpriced,
        history_ends=view.matches.date[view.matches.played].max().item(),
        passed_over=dict(view.passed_over) | ({"unpriced": unpriced} if unpriced else {}),
        counts=chosen.counts(ledger.counts),
        unmatched=view.unmatched,
        notices=notices,
        backtest=backtest,
        systems=systems,
    )


def _unsized(chosen: Iterable[Choices], plan: StakingPlan) -> Iterator[str]:
    for each in chosen:
        if plan.needs_probability and len(each.bets) and np.isnan(each.bets.legs.probability).all():
            yield why_unsized(each.name, str(plan), each.lacks_record)


def _cautions(
    bets: Iterable[RecordedBet], settings: Settings, book: BankPosition | None
) -> Iterator[str]:
    stale = sum(
        PINNACLE in re.split("[+,]", pick.bookmaker)
        and np.datetime64(pick.date) >= PINNACLE_STALE_FROM
        for pick in bets
    )
    if stale:
        yield (
            f"Pinnacle's prices are stale from {PINNACLE_STALE_FROM}, and may not be on offer. "
            f"Picks at them: {stale:,}. Check each price before you bet."
        )
    if settings.stop_loss is not None and book and not book.settled:
        yield "--stop-loss goes by the bets that you confirm in the journal. None is settled yet."


shows_settings(picks, *(inspect.signature(load).parameters[name] for name in READING))
