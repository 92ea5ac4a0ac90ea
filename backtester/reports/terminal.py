"""The report in the terminal."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.padding import Padding
from rich.table import Table

from backtester.analysis.breakdowns import BREAKDOWNS
from backtester.reports import answer, sections
from backtester.reports.console import out, plain, table
from backtester.reports.forecasters import forecast_sections
from backtester.runs.comparison import Comparison
from backtester.runs.result import RunResult

_MOST_TEAMS = 20


def print_section(section: sections.Section, console: Console = out) -> None:
    if section.rows:
        console.print()
        if section.title:
            console.print(plain(section.title, "bold"))
        console.print(
            table(section.headers, section.rows, left=section.left, words_last=section.words_last)
        )
        if section.caption:
            console.print(plain(section.caption, "dim"))


def print_header(lines: Iterable[tuple[str, str]], console: Console = out) -> None:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for name, text in lines:
        grid.add_row(plain(name, "bold"), plain(text))
    console.print(grid)


def _print_paragraphs(results: Comparison, console: Console = out) -> None:
    for label, verdict, lines in answer.paragraphs(results):
        console.print()
        console.print(plain(label, "bold") + plain(f": {verdict}"))
        for line in lines:
            console.print(Padding(plain(line), (0, 0, 0, 2), expand=False))
    if len(results) > 1 and (differences := results.differences):
        console.print(plain("\nOn the same slates", "bold"))
        for difference in differences:
            console.print(plain(difference))


def report(
    results: RunResult | Iterable[RunResult],
    *,
    by: Sequence[str] | str = (),
    details: bool = False,
    risk: bool = False,
    vote: bool = False,
    chart: bool | None = None,
    console: Console = out,
) -> None:
    """Print a report that ends with the table and the best run; with `details`, everything.

    By default the chart, and forecasts side by side, are shown where there is only one plan.
    """
    shown = Comparison.of(results)
    plans = dict.fromkeys(result.stake for result in shown)
    roomy = details or len(plans) == 1
    groups = BREAKDOWNS if details else [by] if isinstance(by, str) else by
    labelled = list(zip(shown, shown.labels, strict=True))
    more = [sections.timing(shown)]
    if details or (roomy and shown.contests):
        more += forecast_sections(shown)
    more += (section for r, label in labelled for section in sections.together(r, label))
    more += [sections.by(r, label, what, _MOST_TEAMS) for r, label in labelled for what in groups]
    if details:
        first: dict[tuple[str, str], RunResult] = {}  # forecasts do not depend on the plan
        for result in shown:
            first.setdefault((result.name, result.scope.fingerprint), result)
        for result in first.values():
            more += sections.forecast_quality(result)
    if risk or details:
        more.append(sections.risk(shown))
    if vote or (details and len(shown) > 1):
        more.append(sections.vote(shown))

    print_header(sections.header(shown), console)
    for stake in plans if (roomy if chart is None else chart) else ():
        from backtester.reports.chart import equity_chart

        if drawn := equity_chart(shown, stake, min(console.width, 120)):
            console.print()
            console.print(drawn)
    for section in more:
        print_section(section, console)
    alone = len(shown) == 1
    if details and not alone:
        _print_paragraphs(shown, console)

    print_section(answer.bad_spells(shown), console)
    print_section(answer.summary(shown), console)
    for line in answer.foot(shown) + ([] if alone or details else answer.caveats(shown)):
        console.print(plain(line, "dim"))
    if alone:
        _print_paragraphs(shown, console)
    elif best := answer.best(shown):
        console.print(plain(f"\n{best}", "bold"))
