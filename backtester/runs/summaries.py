"""How a run's result shows itself at a prompt and in a notebook."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from backtester.runs.result import RunResult

_FORMATS = {
    "bets": ",",
    "roi": "+.1%",
    "rating": "+.2f",
    "accuracy": ".1%",
    "market_accuracy": ".1%",
    "profit": "+,.2f",
    "max_drawdown": ".1%",
}


def _figures(run: RunResult) -> dict[str, str]:
    values = {name: getattr(run, name) for name in _FORMATS}
    return {n: format(value, _FORMATS[n]) for n, value in values.items() if value is not None}


def as_text(run: RunResult) -> str:
    figures = ", ".join(f"{name} {value}" for name, value in _figures(run).items())
    return "\n".join([f"{run.name} at {run.stake}: {figures}", run.verdict, *run.caveats])


def as_html(run: RunResult) -> str:
    figures = _figures(run)
    head = "".join(f"<th>{name}</th>" for name in figures)
    cells = "".join(f"<td>{value}</td>" for value in figures.values())
    title = escape(f"{run.name} at {run.stake}, on {run.scope.describe()}")
    words = "".join(f"<p>{escape(text)}</p>" for text in [run.verdict, *run.caveats])
    return f"<div><b>{title}</b><table><tr>{head}</tr><tr>{cells}</tr></table>{words}</div>"
