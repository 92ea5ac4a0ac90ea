"""The reproduction of Talattinis et al.: its tables, for the terminal, JSON and CSV."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np

from backtester.reports.console import DASH, number
from backtester.reports.papers.findings import PROFIT_WORDS, RULE, claim_table, paper_report, tally
from backtester.reports.report import Report, Section
from backtester.strategies.models.fitness import Figures
from backtester.studies.papers.cost_sensitive import (
    FALSE_ALARMS,
    CostSensitiveReproduction,
    ExperimentResult,
)
from backtester.studies.papers.cost_sensitive_claims import (
    PERIODS,
    claims,
    ks_p_value,
    pairs,
    questions,
    vote,
)

TITLES = {
    3: "Table 3: fixed stakes and Kelly",
    4: "Table 4: ternary and binary",
    5: "Table 5: no costs, reweighting and MetaCost",
    6: "Table 6: the learners under MetaCost",
}


def header(study: CostSensitiveReproduction) -> list[tuple[str, str]]:
    return [
        ("Data", f"{study.data}, at prices {study.odds}; seed {study.seed}"),
        ("Trained", str(study.training)),
        ("Chosen", f"{study.validation}: the paper picks and scores its winners here"),
        ("Later", f"{study.later}: the same models, unchanged" if study.later else "none loaded"),
    ]


def warnings(study: CostSensitiveReproduction) -> list[str]:
    said = []
    if study.quick:
        said.append("This is a quick look, with too few runs and formulas to judge the paper by.")
    if not study.as_published:
        said.append(
            "These are not the paper's matches and prices, so its figures are not comparable."
        )
    return said


def findings(study: CostSensitiveReproduction) -> list[Section]:
    """The paper's claims, and then our own questions."""
    columns = {"chosen": "By its protocol", "later": "Our check: later seasons"}
    caption = (
        f"{RULE} Figures are the winners' mean Sharpe ratios, and the luck is that of the results "
        "and of the searches. The paper gives no costs: balanced ones even out the classes, and "
        "odds prices each mistake by its match's odds."
    )
    flattered = (
        "The paper claims none of these. Its protocol scores a formula on the matches that chose "
        "it, which flatters it, so only the later seasons say what a bettor would have got."
    )
    return [
        claim_table("The paper's claims", claims(study), "Costs", columns, caption),
        claim_table("Our own questions", questions(study), "Costs", columns, flattered),
    ]


def answer(study: CostSensitiveReproduction) -> list[tuple[str, str]]:
    made, last = claims(study), list(study.dates)[-1]
    later = tally(made, "later") if study.later else "No later seasons were loaded"
    lines = [
        ("The paper's claims, by its protocol", f"{tally(made, 'chosen')}."),
        ("The same on later seasons", f"{later}."),
    ]
    where = "on later seasons" if study.later else "on the matches that chose it"
    returns = [
        f"{found.figure:+z.1%} with {question.reading} costs ({PROFIT_WORDS[found.verdict]})"
        for question in questions(study)
        if question.unit == "roi" and (found := question.findings[last])
    ]
    if returns:
        lines.append((f"Its best model's ROI {where}", f"{'; '.join(returns)}."))
    return lines


def sharpe_table(study: CostSensitiveReproduction) -> Section:
    def spread(outcome: ExperimentResult, period: str) -> str:
        values = outcome.values(period)
        return f"{values.mean():+.4f} ({values.std(ddof=1):.4f})" if len(values) > 1 else DASH

    rows = [
        (
            each.experiment.name,
            "{:+.4f} ({:.4f})".format(*each.experiment.paper),
            *(spread(each, period) for period in PERIODS),
            str(len(each.winners)),
        )
        for each in study.outcomes.values()
    ]
    return Section(
        f"The paper's {'Table' if len(study.tables) == 1 else 'Tables'} "
        + ", ".join(map(str, study.tables)),
        ("Sharpe (sd)", "Paper", "Ours, chosen", "Ours, later", "Runs"),
        rows,
        "Costs are balanced unless the row names others. The deviation is over the runs alone.",
    )


def ks_table(study: CostSensitiveReproduction) -> Section:
    def cell(p_value: float | None) -> str:
        return "<0.001" if p_value is not None and p_value < 0.001 else number(p_value, ".3f")

    rows = [
        (
            str(table),
            f"{first.experiment.name} and {second.experiment.name}",
            *(cell(ks_p_value(first, second, period)) for period in PERIODS),
        )
        for table, first, second in pairs(study)
    ]
    return Section(
        "Kolmogorov-Smirnov tests",
        ("Table", "Sharpe ratios of", "p, chosen", "p, later"),
        rows,
        "The paper's own test. Every run bets on the same matches, so it allows for the luck of "
        "the search and not for that of the results, and no verdict rests on it.",
        text_columns=2,
    )


