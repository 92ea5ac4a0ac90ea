"""Validation: a backtest on the sealed seasons alone, which is always saved."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Unpack

import numpy as np

from backtester.engine.replay import Progress
from backtester.errors import BacktestError
from backtester.market.matches import Matches
from backtester.runs import tries
from backtester.runs.closing_only import for_prices
from backtester.runs.comparison import Comparison
from backtester.runs.result import RunResult
from backtester.runs.run import (
    Backtest,
    Entries,
    PlanSpec,
    StrategySpec,
    offers_of,
    one_of_each,
    part_of,
    seal_on,
    timings_of,
)
from backtester.runs.saved_runs import save_runs
from backtester.runs.scope import Scope, scored_matches
from backtester.runs.seal import Seal, command, first_to_seal
from backtester.runs.settings import Keywords, Settings, shows_settings
from backtester.runs.storage.saved_tries import saved_tries
from backtester.strategies.loading.origin import is_built_in, named_extras

_BESIDE = ("bets", "roi", "roi_low", "roi_high", "clv", "outlook", "grade")


def validate_all(
    entries: Entries, matches: Matches, timings: list[Settings], progress: Progress | None
) -> Comparison:
    """Validate every strategy under every plan, at each time before kick-off."""
    if any(strategy._is_real_bets for strategy in entries.strategies):
        raise BacktestError("A list of real bets is never sealed, so use run, with --seasons.")
    results: list[RunResult] = []
    for place, settings in enumerate(timings):
        seal = _needed_seal(matches)
        offers = offers_of(matches, for_prices(settings, matches))
        on_sealed = replace(seal, validating=True)
        scored_matches(matches, settings.scored_seasons, on_sealed)  # to fail before any work
        usable = scored_matches(matches, settings.scored_seasons, None) & seal.allows(matches)
        first, second = (part_of(progress, 2 * place + n, 2 * len(timings)) for n in (0, 1))
        # The open seasons go first, so that a strategy that fails does not spend the seal.
        has_open = (usable & offers.priced if offers.priced.any() else usable).any()
        before = entries.run(matches, settings, seal, first) if has_open else []
        after = entries.run(matches, settings, on_sealed, second)
        for result, earlier in zip(after, before, strict=False):
            figures = {name: getattr(earlier, name) for name in _BESIDE}
            if earlier.unpriced_table:
                figures["strikes"] = asdict(earlier.strikes)
            result.open_seasons = {"data": earlier.scope.describe(), **figures}
        for result, (strategies, plan) in zip(after, entries.of_each_run(), strict=True):
            # On seasons that nobody has seen, only a leak is left to dispute a profit.
            result.disputable = not is_built_in(plan) or any(
                not is_built_in(each) or named_extras(each, matches.extras) for each in strategies
            )
        results += after
    comparison = Comparison(results)
    save_runs(comparison)
    return comparison


def spent_by_validating(rule: str, matches: Matches, settings: Settings) -> tuple[Scope, int]:
    """The matches that a rule's validation would be on, and the tries that it would allow for."""
    scope = Backtest.of(matches, settings, replace(_needed_seal(matches), validating=True)).scope
    unmade = tries.Contender(tries.Subject.of(rule, scope), None, True, lambda _: np.empty(0, int))
    return scope, unmade.count_others(saved_tries(), tries.noted())


def _needed_seal(matches: Matches) -> Seal:
    if seal := seal_on(matches):
        return seal
    years = sorted(set(matches.season.tolist()))
    example = command(f"{first_to_seal(years)}-", matches.truth is not None)
    raise BacktestError(f"No seasons are sealed, so there are none to validate on. Try: {example}")


@shows_settings
def validate(
    strategy: StrategySpec | Iterable[StrategySpec],
    matches: Matches,
    *,
    stake: PlanSpec = "fixed:1",
    at: str | None = None,
    together: bool = False,
    save: bool = True,
    progress: Progress | None = None,
    **settings: Unpack[Keywords],
) -> RunResult:
    """Backtest one strategy on the sealed seasons alone. Every validation counts against the next.

    Args:
        strategy: A `Strategy` class or instance, or any text that the command takes, like
            "elo:k=30" or a rule. With `together`, a list of strategies.
        matches: The matches from `load` or `simulate`, with the open seasons too.
        stake: The staking plan, like "fixed:1" or "kelly:0.25", or a `StakingPlan`.
        at: How long before kick-off to bet, like "24h". Needs timed prices.
        together: Whether several strategies share one bank.
        save: Has no effect: a validation is always saved.
        progress: A function that is called with the work done and the total.
        **settings

    Returns:
        A `RunResult`, as from `run`. Its `open_seasons` has the main figures of the other seasons.

    Example:
        from backtester import seal, simulate, validate

        seal("2022-", demo=True)
        print(validate("back home if odds < 2", simulate()).grade)
        seal(open=True, demo=True)
    """
    entries = one_of_each("validate", strategy, stake, at, together)
    return validate_all(entries, matches, timings_of(at, settings), progress)[0]
