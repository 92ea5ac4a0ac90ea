"""The whole report as one page that needs no network."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from backtester.analysis.breakdowns import BREAKDOWNS
from backtester.analysis.metrics import drawdowns
from backtester.datasets.overwriting import write_files
from backtester.market.arrays import Floats, Ints
from backtester.reports import sections
from backtester.reports.export import bet_columns
from backtester.reports.forecasters import forecast_sections
from backtester.runs.comparison import Comparison
from backtester.runs.result import RunResult
from backtester.version import VERSION

_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 880, 10, 230  # of the plot, in a picture of 920 by 260
_BETS = (
    "date",
    "league",
    "home",
    "away",
    "selection",
    "line",
    "odds",
    "bookmaker",
    "stake",
    "profit",
    "home_goals",
    "away_goals",
)


@dataclass(frozen=True)
class Chart:
    title: str
    lines: list[tuple[str, str]]  # each run's label and SVG path
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def _round_ticks(low: float, high: float) -> Floats:
    rough = max(high - low, 1e-6) / 5
    power = 10 ** np.floor(np.log10(rough))
    step = next(m * power for m in (1, 2, 5, 10) if m * power >= rough)
    return np.asarray(
        np.arange(np.floor(low / step), max(np.ceil(high / step), 0) + 1) * step + 0.0
    )


def _chart(title: str, series: Sequence[tuple[str, Ints, Floats]], unit: str = "") -> Chart:
    first, last = min(d[0] for _, d, _ in series) - 1, max(d[-1] for _, d, _ in series)
    values = np.concatenate([[0.0], *(v for _, _, v in series)])
    ticks = _round_ticks(values.min(), values.max())

    def x(days: Any) -> Any:
        return np.interp(days, (first, last), (_LEFT, _RIGHT)).round(1).tolist()

    def y(amounts: Any) -> Any:
        return np.interp(amounts, (ticks[0], ticks[-1]), (_BOTTOM, _TOP)).round(1).tolist()

    lines = [
        (label, f"M{x(days[0] - 1)} {y(0)}" + "".join(map("H{}V{}".format, x(days), y(amounts))))
        for label, days, amounts in series
    ]
    days = np.unique(np.linspace(first, last, 6).round().astype(int))
    x_ticks = list(zip(x(days), map(str, days.astype("datetime64[D]")), strict=True))
    return Chart(title, lines, x_ticks, [(y(tick), f"{tick:,.6g}{unit}") for tick in ticks])


def _charts(results: Comparison) -> Iterable[Chart]:
    for stake in dict.fromkeys(result.stake for result in results if result.bets):
        profits, falls = [], []
        for label, result in results.betting_at(stake):
            days, bank = result.equity[0].astype(int), result.equity[1]
            profits.append((label, days, bank - result.start_bank))
            falls.append((label, days, -100 * drawdowns(bank, result.start_bank)))
        yield _chart(f"Equity at {stake}: profit so far", profits)
        yield _chart(f"Drawdown at {stake}", falls, "%")


def _details(label: str, result: RunResult) -> dict[str, Any]:
    tables = [
        *sections.together(result, label),
        *(sections.by(result, label, what) for what in BREAKDOWNS),
        *sections.forecast_quality(result),
    ]
    columns = bet_columns(result.bet_table)
    bets = list(zip(*(columns[name] for name in _BETS), strict=True))
    return {"label": label, "tables": [table for table in tables if table.rows], "bets": bets}


def write_html(
    results: RunResult | Iterable[RunResult], path: str | Path, *, force: bool = False
) -> None:
    """Write the report on one or more runs, with charts, every breakdown and the bets.

    Without `force`, it replaces only a report that nobody has changed.
    """
    shown = Comparison.of(results)
    pages = Environment(
        loader=PackageLoader("backtester.reports", ""), autoescape=True, undefined=StrictUndefined
    )
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = pages.get_template("report.html").render(
        version=VERSION,
        title=", ".join(dict.fromkeys(result.name for result in shown)),
        header=sections.header(shown),
        summary=sections.summary(shown),
        foot=sections.foot(shown),
        words=sections.words(shown),
        differences=shown.differences,
        charts=_charts(shown),
        overall=[
            sections.timing(shown),
            *forecast_sections(shown),
            sections.risk(shown),
            *[sections.vote(shown)] * (len(shown) > 1),
        ],
        runs=list(map(_details, shown.labels, shown)),
        plot={"left": _LEFT, "right": _RIGHT, "bottom": _BOTTOM},
    )
    write_files({Path(path): page.encode(errors="replace")}, "page", force)