def money_table(study: CostSensitiveReproduction, period: str) -> Section:
    rows, specs = [], {"bets": ".0f", "roi": "+.1%", "rating": "+.2f", "accuracy": ".1%"}
    for each, points in zip(study.outcomes.values(), vote(study, period), strict=True):
        if plain := getattr(each.plain, period):
            means = (number(each.mean(period, name), spec) for name, spec in specs.items())
            unaided = number(plain.figures.rating, "+.2f")
            rows.append((each.experiment.name, *means, unaided, f"{points:g}"))
    if home := study.always_home.get(period):
        figures = (number(getattr(home, name), spec) for name, spec in specs.items())
        rows.append(("Every home side", *figures, DASH, DASH))
    return Section(
        f"The average winner on the {period} matches",
        ("Model", "Bets", "ROI", "√K·Sharpe", "Accuracy", "No formula", "Vote"),
        rows,
        "No formula is √K·Sharpe on the seven features alone. Vote is a Borda count over ROI, "
        "√K·Sharpe and profit. Ternary accuracy is over three answers, the others' over two.",
    )


def confusion_table(study: CostSensitiveReproduction, classes: int) -> Section:
    """For the models with that many classes."""
    names, rows = ("home", "draw", "away") if classes == 3 else ("other", "home"), []
    for each in study.outcomes.values():
        if len(each.plain.chosen.confusion) == classes:
            matrices = [each.confusion(period) for period in PERIODS]
            for true, name in enumerate(names):
                counts = [
                    DASH if m is None else f"{m[true, i]:.0f}"
                    for m in matrices
                    for i in range(classes)
                ]
                rows.append(("" if true else each.experiment.name, name, *counts))
    headers = ("Model", "Result", *(f"{p.title()}\n{name}" for p in PERIODS for name in names))
    title = f"Confusion matrices, {'ternary' if classes == 3 else 'binary'}"
    return Section(
        title, headers, rows, "The winners' mean counts; a column for each pick.", text_columns=2
    )


def area_table(study: CostSensitiveReproduction) -> Section:
    rows = [
        (
            each.experiment.name,
            selection,
            *(number(each.area(p, selection), ".3f") for p in PERIODS),
        )
        for each in study.outcomes.values()
        for selection in each.plain.chosen.areas
    ]
    headers = ("Model", "Outcome", "Chosen", "Later")
    return Section(
        "Mean area under the ROC curve", headers, rows, "Guessing scores 0.5.", text_columns=2
    )


def reproduction_report(study: CostSensitiveReproduction) -> Report:
    tables = (
        sharpe_table(study),
        ks_table(study),
        *(money_table(study, period) for period in PERIODS),
        area_table(study),
        *(confusion_table(study, classes) for classes in (3, 2)),
        *findings(study),
    )
    title = "Reproduction of Talattinis et al."
    return paper_report(title, header(study), warnings(study), tables, answer(study))


def rows(study: CostSensitiveReproduction) -> list[dict[str, Any]]:
    """A flat row for each run's winner."""
    return [
        {"experiment": outcome.experiment.name, "formula": trial.formula}
        | {
            f"{period}_{field.name}": record and getattr(record.figures, field.name)
            for period, record in zip(PERIODS, (trial.chosen, trial.later), strict=True)
            for field in fields(Figures)
        }
        for outcome in study.outcomes.values()
        for trial in outcome.winners
    ]


def document(study: CostSensitiveReproduction) -> dict[str, Any]:
    def summary(outcome: ExperimentResult, period: str) -> dict[str, Any] | None:
        confusion, sharpes = outcome.confusion(period), outcome.values(period)
        if confusion is None:
            return None
        return {field.name: outcome.mean(period, field.name) for field in fields(Figures)} | {
            "sharpe_sd": float(np.std(sharpes, ddof=1)) if len(sharpes) > 1 else None,
            "confusion": confusion.tolist(),
            "roc": {name: curve.tolist() for name, curve in outcome.curves(period).items()},
            "auc": {name: outcome.area(period, name) for name in outcome.curves(period)},
        }

    periods = {"training": study.training, "chosen": study.validation, "later": study.later}
    return {
        **{
            name: getattr(study, name) for name in ("data", "odds", "seed", "quick", "as_published")
        },
        "periods": {name: period and period.to_dict() for name, period in periods.items()},
        "costs": list(study.costs),
        "claims": list(map(asdict, claims(study))),
        "questions": list(map(asdict, questions(study))),
        "tables": {
            n: [each.experiment.name for each in table] for n, table in study.tables.items()
        },
        "experiments": [
            each.experiment._asdict()
            | {
                "runs": len(each.winners),
                "population": each.population,
                "evaluated": each.evaluated,
            }
            | {period: summary(each, period) for period in PERIODS}
            for each in study.outcomes.values()
        ],
        "always_home": {period: asdict(figures) for period, figures in study.always_home.items()},
        "roc_false_positive_rates": FALSE_ALARMS.tolist(),
        "kolmogorov_smirnov": [
            {"table": table, "first": first.experiment.name, "second": second.experiment.name}
            | {period: ks_p_value(first, second, period) for period in PERIODS}
            for table, first, second in pairs(study)
        ],
        "winners": rows(study),
    }
