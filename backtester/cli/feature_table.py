"""backtest feature-table"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument

from backtester.cli.options import (
    AsOf,
    At,
    Closing,
    DataOptions,
    Fixtures,
    Force,
    NewTeams,
    Odds,
    SeasonsOption,
    option,
    shared_options,
)


@shared_options
def feature_table(
    features: Annotated[
        list[str] | None,
        Argument(metavar="[FEATURE]...", help="A feature's name, FILE.py or FILE.py:Class."),
    ] = None,
    *,
    output: Annotated[
        Path | None, option("A .csv or .parquet file. By default, CSV is printed.", "FILE")
    ] = None,
    data: DataOptions,
    seasons: SeasonsOption = None,
    odds: Odds = "avg",
    closing: Closing = False,
    at: At = None,
    coming: Annotated[
        bool, option("End with the coming fixtures that picks would see.", None, "--coming")
    ] = False,
    fixtures: Fixtures = None,
    as_of: AsOf = None,
    new_team: NewTeams = None,
    force: Force = False,
) -> None:
    """Export what was known as each match was offered, with its score."""
    from backtester.datasets.overwriting import absolute, check_writable, write_files
    from backtester.reports.console import notice
    from backtester.reports.table_files import as_csv, writer_for
    from backtester.runs.closing_only import for_prices
    from backtester.runs.feature_table import known_at_offers
    from backtester.runs.live.open_fixtures import open_fixtures
    from backtester.runs.run import seal_on
    from backtester.runs.settings import Settings

    settings = Settings(odds=odds, closing=closing, at=at, seasons=seasons)
    writer = writer_for(output) if output else as_csv
    if path := output and absolute(output):
        check_writable(path, "features", force)
    if coming or fixtures or as_of or new_team:
        history, reading = data.for_fixtures()
        settings = for_prices(settings, history)
        view = open_fixtures(history, fixtures or None, as_of, new_team or (), settings, reading)
        matches = view.matches
        for text in view.notices:
            notice(text)
    else:
        matches = data.load()
    with redirect_stdout(sys.stderr):  # what a feature prints must not end up in the CSV
        table = known_at_offers(matches, features or (), settings)
    if (seal := seal_on(matches)) and seal.holds(matches).any():
        notice(f"The seasons {seal.seasons} are sealed, so their results are blank.")
    if path:
        write_files({path: writer(table)}, "features", force)
        notice(f"Wrote {len(table):,} matches to {output}.", style="dim")
    else:
        sys.stdout.write(writer(table).decode())
