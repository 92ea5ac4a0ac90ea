"""The report of a sweep."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from backtester.reports import sections
from backtester.reports.console import number, signed
from backtester.reports.report import Block, Facts, Note, Passage, Report, Row, Section, Topic
from backtester.runs.result import RunResult
from backtester.strategies.loading.specs import show_value
from backtester.studies.criteria import LEAST
from backtester.studies.grid import Without, describe
from backtester.studies.sweep import Sweep

_SHOWN = 10


def _setting(setting: Mapping[str, Any] | None) -> str:
    return f"none had {LEAST} to go on yet" if setting is None else describe(setting)


def _scores(run: RunResult) -> list[str]:
    scores = run.scores
    if scores.log_loss is None:
        return []
    pairs = {
        "RPS": (scores.compared_rps or scores.rps, scores.market_rps),
        "log loss": (scores.log_loss, scores.market_log_loss),
    }
    each = (
        f"{name} {own:.4f}" + (f" (the market's {market:.4f})" if market else "")
        for name, (own, market) in pairs.items()
        if own is not None
    )
    return [f"Its forecasts: {', '.join(each)}."]


def sweep_report(sweep: Sweep) -> Report:
    setup = sections.setup([sweep.best])
    passages = [
        Passage([Facts([("Strategy", sweep.name), *setup.rows])], Topic.SETUP),
        Passage(_walk_forward(sweep), Topic.SUMMARY),
        Passage([_hindsight(sweep)]),
        Passage(_verdict(sweep), Topic.LUCK),
    ]
    return Report(f"Sweep of {sweep.name}", passages, [sweep.best.name])


def _walk_forward(sweep: Sweep) -> list[Block]:
    if (run := sweep.walk_forward) is None:
        return [
            Note("Choosing on past seasons needs at least two seasons, so only hindsight follows.")
        ]
    rows: list[Row] = [
        (step.season, _setting(step.setting), *sections.money_cells(step)) for step in sweep.steps
    ]
    rows.append(("All", "", *sections.money_cells(run)))
    criterion = sweep.criterion.title
    title = f"What you would have earned: each season, the best setting so far by {criterion}"
    headers = ("Season", "Setting", "Bets", "Profit", "ROI", "Outlook")
    table = Section(title, headers, rows, text_columns=2)
    return [table, *map(Note, [*_scores(run), run.verdict, *run.caveats])]


def _hindsight(sweep: Sweep) -> Section:
    ranked, criterion = sweep.ranked, sweep.criterion
    # What each feature is worth is the answer, so none is left out of the list.
    most = len(ranked) if isinstance(sweep.best_setting.get("features"), Without) else _SHOWN
    rows = [
        (
            _setting(trial.setting),
            f"{trial.bets:,}",
            signed(trial.roi, ".1%"),
            signed(sweep.outlook_of(trial), ".1%"),
            number(figure, criterion.shown_as),
        )
        for trial, figure in ranked[:most]
    ]
    title = "The best in hindsight, which nobody could have known in time"
    more = f"And {len(ranked) - most:,} more: see --format csv." if len(ranked) > most else ""
    return Section(title, ("Setting", "Bets", "ROI", "Outlook", criterion.title), rows, more)


def _verdict(sweep: Sweep) -> list[Block]:
    found, verdict = sweep.hindsight, sweep.verdict
    if found.survivors and not sweep.best.suspect:
        verdict += f" Settings that do better than luck explains: {found.survivors:,}."
    tests = (
        ("Chance by luck", found.spa_p_value, "an edge needs under 0.05"),
        ("Deflated Sharpe", found.deflated_sharpe, "an edge needs over 0.95"),
        ("Probability of overfitting", found.overfitting, "0.5 is choosing at random"),
    )
    rows = [(name, f"{value:.3f}  ({scale})") for name, value, scale in tests if value is not None]
    return [Note(verdict), *map(Note, sweep.caveats), Facts(rows), *map(Note, sweep.best.advice)]


def sweep_document(sweep: Sweep) -> dict[str, Any]:
    run, best = sweep.walk_forward, sweep.best.to_dict()
    return {
        "matches": sweep.best.matches,
        "sealed": sweep.best.sealed,
        "chosen_by": sweep.criterion.name,
        "walk_forward": run and run.to_dict() | {"seasons": list(map(vars, sweep.steps))},
        "best": best
        | {"setting": sweep.best_setting, "verdict": sweep.verdict}
        | asdict(sweep.hindsight),
        "settings": sweep.rows,
        "settings_left_out": sweep.left_out,
    }


def sweep_rows(sweep: Sweep) -> list[dict[str, Any]]:
    """A flat row for each setting."""
    rows = sweep.rows
    blank = dict.fromkeys(name for row in rows for name in row["setting"])
    settings = [row.pop("setting").items() for row in rows]
    return [
        blank | {k: v if isinstance(v, int | float) else show_value(v) for k, v in setting} | row
        for setting, row in zip(settings, rows, strict=True)
    ]
