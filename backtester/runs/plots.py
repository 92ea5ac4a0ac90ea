"""Results drawn with matplotlib, for scripts and notebooks."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import PercentFormatter

from backtester.analysis.forecasts import calibration
from backtester.analysis.metrics import drawdowns
from backtester.errors import BacktestError, unknown
from backtester.market.arrays import Floats, Times
from backtester.market.table import Table

Kind = Literal["profit", "drawdown", "calibration"]
_Points = tuple[Any, Any]


class Plotted(NamedTuple):
    """The parts of one run that a plot can show."""

    equity: tuple[Times, Floats]
    start_bank: float
    forecast_table: Table
    suspect: bool


def _from_zero(dates: Any, values: Any) -> _Points:
    return np.append(dates[:1] - 1, dates), np.append([0.0][: len(dates)], values)


def _profit(result: Plotted) -> _Points:
    dates, bank = result.equity
    return _from_zero(dates, bank - result.start_bank)


def _drawdown(result: Plotted) -> _Points:
    dates, bank = result.equity
    return _from_zero(dates, -drawdowns(bank, result.start_bank))


def _calibration(result: Plotted) -> _Points:
    bands = calibration(result.forecast_table)
    return [band.stated for band in bands], [band.happened for band in bands]


class _Plot(NamedTuple):
    points: Callable[[Plotted], _Points]
    needs: str
    x_label: str
    y_label: str


_PLOTS = {
    "profit": _Plot(_profit, "bets", "", "Profit"),
    "drawdown": _Plot(_drawdown, "bets", "", "Drawdown"),
    "calibration": _Plot(_calibration, "forecasts with probabilities", "Stated", "Happened"),
}


def plot(results: Mapping[str, Plotted], kind: Kind, ax: Axes | None) -> Axes:
    """A line for each labelled result that has something to show, on new axes or those given."""
    if kind not in _PLOTS:
        raise unknown("kind of plot", kind, _PLOTS)
    points, needs, x_label, y_label = _PLOTS[kind]
    series = {label: xy for label, result in results.items() if len((xy := points(result))[0])}
    if not series:
        raise BacktestError(f"There are no {needs}, so there is no {kind} to plot.")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(8, 4.5), layout="constrained")[1]
    over_time = kind != "calibration"
    for label, (x, y) in series.items():
        style: dict[str, Any] = {"drawstyle": "steps-post"} if over_time else {"marker": "o"}
        ax.plot(x, y, label=f"{label} (suspect)" if results[label].suspect else label, **style)
    ax.set(xlabel=x_label, ylabel=y_label)
    ax.grid(alpha=0.3)
    if kind != "profit":
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    if over_time:
        ax.xaxis.set_major_locator(days := AutoDateLocator())  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_formatter(ConciseDateFormatter(days))  # type: ignore[no-untyped-call]
    else:
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.axline((0, 0), (1, 1), color="grey", linestyle=":")
    _legend(ax)
    return ax


def _legend(ax: Axes) -> None:
    """By itself, matplotlib hides a name like _mine and reads one with $ signs as a formula."""
    lines = [line for line in ax.lines if not str(line.get_label()).startswith("_child")]
    legend = ax.legend(lines, ["-"] * len(lines))
    for text, line in zip(legend.get_texts(), lines, strict=True):
        text.set(text=line.get_label(), parse_math=False, usetex=False)
