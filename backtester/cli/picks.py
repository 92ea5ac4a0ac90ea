"""backtest picks"""

import sys
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from backtester.cli.options import (
    AsOf,
    At,
    BettingOptions,
    DataOptions,
    Fixtures,
    Format,
    FormatOption,
    NewTeams,
    Stake,
    Text,
    Together,
    full_path,
    option,
    shared_options,
)
from backtester.cli.output import PageOptions, printing_last

if TYPE_CHECKING:
    from backtester.datasets.bets.recorded_bet import RecordedBet
    from backtester.engine.settled import BankPosition
    from backtester.market.matches import Matches
    from backtester.reports.report import Report
    from backtester.runs.journal import Journal
    from backtester.runs.live.picks import Picks


@shared_options
def picks(
    strategies: Annotated[
        list[str],
        Argument(
            metavar="STRATEGY...",
            help="A rule, FILE.rules, a built-in name or FILE.py, as for run.",
        ),
    ],
    data: DataOptions,
    *,
    fixtures: Fixtures = None,
    as_of: AsOf = None,
    new_team: NewTeams = None,
    seasons: Annotated[
        Text, option("The seasons of the backtest that the picks are set beside.", "YEARS")
    ] = None,
    stake: Stake = "fixed:1",
    at: At = None,
    together: Together = False,
    betting: BettingOptions,
    record: Annotated[bool, option("Write the picks to the journal.", None, "--record")] = False,
    format: FormatOption = Format.TABLE,
    page: PageOptions,
    save: Annotated[bool, Option(help="Count the backtest among your tries.")] = True,
) -> None:
    """Settle the journal, and show what strategies bet on the coming fixtures, from one bank."""
    from backtester.reports.console import counted, notice, progress_bar
    from backtester.reports.journal import changed_backtests
    from backtester.runs import journal
    from backtester.runs.live.picks import picks as choose
    from backtester.strategies.loading.specs import anchored

    page = page.checked()
    history, reading = data.for_fixtures()
    fixtures = list(map(full_path, fixtures or ()))
    books: list[Journal] = []
    with redirect_stdout(sys.stderr), progress_bar("Replaying") as progress:
        chosen = choose(
            list(map(anchored, strategies)),
            history,
            fixtures or None,
            stake=anchored(stake),
            as_of=as_of,
            new_teams=new_team or (),
            at=at,
            together=together,
            save=save,
            standing=partial(_standing, books),
            seasons=seasons,
            progress=progress,
            **reading,
            **betting.settings(),
        )
    recorded: dict[int, RecordedBet] = {}
    with printing_last(_print, chosen, recorded, format):
        recorded.update(journal.record(chosen) if record else {})
        page.write(partial(_page, chosen, recorded))
    for text in (text for book in books for text in changed_backtests(book, chosen)):
        notice(text, style="dim")
    if record:
        said = f"Recorded {counted(len(recorded), 'pick')} in the journal."
        if known := sum(len(pick.to_place) for pick in chosen) - len(recorded):
            said += f" It already has the match of {known} more."
        notice(said, style="dim")
    if numbers := list(recorded):
        span = f"{numbers[0]} to {numbers[-1]}" if numbers[1:] else numbers[0]
        notice(f"Numbered {span}. Once struck: backtest journal confirm N, or all", style="dim")


def _standing(books: "list[Journal]", results: "Matches") -> "BankPosition | None":
    """Settle the journal, and return its cash, open bets and settled bets for staking.

    The settled journal is appended to `books`.
    """
    from backtester.reports.console import notice
    from backtester.reports.journal import bank_line
    from backtester.runs.journal import journal
    from backtester.runs.journal.totals import overdue
    from backtester.runs.storage.sqlite import StoreError

    try:
        book = journal(results)
    except StoreError as error:
        notice(f"The journal was not settled, and its bank is not used. {error}")
        return None
    if book.bank:
        notice(bank_line(book.bank), style="dim")
    for text in overdue(book.struck.outcomes, results):
        notice(text)
    books.append(book)
    return book.standing


def _page(chosen: "Picks", recorded: dict[int, "RecordedBet"]) -> "Report":
    """The report with its notices, which the terminal gives on standard error."""
    from backtester.reports.picks import picks_report
    from backtester.reports.report import Note, Passage, Topic

    report, notices = picks_report(chosen, recorded), list(map(Note, chosen.notices))
    return replace(report, passages=[Passage(notices, Topic.HEADLINE), *report.passages])


def _print(chosen: "Picks", recorded: dict[int, "RecordedBet"], format: Format) -> None:
    from backtester.reports import picks as report
    from backtester.reports.console import notice
    from backtester.reports.formats import to_json
    from backtester.reports.terminal import print_report

    for text in chosen.notices:
        notice(text)
    if format is Format.TABLE:
        print_report(report.picks_report(chosen, recorded))
    elif format is Format.JSON:
        sys.stdout.write(to_json(report.picks_document(chosen)))
    else:
        sys.stdout.write(report.picks_csv(chosen))
