"""Lists in the terminal: strategies, features and saved runs."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from rich.padding import Padding

from backtester.analysis.verdict import chance
from backtester.engine.parameters import defaults
from backtester.features.feature import built_in_features
from backtester.features.records.counted import COUNTS, EVENTS
from backtester.features.settings import settings_of
from backtester.reports.console import DASH, out, plain, signed, table
from backtester.strategies.loading.specs import built_in, built_in_names, show_value

_LEGEND = {
    "SIDE": "home, away, or gap for home minus away",
    "COUNT": ", ".join(COUNTS),
    "EVENT": ", ".join(EVENTS),
    "SELECTION": "any selection, with _ for -, like home, over, btts_yes or score_2_1",
    "Before form, last, a run or a share": "venue_ for this venue only, or h2h_ for past meetings",
    "Settings go in brackets": "form_scored_home(10), venue_over_share_away(8, line=3.5)",
    "A rule can also name": "odds (its own bet's), league, season, home, away, month, weekday "
    "and your extra columns",
}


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
    for kind in sorted(dict.fromkeys(built_in_features().values()), key=lambda k: not k.pattern):
        usual = ", ".join(f"{name}={value!r}" for name, value in settings_of(kind).items())
        _entry(kind.pattern or ", ".join(kind.names), kind, usual and f"Settings: ({usual})")
    out.print()
    for word, meaning in _LEGEND.items():
        out.print(plain(f"{word}: {meaning}."))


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
            DASH if run["p_tried"] is None else chance(run["p_tried"]),
        )
        for run in runs
    ]
    listed = table(("ID", "Saved", "Run", "Data", "Bets", "ROI", "By luck"), rows, left=4)
    listed.columns[0].no_wrap = listed.columns[1].no_wrap = True
    out.print(listed)
    out.print(
        plain("By luck is the chance of doing as well with no edge, in all your tries.", "dim")
    )
