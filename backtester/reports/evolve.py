"""The report of an evolution."""

from dataclasses import fields
from typing import Any

from backtester.reports.console import number, out, plain, signed
from backtester.reports.sections import Section
from backtester.reports.terminal import print_header, print_section
from backtester.strategies.models.fitness import Figures
from backtester.studies.evolve import EvolveResult


def print_evolution(found: EvolveResult) -> None:
    moment = "closing" if found.settings.closing else "pre-match"
    fitness = "accuracy" if found.measure == "accuracy" else "√K·Sharpe"
    print_header(
        [
            ("Data", found.data),
            ("Prices", f"{found.settings.source}, {moment}"),
            ("Stakes", f"{found.stake}, on the model's raw probabilities"),
            ("Search", f"{found.name}, for {fitness}; seed {found.settings.seed}"),
            ("Scored", f"{found.evaluated:,} different formulas in {found.runs:,} runs"),
            ("Trained", str(found.training)),
            ("Chosen", str(found.validation)),
            ("Later", str(found.later or "nothing was held out")),
        ]
    )
    rows = []
    for place, winner in enumerate(found.winners, start=1):
        rows.append((str(place), "chosen", *_cells(winner.chosen)))
        if winner.later:
            rows.append(("", "later", *_cells(winner.later)))
    headers = ("#", "Period", "Bets", "Profit", "ROI", "Sharpe", "√K·Sharpe", "Accuracy")
    print_section(Section("The best formulas", headers, rows, left=2))
    out.print()
    print_header((str(n), winner.formula) for n, winner in enumerate(found.winners, start=1))
    out.print(
        f"\nThe chosen figures are the best of {found.evaluated:,} tries, so they say nothing "
        "about an edge. Only later matches can."
    )
    best = found.winners[0]
    if best.later and best.later_fixed:
        out.print(plain(f"\nFormula 1 on the later matches: {best.later.verdict}"))
        fixed = best.later_fixed
        out.print(f"At fixed stakes it made {fixed.bets:,} bets, ROI {number(fixed.roi, '+.1%')}.")


def _cells(figures: Any) -> tuple[Any, ...]:
    return (
        f"{figures.bets:,}",
        signed(figures.profit, ",.2f"),
        signed(figures.roi, ".1%"),
        signed(figures.sharpe, ".3f"),
        signed(figures.rating, ".2f"),
        number(figures.accuracy, ".1%"),
    )


def evolution_rows(found: EvolveResult) -> list[dict[str, Any]]:
    """A flat row for each formula."""
    return [
        {"formula": each["formula"], "runs": each["runs"]}
        | {
            f"{period}_{field.name}": (each[period] or {}).get(field.name)
            for period in ("chosen", "later", "later_fixed")
            for field in fields(Figures)
        }
        for each in found.to_dict()["formulas"]
    ]
