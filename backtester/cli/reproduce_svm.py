"""backtest reproduce svm"""

from pathlib import Path
from typing import Annotated

from typer import Option

from backtester.cli.options import (
    DataOptions,
    Force,
    Format,
    FormatOption,
    Jobs,
    ReportFolder,
    Scheduler,
    Seed,
    option,
    shared_options,
)
from backtester.cli.output import emit, printing_last
from backtester.errors import BacktestError


@shared_options
def svm(
    data: DataOptions,
    *,
    ukraine: Annotated[
        Path | None,
        option("The paper's league, from David Schoch's football-data collection.", "FILE"),
    ] = None,
    odds: Annotated[str, Option(help="The prices to bet at.", metavar="SOURCE")] = "avg",
    quick: Annotated[bool, option("Only a few windows of each league.", None, "--quick")] = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    output: ReportFolder = None,
    force: Force = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Tables 1 and 2 of Tsakonas et al., and the same test on every window and with prices."""
    from backtester.datasets.files import fetched_seasons
    from backtester.datasets.overwriting import absolute
    from backtester.reports.console import notice, progress_bar
    from backtester.reports.papers import svm as report
    from backtester.studies import svm as paper

    others = bool(data.data or data.demo or data.league or fetched_seasons())
    if not (ukraine or others):
        raise BacktestError(f"There is no data. {report.UKRAINE} Or try --data, or --demo.")
    if output:
        # Matplotlib comes with these, and is slow to import.
        from backtester.reports.papers.svm_page import check_folder, write_page

        output = absolute(output)
        check_folder(output, force)
    matches = data.load() if others else None
    if matches is not None and not data.league:
        matches = paper.usual_leagues(matches)
    ukrainian = DataOptions([str(ukraine)]).load() if ukraine else None
    with progress_bar("Fitting") as progress:
        study = paper.reproduce_svm(
            matches,
            ukrainian,
            quick=quick,
            odds=odds,
            seed=seed,
            jobs=-1 if jobs is None else jobs,
            scheduler=scheduler,
            progress=progress,
        )
    with printing_last(
        emit, format, study, report.reproduction_report, report.document, report.rows
    ):
        if output:
            notice(f"Wrote {write_page(study, output, force=force)}.", style="dim")
