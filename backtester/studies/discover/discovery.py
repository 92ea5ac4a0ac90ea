"""A search of rules: what following it would have earned, and only then the best of all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from numbers import Integral
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from backtester.analysis.verdict import LEVEL, chance, dispute, warning
from backtester.engine.execution import strike
from backtester.engine.orders import Orders
from backtester.engine.replay import Progress
from backtester.engine.staking import StakingPlan
from backtester.errors import BacktestError, unknown
from backtester.market.arrays import Floats, Ints, group_numbers
from backtester.market.matches import Matches
from backtester.market.table import Table
from backtester.runs import tries
from backtester.runs.bet_keys import key_of_each
from backtester.runs.result import RunResult
from backtester.runs.run import Backtest, Choices, PlanSpec, seal_on
from backtester.runs.saved_runs import save_runs
from backtester.runs.scope import digest
from backtester.runs.settings import Keywords, Settings, shows_settings
from backtester.strategies.loading.specs import load_plan
from backtester.strategies.rules.names import Labels
from backtester.strategies.rules.rule import Rule
from backtester.studies.discover.choices import Typed, bets_named, feature_columns
from backtester.studies.discover.gains import RANKINGS, Gains
from backtester.studies.discover.scoring import REDRAWS, RuleSearch, Task, run_task
from backtester.studies.discover.shortlist import Shortlist
from backtester.studies.discover.space import Space
from backtester.studies.trials import season_figures, season_openings
from backtester.studies.workers import map_tasks

if TYPE_CHECKING:
    import pandas as pd

NAME = "discover"
MOST_RULES = 2 * 10**9
_WORTH_WORKERS = 4 * 10**11  # rules times matches, below which starting processes does not pay
_SCORING_COST = 2000  # in matches: scoring the rules takes about as long as adding up so many
_NONE = np.empty(0, int)
_SHARES = 4  # of the blocks, for each bet's redraws and for the real search


@dataclass(frozen=True)
class FoundRule:
    """One rule, as `run` reports it on the matches that chose it."""

    rule: str
    bets: int
    profit: float
    roi: float | None
    clv: float | None
    clv_placebo: float | None
    outlook: float | None
    score: float
    p_searched: float  # the chance that the whole search finds as good a rule, with no edge in any

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


@dataclass(frozen=True)
class Season:
    """One season, bet with the rules that were best before it opened."""

    season: str
    rules: list[str]
    bets: int
    profit: float
    roi: float | None
    outlook: float | None


@dataclass(frozen=True, repr=False)
class Discovery:
    evaluated: int  # how many rules were scored
    rules: list[FoundRule]  # the best first
    walk_forward: RunResult | None  # None with only one season
    seasons: list[Season]
    best: RunResult  # of the first rule
    rank: str
    features: list[str]
    selections: list[str]
    notes: list[str]

    @property
    def verdict(self) -> str:
        """On the best rule in hindsight."""
        doubts = "".join([f"{warning(run.suspect)} " for run in self.runs if run.suspect][-1:])
        p = self.rules[0].p_searched
        answer = "unlikely to be luck" if p < LEVEL else "what luck alone could give"
        bound = "at most " if p == 1 / (REDRAWS + 1) else ""
        others = self.best.tried - self.evaluated
        besides = dispute(self.best.evidence)
        if others > 0:
            besides += f" That leaves out your other tries: {others:,}."
        return (
            f"{doubts}The best of {self.evaluated:,} rules by {self.rank.replace('clv', 'CLV')} is "
            f"{answer}: with no edge in any of them, the chance of a best this good is "
            f"{bound}{chance(p)}.{besides if p < LEVEL else ''}"
        )

    @property
    def caveats(self) -> list[str]:
        """What was left out, and the best rule's cautions that the headline's run lacks."""
        given = self.walk_forward.cautions if self.walk_forward else []
        return self.notes + [each for each in self.best.cautions if each not in given]

    @property
    def rows(self) -> list[dict[str, Any]]:
        return list(map(asdict, self.rules))

    def to_frame(self) -> pd.DataFrame:
        """A row for each rule."""
        import pandas as pd

        return pd.DataFrame(self.rows)

    @property
    def runs(self) -> list[RunResult]:
        return [run for run in (self.walk_forward, self.best) if run]

    def save(self) -> None:
        """Keep the two runs, and count the search among the tries on these matches."""
        save_runs(self.runs)

    def __repr__(self) -> str:
        first = self.walk_forward or "Choosing on past seasons needs at least two seasons."
        best = f"Best in hindsight: {self.best.name}"
        return "\n".join([f"{first}\n", best, self.verdict, *self.caveats, *self.best.advice])


def plan_search(
    backtest: Backtest,
    features: Typed = None,
    selections: Typed = None,
    conditions: int = 3,
    rank: str = "profit",
    min_bets: int = 100,
) -> tuple[RuleSearch, list[str], list[str]]:
    """The search, the words for each of its bets, and notes on what was asked for in vain."""
    offers, opens = backtest.offers, season_openings(backtest)[1]
    order = offers.clock.result_order
    rows = order[(backtest.scored & offers.priced)[order]]
    if len(rows) < min_bets:
        raise BacktestError(
            f"A rule needs {min_bets:,} bets, and only {len(rows):,} matches have a price and a "
            "result. Load more, or lower --min-bets."
        )
    bets = bets_named(selections)
    if by_side := any(variants[0].side for variants in bets.values()):
        gains = {n: Gains.by_side(offers, rows, variants, rank) for n, variants in bets.items()}
    else:
        gains = {n: Gains.of(offers, rows, only.bets[0], rank) for n, (only,) in bets.items()}
    usable = {name: each for name, each in gains.items() if each.placed.sum() >= min_bets}
    lacks = "a price and a later closing price" if rank == "clv" else "a price"
    if not usable:
        raise BacktestError(f"No selection has {lacks} in {min_bets:,} of these matches.")
    columns = {
        name: replace(each, places=each.places[rows].ravel())
        if isinstance(each, Labels)
        else each[rows].ravel()
        for name, each in feature_columns(offers, features, by_side).items()
    }
    period = opens.searchsorted(offers.clock.known[rows]).astype(np.int32).repeat(1 + by_side)
    space = Space.of(columns, period, conditions, min_bets)
    if space.size * len(usable) > MOST_RULES:
        raise BacktestError(f"That makes over {MOST_RULES:,} rules. Allow fewer features.")
    left_out = {
        "they are missing or never vary": [n for n in columns if n not in space.features],
        f"too few matches have {lacks}": [name for name in gains if name not in usable],
    }
    notes = [f"Left out, as {why}: {', '.join(names)}." for why, names in left_out.items() if names]
    seed = backtest.settings.seed
    return (
        RuleSearch(space, [*usable.values()], period, len(opens) + 1, min_bets, seed),
        [*usable],
        notes,
    )


def _scored(
    search: RuleSearch, jobs: int | None, scheduler: str | None, progress: Progress | None
) -> tuple[Floats, Ints, Floats]:
    """`RuleSearch.real` over all the blocks, and the best score of each redrawn search."""
    work = np.cumsum([len(block.thirds) + 2 for block in search.space.blocks])
    ends = work.searchsorted(work[-1] * np.arange(1, _SHARES + 1) / _SHARES) + 1
    shares = [range(*bounds) for bounds in pairwise([0, *np.unique(ends).tolist()])]
    tasks = [Task(blocks, bet) for bet in (None, *range(len(search.gains))) for blocks in shares]
    if jobs is None:
        rules, matches = search.space.size * len(search.gains), len(search.period)
        jobs = -1 if rules * (matches + _SCORING_COST) > _WORTH_WORKERS else 1
    done: list[Any] = map_tasks(
        run_task, search, tasks, jobs=jobs, scheduler=scheduler, progress=progress
    )
    scores, winners = (np.hstack(each) for each in zip(*done[: len(shares)], strict=True))
    return scores, winners, np.max(done[len(shares) :], axis=0)


def _bets_of(backtest: Backtest, rules: Sequence[str]) -> Orders:
    """Those of some rules, with each bet once however many of them ask for it."""
    bets = Orders.joined([backtest.choose(Rule(rule)).bets for rule in rules])
    legs = bets.legs
    kinds = group_numbers(legs.row, legs.selection, legs.line, legs.lay)
    return bets.take(np.unique(kinds, return_index=True)[1])


def _walk_forward(
    backtest: Backtest, plan: StakingPlan, shortlist: Shortlist, top: int, searched: int
) -> tuple[RunResult | None, list[Season]]:
    years, matches = season_openings(backtest)[0].tolist(), backtest.offers.matches
    followed = {
        year: [each.rule for each in shortlist.best(period, top) if each.score > 0]
        for period, year in enumerate(years)
        if period >= shortlist.first_period
    }
    if not followed:
        return None, []
    pieces = [strike(backtest.offers, _NONE, [], _NONE)[0]]
    for year, rules in followed.items():
        its = replace(backtest, scored=backtest.scored & (matches.season == year))
        pieces += [_bets_of(its, rules)] if rules else []
    bets = Orders.joined(pieces).in_order(backtest.offers.clock.slate)
    choices = Choices(NAME + tries.WALK_FORWARD, None, bets, Counter(), Table({}, {}))
    result = backtest.stake(choices, plan)
    result.searched, result.is_rule = searched, True
    seasons = []
    for year, rules in followed.items():
        label, count, profit, roi, outlook = season_figures(result, matches, year)
        seasons.append(Season(label, rules, count, profit, roi, outlook))
    return result, seasons


def _note(key: str, evaluated: int, listed: Sequence[RunResult]) -> None:
    """Count the search among the tries, with the bets of the rules that it listed."""
    best = listed[0]
    subject = tries.Subject(NAME, frozenset(best.scope.parts), tries.TryKind.SEARCH)
    tries.note(subject, {key: evaluated - 1, best.digest: 1}, series=key)
    tries.noted().listed[key] = [key_of_each(run.bet_table, subject.parts) for run in listed]


def _check(rank: str, **counts: tuple[int, int, int]) -> None:
    if rank not in RANKINGS:
        raise unknown("ranking by", rank, RANKINGS)
    for name, (value, least, most) in counts.items():
        if not (isinstance(value, Integral) and least <= value <= most):
            raise BacktestError(f"{name} is {value}. Give a whole number from {least} to {most:,}.")


@shows_settings
def discover(
    matches: Matches,
    *,
    features: Typed = None,
    selections: Typed = None,
    conditions: int = 3,
    rank: str = "profit",
    min_bets: int = 100,
    top: int = 10,
    stake: PlanSpec = "fixed:1",
    at: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    save: bool = False,
    progress: Progress | None = None,
    **settings: Unpack[Keywords],
) -> Discovery:
    """Search every rule on some features, and allow for the luck of choosing the best.

    Args:
        matches: The matches from `load` or `simulate`.
        features: The features that the rules may test. None takes the default set.
        selections: The bets that the rules may make. By default, 1X2 and over or under 2.5.
        conditions: The most conditions in a rule. A band like `2 <= x < 3` is two.
        rank: What the rules are ranked by: "profit" or "clv".
        min_bets: The fewest bets that a rule needs.
        top: How many rules to list, and to follow in each season.
        stake: The staking plan, like "fixed:1" or "kelly:0.25", or a `StakingPlan`.
        at: How long before kick-off to bet, like "24h". Needs timed prices.
        jobs: How many worker processes to use. None uses all cores if the work is long enough.
        scheduler: The address of a Dask scheduler to send the work to.
        save: Whether to keep the result among the saved runs.
        progress: A function that is called with the work done and the total.
        **settings

    Returns:
        A `Discovery`, with `walk_forward`, `seasons`, `rules`, `evaluated`, `verdict` and
        `to_frame()`.
    """
    rank, plan = str(rank).lower(), load_plan(stake)
    _check(rank, conditions=(conditions, 1, 3), min_bets=(min_bets, 10, 10**7), top=(top, 1, 200))
    backtest = Backtest.of(matches, Settings.of({**settings, "at": at}), seal_on(matches))
    if rank == "clv" and backtest.offers.closing:
        raise BacktestError("Bets at closing prices have no CLV to rank by. Leave out --closing.")
    search, bets, notes = plan_search(backtest, features, selections, conditions, rank, min_bets)
    scores, winners, by_luck = _scored(search, jobs, scheduler, progress)
    shortlist = Shortlist(search, bets, scores, winners, matches.extras)

    listed, evaluated = shortlist.best(search.periods - 1, top), search.space.size * len(bets)
    runs = [backtest.stake(backtest.choose(Rule(rule)), plan) for rule, _ in listed]
    if not (best := runs[0]).bets:
        raise BacktestError(f"No rule places a bet at {plan}. {' '.join(best.remarks)}".strip())
    _note(digest(" ".join(bets + search.space.features), scores[-1]), evaluated, runs)
    rules = []
    for run, (rule, score) in zip(runs, listed, strict=True):
        run.best_of = evaluated
        p = (int((by_luck >= score).sum()) + 1) / (REDRAWS + 1)
        figures = run.bets, run.profit, run.roi, run.clv, run.clv_placebo, run.outlook
        rules.append(FoundRule(rule, *figures, round(score, 3), p))
    walk_forward, seasons = _walk_forward(backtest, plan, shortlist, top, evaluated)
    found = Discovery(
        evaluated, rules, walk_forward, seasons, best, rank, search.space.features, bets, notes
    )
    if save:
        found.save()
    return found
