"""What the page says, and the writing of it."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from backtester.analysis.breakdowns import BREAKDOWNS
from backtester.analysis.forecasts import calibration
from backtester.datasets.overwriting import write_files
from backtester.reports import answer, sections
from backtester.reports.forecasters import forecast_sections
from backtester.reports.html import page_data
from backtester.reports.html.terms import TERMS
from backtester.runs.comparison import Comparison
from backtester.runs.result import RunResult
from backtester.version import VERSION

_MOST_TEAMS = 20  # that are shown before the whole list is opened
# The columns that a narrow screen does without, so that profit stays in view.
_SECONDARY = {"√K·Sharpe", "Accuracy", "Wins", "Staked", "Of\npeak", "Mean\nprice"}


def _run(label: str, result: RunResult, colour: int, first_of_strategy: bool) -> dict[str, Any]:
    groups = {what: sections.by(result, label, what) for what in BREAKDOWNS}
    ends = sections.by(result, label, "team", _MOST_TEAMS)
    all_teams = [groups["team"]] * (len(groups["team"].rows) > len(ends.rows))
    tables = [*sections.together(result, label), *(groups | {"team": ends}).values(), *all_teams]
    # Forecasts do not depend on the plan.
    bands = calibration(result.forecast_table) if first_of_strategy else []
    return {
        "label": label,
        "tables": [table for table in tables if len(table.rows) > 1],
        "forecasts": [
            t for t in sections.forecast_quality(result) if len(t.rows) > 1 and first_of_strategy
        ],
        "calibration": len(bands) > 1 and page_data.calibration_chart(result, colour, bands),
        "bets": result.bets and page_data.bets(result),
    }


def write_html(
    results: RunResult | Iterable[RunResult], path: str | Path, *, force: bool = False
) -> None:
    """Write the report on one or more runs, with charts, every breakdown and the bets.

    Without `force`, it replaces only a report that nobody has changed.
    """
    from plotly.offline import get_plotlyjs

    shown = Comparison.of(results)
    ranked = [(shown.labels[place], shown[place]) for place in shown.ranking]
    first = {(result.name, result.scope.fingerprint): result for _, result in reversed(ranked)}
    order = {label: place for place, (label, _) in enumerate(ranked)}
    colours = page_data.colours(shown)
    risk = sections.risk(shown)
    overall = [sections.timing(shown), *forecast_sections(shown), risk, sections.vote(shown)]
    pages = Environment(
        loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined
    )
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    page = pages.get_template("report.html").render(
        version=VERSION,
        title=", ".join(dict.fromkeys(result.name for _, result in ranked)),
        best=answer.best(shown) if len(shown) > 1 else "",
        header=sections.header(shown),
        summary=answer.summary(shown, ranked=True),
        bad_spells=answer.bad_spells(shown, ranked=True),
        foot=answer.foot(shown) + answer.caveats(shown) * (len(shown) > 1),
        paragraphs=sorted(answer.paragraphs(shown), key=lambda each: order[each[0]]),
        differences=shown.differences,
        banks=page_data.banks(shown, colours),
        overall=[section for section in overall if len(section.rows) > 1],
        risk=len(risk.rows) == 1 and risk,
        runs=[
            _run(shown.labels[n], shown[n], colours[n], shown[n] in first.values())
            for n in shown.ranking
        ],
        secondary=_SECONDARY,
        terms=TERMS,
        plotly=get_plotlyjs(),
    )
    write_files({Path(path): page.encode(errors="replace")}, "page", force)
