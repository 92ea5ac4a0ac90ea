"""backtest data"""

from typing import Annotated

from backtester.cli.options import DataOptions, Format, FormatOption, Text, option, shared_options
from backtester.errors import BacktestError


@shared_options
def data(
    source: DataOptions,
    seasons: Annotated[Text, option("Show only these, like 2015 or 2010-2016.", "YEARS")] = None,
    dropped: Annotated[
        bool, option("List what was dropped, with file and line.", None, "--dropped")
    ] = False,
    output: FormatOption = Format.TABLE,
) -> None:
    """Show the seasons and prices in the data, how each column was read, and what was dropped."""
    import sys

    from backtester.datasets.loading import Dataset, read_dataset
    from backtester.market.seasons import Seasons
    from backtester.reports import data as report
    from backtester.reports.console import notice, progress_bar
    from backtester.reports.terminal import print_report

    if source.demo:
        dataset = Dataset(source.load(), [])
    else:
        with progress_bar("Reading") as progress:
            dataset = read_dataset(source.data or None, progress=progress, **source.reading())
    matches, faults = dataset.matches, dataset.faults
    for text in matches.notices:
        notice(text)
    if seasons:
        matches = matches.where(Seasons.parse(seasons).holds(matches.season, matches.two_years))
        if not len(matches):
            names = dataset.matches.seasons()[0]
            raise BacktestError(f"The data runs from {names[0]} to {names[-1]}, without {seasons}.")
    if output is Format.JSON:
        print(report.data_json(matches, faults))
    elif output is Format.CSV:
        report.write_data_csv(sys.stdout, matches, faults if dropped else None)
    else:
        print_report(report.data_report(matches, faults, dropped))
