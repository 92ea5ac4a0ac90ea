"""Results as JSON and CSV."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from backtester.analysis.breakdowns import BREAKDOWNS, breakdown
from backtester.analysis.forecasts import calibration
from backtester.analysis.table import Table
from backtester.datasets.overwriting import write_files
from backtester.runs.comparison import Comparison

_BET_COLUMNS = (
    *("date", "league", "season", "home", "away", "market", "selection", "line", "odds", "stake"),
    *("profit", "bookmaker", "probability", "closing_probability", "home_goals", "away_goals"),
    *("side", "exit_odds"),
)


def as_text(cell: Any) -> Any:
    """Keep a spreadsheet from reading a user's text as a formula."""
    risky = isinstance(cell, str) and cell.lstrip()[:1] in ("=", "+", "-", "@")
    return f"'{cell}" if risky else cell


def to_json(document: Any) -> str:
    return json.dumps(document, indent=2, allow_nan=False, default=str) + "\n"


def to_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """Rows of figures and text. Anything nested is left to the JSON."""
    text = io.StringIO()
    columns = [k for k, v in rows[0].items() if not isinstance(v, list | dict)] if rows else []
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([columns, *([as_text(row[name]) for name in columns] for row in rows)])
    return text.getvalue()


def document(
    results: Comparison, by: Iterable[str] = (), details: bool = False, risk: bool = False
) -> dict[str, Any]:
    strategies = []
    for result in results:
        entry = result.to_dict() | {"settings": asdict(result.settings)}
        for what in BREAKDOWNS if details else by:
            entry[f"by_{what}"] = [asdict(group) for group in breakdown(result.bet_table, what)]
        if details:
            entry["calibration"] = [asdict(band) for band in calibration(result.forecast_table)]
        if risk or details:
            entry["risk"] = result.risk and asdict(result.risk)
        strategies.append(entry)
    scope = results[0].scope
    return {
        "matches": scope.matches,
        "unpriced": scope.unpriced,
        "left_out": scope.left_out,
        "data": f"{scope.describe()}, from {scope.origin}",
        "strategies": strategies,
        "differences": [asdict(difference) for difference in results.differences],
        "vote": results.vote,
        "mismatches": results.mismatches,
    }


def bet_columns(ledger: Table, text: Any = str) -> dict[str, list[Any]]:
    """The columns that a user wants of each bet, with None for what is missing."""
    safe = Table(ledger.columns, {k: tuple(map(text, names)) for k, names in ledger.names.items()})
    columns = {}
    for name in _BET_COLUMNS:
        values = safe.readable(name)
        if name == "date":
            values = np.datetime_as_string(values, "D")
        elif values.dtype.kind == "f":
            values = np.where(np.isnan(values), np.array(None), values.round(12))
        columns[name] = values.tolist()
    return columns


def write_bets(results: Comparison, path: str | Path, *, force: bool = False) -> None:
    """Write every bet as CSV. Without `force`, it replaces only an unchanged export."""
    stream = io.BytesIO()
    with io.TextIOWrapper(stream, "utf-8", "replace", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(("strategy", "plan", *_BET_COLUMNS))
        for result in results:
            run = as_text(result.name), as_text(result.stake)
            bets = zip(*bet_columns(result.bet_table, as_text).values(), strict=True)
            writer.writerows(run + bet for bet in bets)
        text.flush()
        write_files({Path(path): stream.getvalue()}, "export", force)
