"""backtest journal"""

from functools import partial
from typing import Annotated

from typer import Option

from backtester.cli.options import DataOptions, Format, FormatOption, option, shared_options
from backtester.cli.output import emit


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
    from backtester.reports.journal import document, print_journal, rows
    from backtester.runs import journal as book

    accounts = book.journal(void_after=void_after)
    has_results = data.data or data.demo or fetched_seasons()
    matches = data.load() if accounts and has_results else None
    if delete:  # only now that every option has proved good
        book.delete_picks(delete)
    accounts = book.journal(matches, void_after=void_after)
    if matches is not None:
        if lost := book.overdue(accounts, matches):
            notice(
                f"Open picks from before the latest result: {lost:,}. Their matches are postponed, "
                "missing from this data, or spelt differently (see --aliases)."
            )
    elif any(account.having("open") for account in accounts):
        notice("There are no results to settle by. Fetch them, or give --data or --demo.")
    emit(format, accounts, partial(print_journal, everything=everything), document, rows)
