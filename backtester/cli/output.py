"""The options that say how runs are reported, and the reporting itself."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Option

from backtester.cli.options import Force, Format, FormatOption, option
from backtester.errors import BacktestError

if TYPE_CHECKING:
    from backtester.market.matches import Matches
    from backtester.reports.report import Report
    from backtester.reports.runs import Contents
    from backtester.runs.comparison import Comparison
    from backtester.runs.result import RunResult
    from backtester.runs.settings import Settings

T = TypeVar("T")
Save = Annotated[bool, Option(help="Keep the run, for show and compare.")]
Html = Annotated[Path | None, option("Write the whole report as one page.", "FILE")]


@dataclass(frozen=True)
class PageOptions:
    html: Html = None
    force: Force = False

    def checked(self) -> "PageOptions":
        """Refuse now a page that could not be written after a long run, and fix where it goes."""
        from backtester.datasets.overwriting import absolute, check_writable
        from backtester.reports.formats import check_page_name

        if not self.html:
            return self
        check_writable(html := absolute(self.html), "page", self.force)
        check_page_name(html)
        return replace(self, html=html)

    def write(self, report: "Callable[[], Report]") -> None:
        if self.html:
            from backtester.reports.html.page import write_page

            write_page(report(), self.html, force=self.force)


@dataclass(frozen=True)
class ReportOptions:
    format: FormatOption = Format.TABLE
    bets: Annotated[Path | None, option("Write every bet to a .csv or .xlsx file.", "FILE")] = None
    html: Html = None
    by: Annotated[
        list[str] | None,
        option(
            "Results by season, month, month_of_year, league, team, market, selection, side, "
            "bookmaker, price, or any feature or expression of a rule. Cut numbers with odds:2,3.",
            "WHAT",
        ),
    ] = None
    grid: Annotated[
        str | None, option("Results by two of those at once, like league,season.", "A,B")
    ] = None
    risk: Annotated[
        bool, option("How bank and drawdown could have varied by luck.", None, "--risk")
    ] = False
    vote: Annotated[bool, option("Rank the runs by a vote of their metrics.", None, "--vote")] = (
        False
    )
    details: Annotated[
        bool,
        option("Each run's verdict, every breakdown, forecast scores and risk.", None, "--details"),
    ] = False
    chart: Annotated[
        bool | None,
        option("Draw the equity chart. By default, for one plan.", None, "--chart/--no-chart"),
    ] = None
    force: Force = False

    @property
    def groups(self) -> list[str]:
        from backtester.runs.breakdown_by import each_of

        return each_of(self.by or ())

    @property
    def crossed(self) -> str:
        from backtester.runs.breakdown_by import grid_of

        return "" if self.grid is None else grid_of(self.grid)

    @property
    def contents(self) -> "Contents":
        from backtester.reports.runs import Contents

        return Contents(self.groups, self.details, self.risk, self.vote, self.chart, self.crossed)

    def checked(self) -> "ReportOptions":
        """Refuse now what would fail, or do harm, after a long run, and fix where files go."""
        from backtester.datasets.overwriting import absolute, check_writable
        from backtester.reports.export import bets_writer

        by, grid = self.groups, self.crossed or None
        bets, html = (path and absolute(path) for path in (self.bets, self.html))
        if bets and bets == html:
            raise BacktestError(f"--bets and --html both name {self.bets}. Give each its own file.")
        if bets:
            check_writable(bets, "export", self.force)
            bets_writer(bets)
        html = PageOptions(html, self.force).checked().html
        return replace(self, bets=bets, html=html, by=by, grid=grid)

    def check_breakdowns(self, matches: "Matches", settings: "Settings") -> None:
        """Refuse a breakdown that these matches cannot give, before a try is spent on the run."""
        from backtester.runs.breakdown_by import check
        from backtester.runs.closing_only import for_prices
        from backtester.runs.run import offers_of

        if asked := [*self.groups, *filter(None, [self.grid])]:
            check(asked, offers_of(matches, for_prices(settings, matches)))

    def show(self, results: "Comparison") -> None:
        with printing_last(self._print, results):
            self.write_files(results, partial(_run_report, results))

    def _print(self, results: "Comparison") -> None:
        from backtester.reports.console import notice
        from backtester.reports.export import document

        if self.format is Format.CSV and (self.by or self.grid):
            notice("CSV has a row for each run. For the breakdowns, use --format json.")
        emit(
            self.format,
            results,
            lambda runs: _run_report(runs, self.contents),
            lambda runs: document(
                runs, self.groups, self.details, self.risk, self.vote, self.crossed
            ),
            lambda runs: [{"matches": run.matches} | run.to_dict() for run in runs],
        )

    def write_files(self, results: "Comparison", report: "Callable[[Contents], Report]") -> None:
        """Write the bets of `results`, and the page that `report` builds, where asked for."""
        from backtester.reports.export import write_bets

        try:
            if self.bets:
                write_bets(results, self.bets, force=self.force)
        finally:
            PageOptions(self.html, self.force).write(lambda: report(self.contents.whole_page))


def _run_report(results: "Comparison", contents: "Contents") -> "Report":
    """Imported on use, since JSON and CSV need none of the report's modules."""
    from backtester.reports.runs import run_report

    return run_report(results, contents)


@contextmanager
def printing_last(show: Callable[..., None], *arguments: Any) -> Iterator[None]:
    """Call `show` after the block has stored its work, even if storing fails.

    So a closed pipe cannot stop the storing, and a failure to store cannot hide the result.
    """
    try:
        yield
    except Exception:
        with suppress(OSError, SystemExit):  # Rich exits at a closed pipe
            show(*arguments)
        raise
    show(*arguments)


def emit(
    format: Format,
    found: T,
    report: "Callable[[T], Report]",
    document: Callable[[T], Any],
    rows: Callable[[T], Sequence[Mapping[str, Any]]],
) -> None:
    """Print `found` as a report, a JSON document or CSV rows, as `format` asks."""
    from backtester.reports.formats import to_csv, to_json

    if format is Format.TABLE:
        from backtester.reports.terminal import print_report

        print_report(report(found))
    elif format is Format.JSON:
        sys.stdout.write(to_json(document(found)))
    else:
        sys.stdout.write(to_csv(rows(found)))


@contextmanager
def saving(results: "Sequence[RunResult]") -> Iterator[None]:
    """Say what was saved. A failed save costs a notice, never the result."""
    from backtester.reports.console import notice
    from backtester.runs.storage.sqlite import StoreError

    try:
        yield
    except StoreError as error:
        notice(f"Not saved. {error}")
    else:
        saved_notice(results)


def saved_notice(results: "Sequence[RunResult]") -> None:
    from backtester.reports.console import notice

    ids = ", ".join(str(result.id) for result in results)
    notice(f"Saved as {'runs' if len(results) > 1 else 'run'} {ids}.", style="dim")
