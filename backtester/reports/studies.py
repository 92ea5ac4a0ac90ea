"""What the page of a sweep or a search adds to its report."""

from dataclasses import replace

from backtester.reports.charts import profit_curve
from backtester.reports.report import MoneyChart, Note, Passage, Report, Topic
from backtester.reports.runs import bet_list
from backtester.runs.result import RunResult

_EARNED, _HINDSIGHT = "What you would have earned", "The best in hindsight"


def study_page(report: Report, walk_forward: RunResult | None, best: RunResult) -> Report:
    """The report under its conclusion, with the profit and the bets of the study's two runs."""
    runs = {_EARNED: walk_forward, _HINDSIGHT: best}
    betting = {label: run for label, run in runs.items() if run is not None and run.bets}
    if walk_forward is None:
        said = Note("There is only hindsight, which nobody could have bet on.")
    else:
        figures = f"{walk_forward.roi_in_words} on {walk_forward.bets:,} bets. "
        said = Note((figures if walk_forward.bets else "") + walk_forward.headline, label=_EARNED)
    passages = [Passage([said], Topic.HEADLINE), *report.passages]
    if curves := [profit_curve(run, label, n) for n, (label, run) in enumerate(betting.items())]:
        passages.append(Passage([MoneyChart(f"Profit at {best.stake}", curves)], Topic.BANK))
    for label, run in betting.items():
        passages.append(Passage([bet_list(run, label)], Topic.BREAKDOWNS, label))
    return replace(report, passages=passages)
