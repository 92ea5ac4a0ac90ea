"""What the page's script draws and lists: the banks, the calibration and the bets."""

from collections import Counter
from collections.abc import Sequence
from math import sqrt
from typing import Any

import numpy as np

from backtester.analysis.forecasts import Band
from backtester.analysis.metrics import closing_line_values
from backtester.reports.export import bet_columns
from backtester.runs.comparison import Comparison
from backtester.runs.result import RunResult

_FEWEST_IN_A_BAND = 20


def colours(results: Comparison) -> list[int]:
    """A number for each run, which a strategy keeps under every plan."""
    seen: Counter[tuple[str, str]] = Counter()
    numbers: dict[tuple[str, int], int] = {}
    found = []
    for name, result in zip(results.names, results, strict=True):
        seen[name, result.stake] += 1
        found.append(numbers.setdefault((name, seen[name, result.stake]), len(numbers)))
    return found


def banks(results: Comparison, colours: Sequence[int]) -> list[dict[str, Any]]:
    """A chart for each plan."""
    plans: dict[str, list[dict[str, Any]]] = {}
    for place in results.ranking:
        if not (result := results[place]).bets:
            continue
        (days, bank), spells = result.equity, result.bad_spells
        plans.setdefault(result.stake, []).append(
            {
                "name": results.labels[place].replace(f" at {result.stake}", ""),
                "colour": colours[place],
                "days": np.append(days[0] - 1, days).astype(int).tolist(),
                "bank": np.append(result.start_bank, bank).round(2).tolist(),
                "fall": spells.fall_to
                and [str(spells.fall_from), str(spells.fall_to), spells.worst_fall],
            }
        )
    return [{"plan": plan, "lines": lines} for plan, lines in plans.items()]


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


def calibration_chart(result: RunResult, colour: int, bands: Sequence[Band]) -> dict[str, Any]:
    points = [(band.stated, band.happened, band.count) for band in bands]
    return {
        "name": result.name,
        "colour": colour,
        "points": points,
        "conclusion": _conclusion(bands),
    }


def _coded(values: Sequence[Any]) -> dict[str, Any]:
    """Each distinct value once, and its number for each bet, which keeps the page small."""
    numbers: dict[Any, int] = {}
    codes = [numbers.setdefault(value, len(numbers)) for value in values]
    return {"values": list(numbers), "codes": codes}


def bets(result: RunResult) -> list[dict[str, Any]]:
    """The bets by column, under the headings that the page shows."""
    table = result.bet_table
    own, clv = bet_columns(table), closing_line_values(table).round(4)
    sides = zip(own["home"], own["away"], own["selection"], strict=True)
    goals = zip(own["home_goals"], own["away_goals"], own["selection"], strict=True)
    columns = {
        "Date": own["date"],
        **({"Strategy": table.readable("strategy").tolist()} if result.parts else {}),
        "League": own["league"],
        "Season": own["season"],
        "Match": [kind if kind == "multiple" else f"{home} v {away}" for home, away, kind in sides],
        "Score": ["" if kind == "multiple" else f"{home}–{away}" for home, away, kind in goals],
        "Market": own["market"],
        "Bet": own["bet"],
        "Price": table["odds"].round(3).tolist(),
        "Bookmaker": own["bookmaker"],
        "CLV": np.where(np.isnan(clv), np.array(None), clv).tolist(),
        "Stake": table["stake"].round(6).tolist(),
        "Profit": table["profit"].round(6).tolist(),
    }
    return [{"name": name} | _coded(values) for name, values in columns.items()]
