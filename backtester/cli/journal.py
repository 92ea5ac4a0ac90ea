"""backtest journal"""

import sys
from typing import Annotated

from typer import Option

from backtester.cli.options import DataOptions, Format, FormatOption, option, shared_options


@shared_options
def journal(
    data: DataOptions,
    *,
    void_after: Annotated[
        int, Option(help="A bet is void if its match moves by more than this.", metavar="DAYS")
    ] = 3,
    everything: Annotated[bool, option("List every pick, not the latest.", None, "--all")] = False,
    delete: Annotated[
        list[int] | None, option("Delete a pick that you did not place.", "N")
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Settle the recorded picks, and set their profit and CLV beside the backtest's."""
    from backtester.datasets.files import fetched_seasons
    from backtester.reports.console import notice
    from backtester.reports.export import to_json
    from backtester.reports.journal import journal_csv, print_journal
    from backtester.runs import journal as book

    if delete:
        book.delete_picks(delete)
    accounts = book.journal(void_after=void_after)
    if accounts and (data.data or data.demo or fetched_seasons()):
        matches = data.load()
        accounts = book.journal(matches, void_after=void_after)
        if lost := book.overdue(accounts, matches):
            notice(
                f"Open picks from before the latest result: {lost:,}. Their matches are postponed, "
                "missing from this data, or spelt differently (see --aliases)."
            )
    elif any(account.having("open") for account in accounts):
        notice("There are no results to settle by. Fetch them, or give --data or --demo.")
    if format is Format.TABLE:
        print_journal(accounts, everything)
    elif format is Format.JSON:
        sys.stdout.write(to_json({"accounts": [account.to_dict() for account in accounts]}))
    else:
        sys.stdout.write(journal_csv(accounts))
