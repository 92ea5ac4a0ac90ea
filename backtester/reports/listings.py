"""The lists of strategies, features, sealed seasons and saved runs."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from backtester.analysis.verdict import chance
from backtester.engine.parameters import defaults
from backtester.features.feature import built_in_features
from backtester.features.records.counted import COUNTS, EVENTS, MATCH_EVENTS, TOTALS
from backtester.features.settings import settings_of
from backtester.market.matches import TEXT_COLUMNS
from backtester.market.seasons import Seasons
from backtester.reports.console import DASH, signed
from backtester.reports.report import Note, Passage, Report, Section
from backtester.runs.seal import command
from backtester.strategies.loading.specs import built_in, built_in_names, show_value

_LEGEND = {
    "SIDE": "home, away, or gap for home minus away",
    "COUNT": ", ".join(COUNTS),
    "EVENT": ", ".join(EVENTS),
    "TOTAL": f"{', '.join(TOTALS)}; of both sides, or with home_ or away_ in front",
    "OUTCOME": ", ".join(MATCH_EVENTS),
    "SELECTION": "any selection, with _ for -, like home, over, btts_yes or score_2_1",
    "Before form, last, a run or a share": "venue_ for this venue only, or h2h_ for past meetings",
    "Settings go in brackets": "form_scored_home(10), venue_over_share_away(8, line=3.5)",
    "Text, to compare with ==, != or in": f"{', '.join(TEXT_COLUMNS)}, and extra columns of text",
    "A rule can also name": "odds (its own bet's), league, season, home, away, month, weekday "
    "and your extra columns",
}


def summary_of(kind: type) -> str:
    """The first paragraph of a class's docstring."""
    return " ".join((inspect.getdoc(kind) or "").partition("\n\n")[0].split())


def _entry(name: str, kind: type, settings: str) -> list[Note]:
    """A name, with its class's summary and its settings under it."""
    notes = [Note(name, "bold")]
    if about := summary_of(kind):
        notes.append(Note(about, indented=True))
    if settings:
        notes.append(Note(settings, "dim", indented=True))
    return notes


def strategies_report() -> Report:
    notes = []
    for name in built_in_names():
        shown = {key: show_value(value) for key, value in defaults(built_in(name)).items()}
        parameters = [f"{key}={text}" for key, text in shown.items() if text or key != "features"]
        notes += _entry(name, built_in(name), "  ".join(parameters).replace("+", " +"))
    return Report("Built-in strategies", [Passage(notes)])


def features_report() -> Report:
    notes = []
    for kind in sorted(dict.fromkeys(built_in_features().values()), key=lambda k: not k.pattern):
        usual = ", ".join(f"{name}={value!r}" for name, value in settings_of(kind).items())
        settings = f"Settings: ({usual})" if usual else ""
        notes += _entry(kind.pattern or ", ".join(kind.names), kind, settings)
    legend = [Note(f"{word}: {meaning}.") for word, meaning in _LEGEND.items()]
    return Report("Built-in features", [Passage(notes), Passage(legend)])


def seal_report(sealed: str | None, before: str | None, demo: bool) -> Report:
    """`before` is what was sealed until now."""
    whose = " in the simulated league" if demo else ""
    if sealed:
        notes = [
            Note(f"Sealed{whose}: {sealed}, which is {Seasons.parse(sealed)}", "bold"),
            Note(
                "Backtests, sweeps and searches leave those seasons out. Test your final choice on "
                "them with backtest validate. Any try that has seen them counts against that. To "
                f"end the seal: {command('--open', demo)}"
            ),
        ]
    else:
        notes = [Note(f"Nothing is sealed{whose}. To set seasons aside: {command('2022-', demo)}")]
    if sealed and before not in (None, sealed):
        notes.append(
            Note(f"This replaces the seal on {before}. Its other seasons are open.", "bold")
        )
    return Report("Sealed seasons", [Passage(notes)])


def saved_runs_report(runs: Sequence[Mapping[str, Any]]) -> Report:
    if not runs:
        hint = Note("No run is saved yet. Try: backtest run favourite --demo")
        return Report("Saved runs", [Passage([hint])])
    rows = [
        (
            str(run["id"]),
            run["saved"][:10],
            f"{run['name']} at {run['stake']}{', bust' if run['bust'] else ''}",
            f"{run['data']}, validation" if run["validation"] else run["data"],
            f"{run['bets']:,}",
            signed(run["roi"], ".1%"),
            signed(run["outlook"], ".1%"),
            DASH if run["p_tried"] is None else chance(run["p_tried"]),
        )
        for run in runs
    ]
    headers = ("ID", "Saved", "Run", "Data", "Bets", "ROI", "Outlook", "By luck")
    caption = "By luck is the chance of doing as well with no edge, in all your tries."
    table = Section("", headers, rows, caption, text_columns=4, unwrapped_columns=2)
    return Report("Saved runs", [Passage([table])], [run["name"] for run in runs])
