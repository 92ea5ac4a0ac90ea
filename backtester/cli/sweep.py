"""backtest sweep"""

import sys
from contextlib import redirect_stdout
from typing import Annotated

from typer import Argument, Option

from backtester.cli.options import (
    At,
    BettingOptions,
    DataOptions,
    Format,
    FormatOption,
    Jobs,
    Resume,
    Scheduler,
    SeasonsOption,
    Stake,
    option,
    pairs,
    shared_options,
)
from backtester.cli.output import PageOptions, Save, emit, printing_last, saving
from backtester.errors import BacktestError


@shared_options
def sweep(
    strategy: Annotated[str, Argument(metavar="STRATEGY", help="As for run.")],
    *,
    param: Annotated[
        list[str] | None,
        option(
            "Values to try: max_odds=1.5,2,2.5 or max_odds=1.5:3:0.25. Repeat for a grid.",
            "NAME=VALUES",
        ),
    ] = None,
    setting: Annotated[
        list[str] | None, option("A whole setting to try, instead of a grid. Repeat it.", "A=1,B=2")
    ] = None,
    drop_each: Annotated[
        bool, option("Also try it without each of its features.", None, "--drop-each")
    ] = False,
    choose_by: Annotated[
        str, Option(help="rating, roi, clv, rps, log-loss or FILE.py:FUNCTION.", metavar="FIGURE")
    ] = "rating",
    data: DataOptions,
    seasons: SeasonsOption = None,
    stake: Stake = "fixed:1",
    at: At = None,
    betting: BettingOptions,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: Resume = False,
    format: FormatOption = Format.TABLE,
    page: PageOptions,
    save: Save = True,
) -> None:
    """Try many settings of a strategy, allowing for luck."""
    from backtester.reports.console import notice, progress_bar
    from backtester.reports.studies import study_page
    from backtester.reports.sweep import sweep_document, sweep_report, sweep_rows
    from backtester.strategies.loading.specs import anchored
    from backtester.studies.sweep import sweep

    if param and setting:
        raise BacktestError("--param makes a grid, and --setting a list. Give one or the other.")
    page = page.checked()
    grid, matches = setting or pairs("--param", param), data.load()
    with redirect_stdout(sys.stderr), progress_bar("Sweeping") as progress:
        found = sweep(
            anchored(strategy),
            matches,
            grid,
            choose_by=anchored(choose_by),
            drop_each=drop_each,
            stake=anchored(stake),
            at=at,
            seasons=seasons,
            jobs=jobs,
            scheduler=scheduler,
            resume=resume or (None if save else False),
            progress=progress,
            **betting.settings(),
        )
    for reason in found.left_out if format is Format.CSV else ():
        notice(reason)
    if save:
        with saving([run for run in (found.walk_forward, found.best) if run]):
            found.save()
    with printing_last(emit, format, found, sweep_report, sweep_document, sweep_rows):
        page.write(lambda: study_page(sweep_report(found), found.walk_forward, found.best))
