"""backtest run and validate"""

import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from backtester.cli.options import (
    Ats,
    BettingOptions,
    DataOptions,
    SeasonsOption,
    Stakes,
    Texts,
    Together,
    shared_options,
)
from backtester.cli.output import ReportOptions, Save, saved_notice, saving

if TYPE_CHECKING:
    from backtester.runs.run import Entries

Strategies = Annotated[
    list[str],
    Argument(
        metavar="STRATEGY...",
        help="A built-in name, a rule in quotes, FILE.rules, FILE.py or FILE.py:Class, then "
        "optionally :key=value,key=value.",
    ),
]


def _entries(strategies: list[str], stake: Texts, together: bool) -> "Entries":
    from backtester.runs.run import Entries
    from backtester.strategies.loading.specs import anchored

    specs, plans = (list(map(anchored, each)) for each in (strategies, stake or ["fixed:1"]))
    return Entries.of(specs, plans, together)


@shared_options
def run(
    strategies: Strategies,
    data: DataOptions,
    *,
    seasons: SeasonsOption = None,
    stake: Stakes = None,
    at: Ats = None,
    together: Together = False,
    betting: BettingOptions,
    output: ReportOptions,
    save: Save = True,
) -> None:
    """Backtest strategies, and compare them."""
    from backtester.reports.console import progress_bar
    from backtester.runs.run import compare_all, timings_of

    output = output.checked()
    matches, timings = data.load(), timings_of(at, betting.settings() | {"seasons": seasons})
    output.check_breakdowns(matches, timings[0])
    # What a strategy prints must not end up in the JSON.
    with redirect_stdout(sys.stderr), progress_bar("Replaying") as progress:
        results = compare_all(_entries(strategies, stake, together), matches, timings, progress)
    if save:
        from backtester.runs.saved_runs import save_runs

        with saving(results):
            save_runs(results)
    output.show(results)


@shared_options
def validate(
    strategies: Strategies,
    data: DataOptions,
    *,
    seasons: SeasonsOption = None,
    stake: Stakes = None,
    at: Ats = None,
    together: Together = False,
    betting: BettingOptions,
    output: ReportOptions,
    save: Annotated[bool, Option(help="Has no effect: a validation is always saved.")] = True,
) -> None:
    """Backtest a choice on the sealed seasons. Each validation counts against the next."""
    from backtester.reports.console import progress_bar
    from backtester.runs.run import timings_of
    from backtester.runs.validation import validate_all

    output = output.checked()
    matches, timings = data.load(), timings_of(at, betting.settings() | {"seasons": seasons})
    output.check_breakdowns(matches, timings[0])
    with redirect_stdout(sys.stderr), progress_bar("Replaying") as progress:
        results = validate_all(_entries(strategies, stake, together), matches, timings, progress)
    saved_notice(results)
    output.show(results)
