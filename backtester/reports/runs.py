"""The report on one or more runs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from rich.console import Console

from backtester.analysis.metrics import closing_line_values
from backtester.analysis.portfolio import MOST_COMPARED
from backtester.reports import breakdowns, charts, forecasts, sections, summary
from backtester.reports.console import out
from backtester.reports.export import bet_columns
from backtester.reports.report import BetListing, Block, Note, Passage, Report, Section, Topic
from backtester.reports.terminal import print_report
from backtester.runs import breakdown_by
from backtester.runs.comparison import Comparison
from backtester.runs.result import RunResult, note_breakdowns

_MOST_TEAMS = 20
_FEW = 4  # conditions, whose table leaves room on a screen for a chart


@dataclass(frozen=True)
class Contents:
    """What a report holds beside its summary. `report` explains the first six fields."""

    by: Sequence[str] = ()
    details: bool = False
    risk: bool = False
    vote: bool = False
    chart: bool | None = None
    grid: str = ""
    # A page ranks the runs, and adds the bets, every team and the calibration chart.
    for_page: bool = False

    @property
    def whole_page(self) -> "Contents":
        """Everything, with the breakdowns and the grid that were asked for."""
        return replace(WHOLE_PAGE, by=self.by, grid=self.grid)

    def asking(self, by: Sequence[str] | str, grid: Sequence[str] | str) -> "Contents":
        """The same with breakdowns and a grid, as a user typed them."""
        crossed = breakdown_by.grid_of(grid) if grid else ""
        return replace(self, by=breakdown_by.each_of(by), grid=crossed)


WHOLE_PAGE = Contents(details=True, for_page=True)


def report(
    results: RunResult | Iterable[RunResult],
    *,
    by: Sequence[str] | str = (),
    grid: Sequence[str] | str = (),
    details: bool = False,
    risk: bool = False,
    vote: bool = False,
    chart: bool | None = None,
    console: Console = out,
) -> None:
    """Print a report that ends with a table of the runs and a verdict on the best.

    Args:
        results: One result of `run`, or several, such as those of `compare`.
        by: One or more breakdowns to add, like "season", "weekday", "elo_gap" or "odds:1.5,2,3".
        grid: Two breakdowns to cross, like `("league", "season")`.
        details: Add every breakdown, each run's whole verdict, its forecast scores and the risk.
        risk: Add the spread of bank and drawdown over resampled rounds of fixtures.
        vote: Add a ranking of the runs by a vote of their metrics.
        chart: Whether to draw the profit over time. By default it is drawn with `details`, or
            where there is one staking plan, but not for a rule of over four conditions.
        console: The Rich console to print on. By default, standard output.
    """
    contents = Contents((), details, risk, vote, chart).asking(by, grid)
    print_report(run_report(Comparison.of(results), contents), console)


def write_html(
    results: RunResult | Iterable[RunResult],
    path: str | Path,
    *,
    by: Sequence[str] | str = (),
    grid: Sequence[str] | str = (),
    force: bool = False,
) -> None:
    """Write the whole report as one page, with charts, every breakdown and the bets.

    Args:
        results: One result of `run`, or several, such as those of `compare`.
        path: The file to write. The page needs no other file, and no network.
        by: Breakdowns to add to the usual ones, as for `report`.
        grid: Two breakdowns to cross, as for `report`.
        force: Replace any file at `path`. Without it, only a page that backtest wrote, and that
            nobody has changed, is replaced.
    """
    from backtester.reports.html.page import write_page

    write_page(run_report(Comparison.of(results), WHOLE_PAGE.asking(by, grid)), path, force=force)


def run_report(results: Comparison, contents: Contents) -> Report:
    order: Sequence[int] = range(len(results))
    if contents.for_page:
        leader = summary.leader(results)
        order = sorted(results.ranking, key=lambda place: place != leader)
    roomy = contents.details or len({result.stake for result in results}) == 1
    several = len(results) > 1

    passages = [Passage([sections.setup(results)], Topic.SETUP)]
    is_long_rule = not (several or contents.details) and len(results[0].without_each) > _FEW
    if contents.chart or (contents.chart is None and roomy and not is_long_rule):
        drawn = charts.money_charts(results, order, contents.for_page)
        passages += [Passage([chart], Topic.BANK) for chart in drawn]
    if contents.for_page and any(len(result.parts) > MOST_COMPARED for result in results):
        few = f"Only the {MOST_COMPARED} systems with the most bets have a curve of their own."
        passages.append(Passage([Note(few, "dim")], Topic.BANK))
    passages += _tables([sections.timing(results)], contents)
    if contents.details or (roomy and results.contests):
        passages += _tables(forecasts.comparisons(results), contents)
    passages += _breakdowns(results, order, contents)
    if contents.details:
        passages += _forecast_quality(results, order, contents)
    if contents.risk or contents.details:
        passages.append(Passage([sections.risk(results, order, contents.risk)], Topic.BANK))
    if contents.vote:
        passages += _tables([sections.vote(results)], contents)
    if contents.details and several:
        passages += _luck(results, order)
    passages += _conclusion(results, order, contents)

    names = dict.fromkeys(results[place].name for place in order)
    kind = "Validation" if all(result.validation for result in results) else "Backtest"
    return Report(f"{kind} of {', '.join(names)}", passages, sections.strategy_names(results))


def _tables(tables: Iterable[Section], contents: Contents, run: str = "") -> list[Passage]:
    """A passage for each table. A page has every table unasked, so it omits those of one row."""
    fewest_rows = 2 if contents.for_page else 1
    topic = Topic.BREAKDOWNS if run else Topic.GENERAL
    return [Passage([table], topic, run) for table in tables if len(table.rows) >= fewest_rows]


def _breakdowns(results: Comparison, order: Sequence[int], contents: Contents) -> Iterator[Passage]:
    labels = results.labels
    runs = [(labels[place], results[place]) for place in order]
    for label, result in runs:
        if contents.for_page and result.bets:
            yield Passage([bet_list(result, label)], Topic.BREAKDOWNS, label)
        if result.parts:
            note_breakdowns([result], ["strategy"])
            yield from _tables([breakdowns.by(result, label, "strategy")], contents, label)
        yield from _tables(sections.together(result, label, contents.for_page), contents, label)
    groups = breakdown_by.with_usual(contents.by) if contents.details else contents.by
    note_breakdowns(results, filter(None, [*groups, contents.grid]))
    for label, result in runs:
        tables = [breakdowns.by(result, label, what, _MOST_TEAMS) for what in groups]
        if contents.for_page:
            every_team = breakdowns.by(result, label, "team")
            if len(every_team.rows) > _MOST_TEAMS:
                tables.append(every_team)
        yield from _tables(tables, contents, label)
        if contents.grid:
            yield from grid_passages(result, label, contents)
    if len(results) == 1:
        yield Passage([breakdowns.conditions(results[0])], Topic.BREAKDOWNS, labels[0])


def grid_passages(result: RunResult, label: str, contents: Contents) -> list[Passage]:
    tables = breakdowns.grid(result, label, contents.grid)
    return [Passage([table], Topic.BREAKDOWNS, label) for table in tables]


def bet_list(result: RunResult, label: str) -> BetListing:
    table = result.bet_table
    own, clv = bet_columns(table), closing_line_values(table).round(4)
    legs = table.legs
    fixtures = [f"{h} v {a}" for h, a in zip(*map(legs.readable, ("home", "away")), strict=True)]
    if table.leg_table:  # so that a multiple is found by any of its teams
        bounds = pairwise([*table.starts.tolist(), len(legs)])
        fixtures = ["; ".join(dict.fromkeys(fixtures[first:end])) for first, end in bounds]
    scores = [
        "" if kind == "multiple" or None in (home, away) else f"{home:.0f}–{away:.0f}"
        for home, away, kind in zip(
            own["home_goals"], own["away_goals"], own["selection"], strict=True
        )
    ]
    columns = {"Date": own["date"]}
    if result.parts:
        columns["Strategy"] = table.readable("strategy").tolist()
    columns |= {
        "League": own["league"],
        "Season": own["season"],
        "Match": fixtures,
        "Score": scores,
        "Market": own["market"],
        "Bet": own["bet"],
        "Price": table["odds"].round(6).tolist(),
        "Bookmaker": own["bookmaker"],
        "CLV": np.where(np.isnan(clv), np.array(None), clv).tolist(),
        "Stake": table["stake"].round(6).tolist(),
        "Profit": table["profit"].round(6).tolist(),
    }
    return BetListing(f"{label}, bets", columns)


def _forecast_quality(
    results: Comparison, order: Sequence[int], contents: Contents
) -> Iterator[Passage]:
    """For each strategy's first run alone, since forecasts do not depend on the staking plan."""
    first_runs: dict[tuple[str, str], int] = {}
    for place in order:
        first_runs.setdefault((results[place].name, results[place].scope.fingerprint), place)
    for place in first_runs.values():
        yield from _tables(forecasts.quality(results[place]), contents, results.labels[place])
    if contents.for_page:
        yield Passage(charts.calibration_blocks(results, first_runs.values()), Topic.CALIBRATION)


