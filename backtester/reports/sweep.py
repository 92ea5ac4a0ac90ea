"""The report of a sweep."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from backtester.reports import sections
from backtester.reports.console import number, out, plain, signed
from backtester.reports.terminal import print_header, print_section
from backtester.strategies.loading.specs import show_value
from backtester.studies.sweep import Sweep
from backtester.studies.trials import LEAST_BETS, describe

_SHOWN = 10


def _setting(setting: Mapping[str, Any] | None) -> str:
    return f"none had {LEAST_BETS} bets yet" if setting is None else describe(setting)


def print_sweep(sweep: Sweep) -> None:
    print_header(sections.header([sweep.best]))
    if (run := sweep.walk_forward) is None:
        out.print(
            "\nChoosing on past seasons needs at least two seasons, so only hindsight follows."
        )
    else:
        rows = [
            (
                step.season,
                _setting(step.setting),
                f"{step.bets:,}",
                signed(step.profit, ",.2f"),
                signed(step.roi, ".1%"),
            )
            for step in sweep.steps
        ]
        rows.append(
            ("All", "", f"{run.bets:,}", signed(run.profit, ",.2f"), signed(run.roi, ".1%"))
        )
        title = "What you would have earned: each season, the best setting of the seasons before"
        print_section(
            sections.Section(title, ("Season", "Setting", "Bets", "Profit", "ROI"), rows, left=2)
        )
        out.print(plain("\n".join([run.verdict, *run.caveats])))

    ranked = sorted(sweep.trials, key=lambda trial: trial.merit, reverse=True)
    listed = [
        (
            _setting(trial.setting),
            f"{trial.bets:,}",
            signed(trial.roi, ".1%"),
            signed(trial.rating, ".2f"),
        )
        for trial in ranked[:_SHOWN]
    ]
    title = "The best in hindsight, which nobody could have known in time"
    more = f"And {len(ranked) - _SHOWN:,} more: see --format csv." if len(ranked) > _SHOWN else ""
    print_section(sections.Section(title, ("Setting", "Bets", "ROI", "√K·Sharpe"), listed, more))
    found = sweep.hindsight
    survivors = f" Settings that pass the step-down test: {found.survivors:,}." * bool(
        found.survivors and not sweep.best.suspect
    )
    out.print(plain("\n".join([f"\n{sweep.verdict}{survivors}", *sweep.caveats])))
    print_header(
        [
            ("SPA p-value", f"{number(found.spa_p_value, '.3f')}  (an edge needs under 0.05)"),
            (
                "Deflated Sharpe",
                f"{number(found.deflated_sharpe, '.3f')}  (an edge needs over 0.95)",
            ),
            (
                "Probability of overfitting",
                f"{number(found.overfitting, '.3f')}  (0.5 is choosing at random)",
            ),
        ]
    )


def sweep_document(sweep: Sweep) -> dict[str, Any]:
    run, best = sweep.walk_forward, sweep.best.to_dict()
    return {
        "matches": sweep.best.matches,
        "walk_forward": run and run.to_dict() | {"seasons": list(map(asdict, sweep.steps))},
        "best": best
        | {"setting": sweep.best_setting, "verdict": sweep.verdict}
        | asdict(sweep.hindsight),
        "settings": sweep.rows,
    }


def sweep_rows(sweep: Sweep) -> list[dict[str, Any]]:
    """A flat row for each setting."""
    rows = []
    for row in sweep.rows:
        setting = row.pop("setting").items()
        rows.append(
            {k: v if isinstance(v, int | float) else show_value(v) for k, v in setting} | row
        )
    return rows
