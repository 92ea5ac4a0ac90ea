"""backtest run"""

import sys
from contextlib import redirect_stdout
from typing import Annotated

from typer import Argument

from backtester.cli.options import (
    Ats,
    BettingOptions,
    DataOptions,
    SeasonsOption,
    Stakes,
    Together,
    shared_options,
)
from backtester.cli.output import ReportOptions, Save, saving


@shared_options
def run(
    strategies: Annotated[
        list[str],
        Argument(
            metavar="STRATEGY...",
            help="A built-in name, a rule in quotes, FILE.rules, FILE.py or FILE.py:Class, then "
            "optionally :key=value,key=value.",
        ),
    ],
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
    from backtester.runs.run import compare
    from backtester.strategies.loading.specs import anchored

    output = output.checked()
    matches = data.load()
    # What a strategy prints must not end up in the JSON.
    with redirect_stdout(sys.stderr), progress_bar("Replaying") as progress:
        results = compare(
            list(map(anchored, strategies)),
            matches,
            stake=list(map(anchored, stake or ["fixed:1"])),
            at=at,
            together=together,
            seasons=seasons,
            progress=progress,
            **betting.settings(),
        )
    if save:
        from backtester.runs.saved_runs import save_runs

        with saving(results):
            save_runs(results)
    output.show(results)
