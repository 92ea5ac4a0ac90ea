"""The figures of runs as a JSON document, and their bets as CSV or a workbook."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from backtester.analysis.forecasts import calibration
from backtester.analysis.ledger import Ledger
from backtester.datasets.files import printable
from backtester.datasets.overwriting import write_files
from backtester.errors import BacktestError
from backtester.market.matches import TEXT_COLUMNS
from backtester.market.table import Table
from backtester.market.wording import in_words
from backtester.reports.formats import as_text, check_suffix
from backtester.runs.breakdown_by import By, listed, with_usual
from backtester.runs.comparison import Comparison
from backtester.runs.result import RunResult, note_breakdowns

_MOST_SHEET_ROWS = 2**20
_BET_COLUMNS = (
    *("date", "league", "season", "home", "away", "market", "selection", "line", "odds", "stake"),
    *("profit", "bookmaker", "probability", "closing_probability", "home_goals", "away_goals"),
    *("side", "exit_odds", "stated"),
)


def document(
    results: Comparison,
    by: Sequence[str] = (),
    details: bool = False,
    risk: bool = False,
    vote: bool = False,
    grid: str = "",
) -> dict[str, Any]:
    strategies, by = [], with_usual(by) if details else by
    note_breakdowns(results, filter(None, [*by, grid]))
    for result in results:
        entry = result.to_dict()
        entry |= {"settings": asdict(result.settings), "columns": result.columns}
        entry |= _breakdowns(result, by, grid)
        if len(results) == 1 and result.is_rule and not result.parts:
            entry["conditions"] = [each.to_dict() for each in result.shown_conditions()]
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
        "sealed": scope.sealed,
        "strategies": strategies,
        "differences": [asdict(difference) for difference in results.differences],
        "contests": [asdict(contest) for contest in results.contests],
        "market_tests": [asdict(test) for test in results.market_tests],
        **({"vote": results.vote} if vote else {}),
        "mismatches": results.mismatches,
    }


def _rows(result: RunResult, what: str) -> list[dict[str, Any]]:
    rates = [{"name": name} | asdict(rate) for name, rate in result.strikes_by(what).items()]
    return rates or list(map(asdict, result.groups(what)))


def _cells(result: RunResult, grid: str) -> Iterator[dict[str, Any]]:
    """A side of the grid that is called like one of a cell's own keys gets `by_` in front."""
    cells, sides = result.grouping(grid).cells, [each.name for each in listed(grid)]
    for row in _rows(result, grid):
        keys = (f"by_{side}" if side in row else side for side in sides)
        yield dict(zip(keys, cells[row["name"]], strict=True)) | row


def _breakdowns(result: RunResult, by: Sequence[str], grid: str) -> dict[str, Any]:
    """A breakdown goes by its name, and by its cuts too if an earlier one has that name."""
    named: dict[str, str] = {}
    for what in sorted(by, key=lambda what: bool(By.of(what).cuts)):
        name = By.of(what).name
        named[what if name in named else name] = what
    found: dict[str, Any] = {f"by_{name}": _rows(result, what) for name, what in named.items()}
    if grid:
        named["grid"], found["grid"] = grid, list(_cells(result, grid))
    best = {name: result.best_group(what) for name, what in named.items()}
    return found | (
        {"best_rows": {n: row and asdict(row) for n, row in best.items()}} if best else {}
    )


def _in_words(ledger: Ledger) -> list[str]:
    """Each bet as a bettor would say it. A multiple's legs come with their matches and prices,
    and a dutch's with their prices and parts of the stake.
    """
    legs, say = ledger.legs, cache(in_words)
    lines = np.where(np.isnan(legs["line"]), np.array(None), legs["line"])
    selection, side, home, away = map(legs.readable, ("selection", "side", "home", "away"))
    words = list(map(say, selection, lines, side, home, away))
    if not ledger.leg_table:
        return words
    told = [
        f"{part:.1%} on {w} at {o:.2f}" if part < 1 else f"{w} ({h} v {a}) at {o:.2f}"
        for w, h, a, o, part in zip(words, home, away, legs["odds"], ledger.part, strict=True)
    ]
    bounds = pairwise([*ledger.starts.tolist(), len(legs)])
    return ["; ".join(told[a:b]) if b - a > 1 else words[a] for a, b in bounds]


def bet_columns(ledger: Ledger, text: Any = str) -> dict[str, list[Any]]:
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
    columns["bet"] = list(map(text, _in_words(ledger)))
    return columns


def _bet_rows(results: Comparison, text: Callable[[str], str]) -> Iterator[Sequence[Any]]:
    texts = [name for name in TEXT_COLUMNS if any(name in r.bet_table.columns for r in results)]
    yield ("strategy", "plan", *_BET_COLUMNS, "bet", *texts)
    for result in results:
        table, plan = result.bet_table, text(result.stake)
        whose = table.readable("strategy") if result.parts else [result.name] * len(table)
        about = (
            map(cache(text), table.readable(name)) if name in table.columns else [""] * len(table)
            for name in texts
        )
        bets = zip(whose, *bet_columns(table, text).values(), *about, strict=True)
        yield from ((text(name), plan, *bet) for name, *bet in bets)


def _as_csv(results: Comparison) -> bytes:
    csv.writer(text := io.StringIO(newline="")).writerows(_bet_rows(results, as_text))
    return text.getvalue().encode(errors="replace")


def _as_workbook(results: Comparison) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if sum(result.bets for result in results) >= _MOST_SHEET_ROWS:
        raise BacktestError("There are more bets than a sheet has rows. Write them as .csv.")
    sheet = (book := Workbook(write_only=True)).create_sheet("Bets")

    def cell(value: Any) -> Any:
        if isinstance(value, str) and value.startswith(("=", "#")):  # not a formula, or an error
            value = WriteOnlyCell(sheet, value)
            value.data_type = "s"
        return value

    for row in _bet_rows(results, lambda text: ILLEGAL_CHARACTERS_RE.sub(" ", printable(text))):
        sheet.append(list(map(cell, row)))
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def bets_writer(path: str | Path) -> Callable[[Comparison], bytes]:
    """The function that writes the format which a file's suffix names."""
    suffix = check_suffix(path, "Bets", (".csv", ".xlsx"))
    return _as_workbook if suffix == ".xlsx" else _as_csv


def write_bets(results: Comparison, path: str | Path, *, force: bool = False) -> None:
    """Write every bet. Without `force`, it replaces only an unchanged export."""
    write_files({Path(path): bets_writer(path)(results)}, "export", force)
