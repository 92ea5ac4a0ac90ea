"""backtest reproduce"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from backtester.cli.options import (
    DataOptions,
    Force,
    Format,
    FormatOption,
    Jobs,
    ReportFolder,
    Scheduler,
    Seed,
    Text,
    option,
    shared_options,
)
from backtester.cli.output import emit, printing_last
from backtester.errors import BacktestError

reproduce = Typer(help="Rerun a paper's experiments, and test its claims.", no_args_is_help=True)


@reproduce.command("cost-sensitive")
@shared_options
def cost_sensitive(
    data: DataOptions,
    *,
    seasons: Annotated[Text, option("By default the paper's, 2010-2016.", "YEARS")] = None,
    odds: Annotated[Text, option("By default the paper's five bookmakers.", "SOURCE")] = None,
    tables: Annotated[str, Option(help="Which tables, like 3-5 or 6.", metavar="N-N")] = "3-6",
    costs: Annotated[
        list[str] | None,
        option(
            "balanced, odds, or a matrix like [[0,1],[2,0]]; repeat it for several. By default "
            "both kinds. Table 6 has the first.",
            "COSTS",
        ),
    ] = None,
    runs: Annotated[int, Option(help="Runs of each experiment.", metavar="N")] = 100,
    quick: Annotated[bool, option("A few small runs, in under a minute.", None, "--quick")] = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    output: ReportFolder = None,
    force: Force = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Tables 3 to 6 of Talattinis et al., and the same models on the next three seasons."""
    from backtester.datasets.overwriting import absolute
    from backtester.reports.console import notice, progress_bar
    from backtester.reports.papers import cost_sensitive as report
    from backtester.studies.papers import cost_sensitive as paper

    numbers = paper.table_numbers(tables)
    readings = paper.cost_readings(costs or ())
    if output:
        # Matplotlib comes with these, and is slow to import.
        from backtester.reports.papers.cost_sensitive_page import check_folder, write_page

        output = absolute(output)
        check_folder(output, numbers, force)
    matches = (data if data.league or data.demo else replace(data, league=[paper.LEAGUE])).load()
    first = int(matches.season.min())
    usual_seasons, usual_odds = (
        (f"{first}-{first + 6}", "avg") if data.demo else (paper.SEASONS, paper.ODDS)
    )
    with progress_bar("Evolving") as progress:
        study = paper.reproduce_cost_sensitive(
            matches,
            tables=numbers,
            costs=readings,
            runs=runs,
            quick=quick,
            seasons=seasons or usual_seasons,
            odds=odds or usual_odds,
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


@reproduce.command("svm")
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
