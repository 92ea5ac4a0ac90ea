"""backtest fetch"""

from typing import Annotated

from typer import Argument

from backtester.cli.options import Text, option
from backtester.errors import BacktestError


def fetch(
    leagues: Annotated[
        list[str] | None,
        Argument(
            help='Codes like E0 or BRA, or names like "premier league".',
            metavar="LEAGUE...",
            show_default=False,
        ),
    ] = None,
    seasons: Annotated[
        Text, option("Like 2015 or 2010-2016. By default, the last ten and this one.", "YEARS")
    ] = None,
    fixtures: Annotated[bool, option("Fetch the coming matches too.", None, "--fixtures")] = False,
    refresh: Annotated[bool, option("Fetch finished seasons again.", None, "--refresh")] = False,
    force: Annotated[
        bool, option("Take a reply even if it holds less than your copy.", None, "--force")
    ] = False,
) -> None:
    """Download results and prices from football-data.co.uk."""
    from backtester.datasets.football_data import download
    from backtester.reports.console import notice, progress_bar
    from backtester.reports.data import fetched_report
    from backtester.reports.terminal import print_report

    notice(f"Source: {download.address()}\n{download.TERMS}")
    with progress_bar("Fetching") as progress:
        files = download.fetch(
            leagues or (),
            seasons,
            fixtures=fixtures,
            refresh=refresh,
            force=force,
            progress=progress,
        )
    print_report(fetched_report(files))
    failed = [file for file in files if file.state == "failed"]
    if failed or all(file.state == "missing" for file in files):
        first, count = (failed or files)[0], len(failed or files)
        raise BacktestError(
            f"{count} of {len(files)} files were not fetched, and no saved file was harmed. "
            f"{first.name}: {first.detail}"
        )
