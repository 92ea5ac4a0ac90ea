"""backtest discover"""

import sys
from contextlib import redirect_stdout
from typing import Annotated

from typer import Option

from backtester.cli.options import (
    At,
    BettingOptions,
    DataOptions,
    Format,
    FormatOption,
    Jobs,
    Scheduler,
    SeasonsOption,
    Stake,
    Texts,
    option,
    shared_options,
)
from backtester.cli.output import PageOptions, Save, emit, printing_last, saving


@shared_options
def discover(
    *,
    feature: Annotated[
        Texts,
        option("Search this feature, not the usual ones; +NAME adds to them. Repeatable.", "NAME"),
    ] = None,
    selection: Annotated[
        Texts,
        option('Like away, "over 2.5" or "lay draw". By default 1X2 and goals. Repeatable.', "BET"),
    ] = None,
    conditions: Annotated[int, Option(help="The most in a rule, up to 3.", metavar="N")] = 3,
    rank: Annotated[str, Option(help="What to rank rules by.", metavar="profit|clv")] = "profit",
    min_bets: Annotated[int, Option(help="The fewest that a rule needs.", metavar="N")] = 100,
    top: Annotated[int, Option(help="How many rules to list and to follow.", metavar="N")] = 10,
    data: DataOptions,
    seasons: SeasonsOption = None,
    stake: Stake = "fixed:1",
    at: At = None,
    betting: BettingOptions,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    format: FormatOption = Format.TABLE,
    page: PageOptions,
    save: Save = True,
) -> None:
    """Search millions of rules, allowing for luck."""
    from backtester.reports.console import progress_bar
    from backtester.reports.discover import discovery_document, discovery_report
    from backtester.reports.studies import study_page
    from backtester.studies.discover.discovery import discover

    page = page.checked()
    matches = data.load()
    with redirect_stdout(sys.stderr), progress_bar("Searching") as progress:
        found = discover(
            matches,
            features=feature,
            selections=selection,
            conditions=conditions,
            rank=rank,
            min_bets=min_bets,
            top=top,
            stake=stake,
            seasons=seasons,
            at=at,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
            **betting.settings(),
        )
    if save:
        with saving(found.runs):
            found.save()
    with printing_last(
        emit, format, found, discovery_report, discovery_document, lambda each: each.rows
    ):
        page.write(lambda: study_page(discovery_report(found), found.walk_forward, found.best))
