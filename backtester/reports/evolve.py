"""The report of an evolution."""

from dataclasses import fields
from typing import Any

from backtester.reports.console import number, signed
from backtester.reports.report import Cell, Facts, Note, Passage, Report, Section, Topic
from backtester.strategies.models.fitness import Figures
from backtester.studies.evolve import EvolveResult


def evolution_report(found: EvolveResult) -> Report:
    formulas = [(str(place), winner.formula) for place, winner in enumerate(found.winners, start=1)]
    warning = (
        f"The chosen figures are the best of {found.evaluated:,} tries, so they say nothing "
        "about an edge. Only later matches can."
    )
    passages = [
        Passage([_setup(found)], Topic.SETUP),
        Passage([_winners(found)], Topic.SUMMARY),
        Passage([Facts(formulas)], Topic.SUMMARY),
        Passage([Note(warning)], Topic.SUMMARY),
        Passage(_verdict(found), Topic.HEADLINE),
    ]
    return Report(f"Evolution of {found.name}", passages)


def _setup(found: EvolveResult) -> Facts:
    moment = "closing" if found.settings.closing else "pre-match"
    fitness = "accuracy" if found.measure == "accuracy" else "√K·Sharpe"
    return Facts(
        [
            ("Data", found.data),
            *(
                [("Sealed", f"{found.sealed}, so those seasons are left out")]
                if found.sealed
                else []
            ),
            ("Prices", f"{found.settings.source}, {moment}"),
            ("Stakes", f"{found.stake}, on the model's raw probabilities"),
            ("Search", f"{found.name}, for {fitness}; seed {found.settings.seed}"),
            ("Scored", f"{found.evaluated:,} different formulas in {found.runs:,} runs"),
            ("Trained", str(found.training)),
            ("Chosen", str(found.validation)),
            ("Later", str(found.later or "nothing was held out")),
        ]
    )


def _winners(found: EvolveResult) -> Section:
    rows = []
    for place, winner in enumerate(found.winners, start=1):
        rows.append((str(place), "chosen", *_cells(winner.chosen), ""))
        if winner.later:
            rows.append(("", "later", *_cells(winner.later), signed(winner.later.outlook, ".1%")))
    headers = ("#", "Period", "Bets", "Profit", "ROI", "Sharpe", "√K·Sharpe", "Accuracy", "Outlook")
    return Section("The best formulas", headers, rows, text_columns=2)


def _verdict(found: EvolveResult) -> list[Note]:
    later, fixed = found.winners[0].later, found.winners[0].later_fixed
    if not (later and fixed):
        return []
    return [
        Note(f"Formula 1 on the later matches: {later.verdict}"),
        Note(f"At fixed stakes it made {fixed.bets:,} bets, ROI {number(fixed.roi, '+.1%')}."),
        *map(Note, fixed.cautions),
    ]


def _cells(figures: Any) -> tuple[Cell, ...]:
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