def _luck(results: Comparison, order: Sequence[int]) -> Iterator[Passage]:
    for paragraph in summary.verdicts(results, order):
        yield Passage(paragraph, Topic.LUCK)
    if differences := [Note(str(difference)) for difference in results.differences]:
        yield Passage([Note("Over the same dates", "bold"), *differences], Topic.LUCK)


def _conclusion(results: Comparison, order: Sequence[int], contents: Contents) -> Iterator[Passage]:
    drawdowns = summary.drawdowns(results, order)
    if contents.for_page:
        drawdowns = replace(drawdowns, title="What it was like to bet")
    yield Passage([drawdowns], Topic.BANK)
    if contents.for_page:
        yield Passage([sections.losing_runs(results, order)], Topic.BANK)

    yield Passage([summary.open_and_sealed(results, order)], Topic.SUMMARY)

    yield Passage([summary.strike_rates(results, order)], Topic.SUMMARY)

    notes = summary.footnotes(results)
    # In the terminal, --details has just given these with each run's verdict.
    if len(results) > 1 and (contents.for_page or not contents.details):
        notes += summary.caveats(results)
    blocks: list[Block] = [summary.main_table(results, order)]
    blocks += [Note(text, "dim") for text in notes]
    yield Passage(blocks, Topic.SUMMARY)

    if len(results) == 1:
        for paragraph in summary.verdicts(results, order):
            yield Passage(paragraph, Topic.HEADLINE)
    elif best := summary.conclusion(results):
        yield Passage([Note(best, "bold")], Topic.HEADLINE)
    yield Passage(list(map(Note, results[summary.leader(results)].advice)), Topic.HEADLINE)
