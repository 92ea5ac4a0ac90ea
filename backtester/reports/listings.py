"""Lists in the terminal: strategies, features and saved runs."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from rich.padding import Padding

from backtester.analysis.verdict import chance
from backtester.engine.parameters import defaults
from backtester.features.feature import built_in_features
from backtester.reports.console import DASH, out, plain, signed, table
from backtester.strategies.loading.specs import built_in, built_in_names, show_value


def _entry(name: str, kind: type, detail: str = "") -> None:
    out.print(plain(name, "bold"))
    about = " ".join((inspect.getdoc(kind) or "").partition("\n\n")[0].split())
    for text, style in ((about, ""), (detail, "dim")):
        if text:
            out.print(Padding(plain(text, style), (0, 0, 0, 2), expand=False))


def print_strategies() -> None:
    for name in built_in_names():
        shown = {key: show_value(value) for key, value in defaults(built_in(name)).items()}
        parameters = [f"{key}={text}" for key, text in shown.items() if text or key != "features"]
        _entry(name, built_in(name), "  ".join(parameters).replace("+", " +"))


def print_features() -> None:
    for kind in dict.fromkeys(built_in_features().values()):
        _entry(", ".join(kind.names), kind)


def print_saved_runs(runs: Sequence[Mapping[str, Any]]) -> None:
    if not runs:
        out.print("No run is saved yet. Try: backtest run favourite --demo")
        return
    rows = [
        (
            run["id"],
            run["saved"][:10],
            f"{run['name']} at {run['stake']}",
            run["data"],
            f"{run['bets']:,}",
            signed(run["roi"], ".1%"),
            DASH if run["p_value"] is None else chance(run["p_value"]),
        )
        for run in runs
    ]
    listed = table(("ID", "Saved", "Run", "Data", "Bets", "ROI", "By luck"), rows, left=4)
    listed.columns[0].no_wrap = listed.columns[1].no_wrap = True
    out.print(listed)
