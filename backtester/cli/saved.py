"""backtest runs, show and compare"""

from typing import Annotated

from typer import Argument

from backtester.cli.options import Format, FormatOption, option, shared_options
from backtester.cli.output import ReportOptions, emit


def runs(
    delete: Annotated[list[int] | None, option("Delete this run.", "ID")] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """List the saved runs, or delete some."""
    from backtester.reports.console import notice
    from backtester.reports.listings import saved_runs_report
    from backtester.runs.saved_runs import delete_runs, saved_runs

    if delete:
        delete_runs(delete)
        notice(f"Deleted: {', '.join(map(str, delete))}.")
    else:
        emit(format, saved_runs(), saved_runs_report, list, list)


@shared_options
def show(
    run: Annotated[str, Argument(metavar="ID", help="The number of a saved run, or last.")],
    output: ReportOptions,
    source: Annotated[
        bool, option("Print the strategy's code as it was.", None, "--source")
    ] = False,
) -> None:
    """Report a saved run, without replaying it."""
    from backtester.runs.saved_runs import run_number, saved_source

    if source:
        print(saved_source(run_number(run)))
    else:
        _report([run], output)


@shared_options
def compare(
    runs: Annotated[
        list[str], Argument(metavar="ID...", help="The numbers of saved runs, or last.")
    ],
    output: ReportOptions,
) -> None:
    """Compare saved runs, without replaying them."""
    _report(runs, output)


def _report(runs: list[str], output: ReportOptions) -> None:
    from backtester.runs.comparison import Comparison
    from backtester.runs.saved_runs import run_number, saved_run

    output.checked().show(Comparison(map(saved_run, dict.fromkeys(map(run_number, runs)))))
