"""backtest journal, and backtest journal import"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option, Typer

from backtester.cli import journal_edits
from backtester.cli.options import DataOptions, Format, Text, Texts, option, pairs, shared_options
from backtester.cli.output import ReportOptions, printing_last
from backtester.errors import BacktestError

if TYPE_CHECKING:
    from backtester.market.matches import Matches
    from backtester.runs.journal import Journal

_BY = ("bookmaker", "market", "month")
_MOST_INDENTED = 2000  # bets; indenting JSON takes ten times as long
VoidAfter = Annotated[
    int, Option(help="A pick is void if its match moves by more than this.", metavar="DAYS")
]
Everything = Annotated[bool, option("List every bet, account by account.", None, "--all")]

journal = Typer()


@journal.callback(invoke_without_command=True)
@shared_options
def _settle(
    context: Context,
    data: DataOptions,
    *,
    void_after: VoidAfter = 3,
    everything: Everything = False,
    since: Annotated[Text, option("From this day, month or year, like 2024-03.", "WHEN")] = None,
    until: Annotated[Text, option("To the end of this day, month or year.", "WHEN")] = None,
    delete: Annotated[Texts, option("Delete a bet that you did not place.", "N")] = None,
    output: ReportOptions,
) -> None:
    """Settle your bets, and see your bank, your open bets and whether you have an edge."""
    from backtester.engine.bulk_tuples import collector_paused

    context.with_resource(collector_paused())
    if verb := context.invoked_subcommand:
        sources = map(context.get_parameter_source, context.params)
        if any(source and source.name == "COMMANDLINE" for source in sources):
            raise BacktestError(f'Put the options after "{verb}".')
        return
    from backtester.reports.console import notice
    from backtester.runs import journal as book
    from backtester.runs.journal.totals import Period, check_void_after, has_bets

    output = output.checked()
    check_void_after(void_after)
    Period.of(since, until)
    matches = journal_edits.results_of(data) if has_bets() else None
    if delete:  # only now that every option has proved good
        for bet in book.delete_picks(delete):
            notice(f"Deleted bet {bet.id}: {bet}", style="dim")
    settled = book.journal(matches, void_after=void_after, since=since, until=until)
    _show(settled, matches, output, everything)


@journal.command("import")
@shared_options
def import_(
    file: Annotated[Path, Argument(help="A spreadsheet of bets, or Betfair's settled bets.")],
    data: DataOptions,
    *,
    system: Annotated[str, option("The system of rows that name none.", "NAME")] = "imported",
    commission: Annotated[Text, option("For rows that state none, like 5%.", "SHARE")] = None,
    result: Annotated[
        Texts, option("What a word of FILE means, like ganhou=won.", "WORD=MEANING")
    ] = None,
    update: Annotated[
        bool, option("Rows that are in doubt correct stored bets.", None, "--update")
    ] = False,
    add: Annotated[bool, option("Rows that are in doubt are other bets.", None, "--add")] = False,
    everything: Everything = False,
    output: ReportOptions,
) -> None:
    """Add the bets of a file that are new, and settle them.

    --column, --date-order, --zone and --odds-format say how to read FILE.
    """
    from backtester.reports.console import notice
    from backtester.runs import journal as book

    output, reading = output.checked(), data.reading()
    of_file = ("columns", "date_order", "zone", "odds_format", "aliases")
    matches = journal_edits.results_of(
        replace(data, column=None, date_order=None, zone=None, odds_format=None)
    )
    done = book.import_bets(
        file,
        system=system,
        commission=commission,
        update=update,
        add=add,
        matches=matches,
        results=pairs("--result", result),
        **{name: reading[name] for name in of_file if name in reading},
    )
    counts = f"{done.added:,} added, {done.updated:,} updated, {done.known:,} already there"
    try:
        _show(settled := book.journal(matches), matches, output, everything)
        if done.added and settled.bank and settled.has_bets_before_deposits:
            notice(
                "The bank includes the profit of bets from before your first deposit, and picks "
                "stake from the bank. Set what you hold with: backtest journal balance AMOUNT"
            )
    finally:  # last, as the report would scroll them away
        for text in done.notices:
            notice(text)
        notice(f"Bets imported: {counts}.", style="dim")


for _verb in journal_edits.VERBS:
    journal.command(_verb.__name__.replace("_", "-"))(_verb)


def _show(
    settled: "Journal", matches: "Matches | None", output: ReportOptions, everything: bool
) -> None:
    from backtester.reports.console import notice
    from backtester.reports.journal import journal_report
    from backtester.runs.comparison import Comparison

    with printing_last(_print, settled, output, everything):
        output.write_files(Comparison.of(settled.result), partial(journal_report, settled))
        for text in settled.notices(matches):
            notice(text)


def _print(settled: "Journal", output: ReportOptions, everything: bool) -> None:
    from backtester.reports import export
    from backtester.reports import journal as report
    from backtester.reports.formats import to_csv, to_json
    from backtester.reports.terminal import print_report
    from backtester.runs.comparison import Comparison

    if output.format is Format.TABLE:
        print_report(report.journal_report(settled, output.contents, everything))
    elif output.format is Format.JSON:
        as_run = Comparison.of(settled.result)
        runs = export.document(
            as_run, output.groups or _BY, output.details, output.risk, grid=output.crossed
        )
        run = runs["strategies"][0]
        indented = len(settled.outcomes) <= _MOST_INDENTED
        sys.stdout.write(to_json(report.document(settled) | {"report": run}, indented))
    else:
        sys.stdout.write(to_csv(report.rows(settled)))
