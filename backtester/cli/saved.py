"""backtest runs, show and compare"""

import sys
from typing import Annotated

from typer import Argument

from backtester.cli.options import Format, FormatOption, option, shared_options
from backtester.cli.output import ReportOptions


def runs(
    delete: Annotated[list[int] | None, option("Delete this run.", "ID")] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """List the saved runs, or delete some."""
    from backtester.reports.console import notice
    from backtester.reports.export import to_csv, to_json
    from backtester.reports.listings import print_saved_runs
    from backtester.runs.saved import delete_runs, saved_runs

    if delete:
        delete_runs(delete)
        notice(f"Deleted: {', '.join(map(str, delete))}.")
    elif format is Format.TABLE:
        print_saved_runs(saved_runs())
    else:
        sys.stdout.write((to_json if format is Format.JSON else to_csv)(saved_runs()))


@shared_options
def show(
    run: Annotated[int, Argument(metavar="ID", help="The number of a saved run.", min=1)],
    output: ReportOptions,
    source: Annotated[
        bool, option("Print the strategy's code as it was.", None, "--source")
    ] = False,
) -> None:
    """Report a saved run, without replaying it."""
    from backtester.runs.saved import saved_source

    if source:
        print(saved_source(run))
    else:
        _report([run], output)


@shared_options
def compare(
    runs: Annotated[list[int], Argument(metavar="ID...", help="The numbers of saved runs.", min=1)],
    output: ReportOptions,
) -> None:
    """Compare saved runs, without replaying them."""
    _report(runs, output)


def _report(runs: list[int], output: ReportOptions) -> None:
    from backtester.runs.comparison import Comparison
    from backtester.runs.saved import saved_run

    output.check()
    output.show(Comparison(map(saved_run, dict.fromkeys(runs))))
