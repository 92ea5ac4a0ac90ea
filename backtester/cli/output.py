"""The options that say how runs are reported, and the reporting itself."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from backtester.cli.options import Format, FormatOption, option
from backtester.errors import BacktestError

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from backtester.runs.comparison import Comparison
    from backtester.runs.result import RunResult

Save = Annotated[bool, Option(help="Keep the run, for show and compare.")]


@dataclass(frozen=True)
class ReportOptions:
    format: FormatOption = Format.TABLE
    bets: Annotated[Path | None, option("Write every bet to a CSV file.", "FILE")] = None
    html: Annotated[Path | None, option("Write the whole report as one page.", "FILE")] = None
    by: Annotated[
        list[str] | None,
        option("Results by season, league, team, market, selection, bookmaker or price.", "WHAT"),
    ] = None
    risk: Annotated[
        bool, option("The spread of bank and drawdown over resampled slates.", None, "--risk")
    ] = False
    vote: Annotated[bool, option("Rank the runs by a vote of their metrics.", None, "--vote")] = (
        False
    )
    details: Annotated[
        bool, option("Every breakdown, forecast scores, risk and the vote.", None, "--details")
    ] = False
    chart: Annotated[bool, Option(help="Draw the equity chart.")] = True

    @property
    def groups(self) -> list[str]:
        return [what.strip().lower() for typed in self.by or () for what in typed.split(",")]

    def check(self, inputs: "Iterable[str | Path]" = ()) -> None:
        """Refuse now what would otherwise fail, or do harm, after a long run."""
        from backtester.analysis.breakdowns import BREAKDOWNS
        from backtester.errors import unknown

        for what in set(self.groups) - set(BREAKDOWNS):
            raise unknown("breakdown by", what, BREAKDOWNS)
        read = {Path(path).resolve() for path in inputs}
        for path in filter(None, (self.bets, self.html)):
            if path.is_dir() or not path.parent.is_dir():
                raise BacktestError(f"Cannot write {path}. Name a file in a folder that exists.")
            if path.resolve() in read:
                raise BacktestError(f"{path} is an input of this run. Write to another file.")

    def show(self, results: "Comparison") -> None:
        from backtester.reports import export

        if self.format is Format.TABLE:
            from backtester.reports.terminal import report

            report(
                results,
                by=self.groups,
                details=self.details,
                risk=self.risk,
                vote=self.vote,
                chart=self.chart,
            )
        elif self.format is Format.JSON:
            sys.stdout.write(
                export.to_json(export.document(results, self.groups, self.details, self.risk))
            )
        else:
            sys.stdout.write(export.to_csv([{"matches": r.matches} | r.to_dict() for r in results]))
        self.write_files(results)

    def write_files(self, results: "Comparison") -> None:
        from backtester.reports.export import write_bets

        if self.bets:
            write_bets(results, self.bets)
        if self.html:
            from backtester.reports.html import write_html

            write_html(results, self.html)


def try_to_save(results: "Sequence[RunResult]", other_tries: "Iterable[str | None]" = ()) -> None:
    """A failed save costs a notice, never the result."""
    from backtester.reports.console import notice
    from backtester.runs.saved import save_runs
    from backtester.runs.store import StoreError

    try:
        save_runs(results, other_tries)
    except StoreError as error:
        notice(f"Not saved. {error}")
    else:
        ids = ", ".join(str(result.id) for result in results)
        notice(f"Saved as run{'s' * (len(results) > 1)} {ids}.", style="dim")
