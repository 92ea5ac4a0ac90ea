"""The charts of runs: profit, bank and calibration."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import sqrt

import numpy as np

from backtester.analysis.forecasts import Band, calibration
from backtester.reports.report import (
    Block,
    CalibrationChart,
    CalibrationCurve,
    Curve,
    MoneyChart,
    Note,
)
from backtester.reports.sections import is_journal
from backtester.runs.comparison import Comparison

_FEWEST_IN_A_BAND = 20


def _colours(results: Comparison) -> list[int]:
    """A number for each run, which a strategy keeps under every plan."""
    seen: Counter[tuple[str, str]] = Counter()
    numbers: dict[tuple[str, int], int] = {}
    colours = []
    for name, result in zip(results.names, results, strict=True):
        seen[name, result.stake] += 1
        colours.append(numbers.setdefault((name, seen[name, result.stake]), len(numbers)))
    return colours


def money_charts(results: Comparison, order: Iterable[int], of_bank: bool) -> list[MoneyChart]:
    """A chart for each staking plan, of the runs' banks or else of their profits.

    The journal's bets always give their profit, since its bank also moves by transfers.
    """
    colours, labels = _colours(results), results.labels
    charts: dict[str, list[Curve]] = {}
    for place in order:
        result = results[place]
        shows_bank = of_bank and not is_journal(result)
        plan = result.stake if is_journal(result) else f"at {result.stake}"
        curves = charts.setdefault(f"Bank {plan}" if shows_bank else f"Profit {plan}", [])
        if not result.bets:
            continue
        days, bank = result.equity
        spells = result.drawdowns
        fall = None
        if spells.worst_fall:
            fall = str(spells.fall_from), str(spells.fall_to), spells.worst_fall
        curve = Curve(labels[place], colours[place], result.start_bank, days, bank, fall)
        if shows_bank:
            curves.append(replace(curve, name=curve.name.replace(f" {plan}", "")))
        else:
            curves.append(replace(curve, start=0, amounts=bank - result.start_bank))
    return [MoneyChart(title, curves) for title, curves in charts.items() if curves]


def calibration_blocks(results: Comparison, places: Iterable[int]) -> list[Block]:
    """A conclusion on the calibration of each of these runs, and one chart of them all."""
    colours = _colours(results)
    curves = [
        CalibrationCurve(results[place].name, colours[place], bands)
        for place in places
        if len(bands := calibration(results[place].forecast_table)) > 1
    ]
    if not curves:
        return []
    caption = (
        "These are the strategies' raw forecasts, before any calibration for staking. On the "
        "dotted line, things happened as often as was said."
    )
    conclusions = [Note(_conclusion(curve.bands), label=curve.name) for curve in curves]
    return [*conclusions, Note(caption, "dim"), CalibrationChart(curves)]


def _conclusion(bands: Sequence[Band]) -> str:
    rows = [(b.count, b.stated, b.happened) for b in bands if b.count >= _FEWEST_IN_A_BAND]
    if len(rows) < 2:
        return "There are too few forecasts to judge their calibration."
    count, stated, happened = np.array(rows, float).T
    gap = happened - stated
    points = f"{100 * np.average(np.abs(gap), weights=count):.1f} points on average"
    misfit = float((count * gap**2 / np.maximum(stated * (1 - stated), 1e-4)).sum())
    if misfit < len(rows) + 3 * sqrt(2 * len(rows)):
        return f"Well calibrated: what happened is within luck of what it said, off by {points}."
    if count @ (gap * (stated - np.average(stated, weights=count))) < 0:
        return f"Overconfident: likely outcomes came less often than it said, off by {points}."
    return f"Too cautious: likely outcomes came more often than it said, off by {points}."
