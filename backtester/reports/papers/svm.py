"""The reproduction of Tsakonas et al.: its tables, for the terminal, JSON and CSV."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from backtester.features.paper import SVM_FEATURES
from backtester.reports.console import DASH, number
from backtester.reports.papers.findings import (
    PROFIT_WORDS,
    RULE,
    claim_table,
    gap,
    paper_report,
    tally,
)
from backtester.reports.report import Report, Section
from backtester.runs.result import RunResult
from backtester.studies.papers.draws import DRAW_RULES, THREE_WAY, Accuracy
from backtester.studies.papers.svm_claims import (
    BOTH_SETS,
    PAPER_ACCURACY,
    RIVAL_READINGS,
    accuracy,
    beats_constant,
    claims,
    gathered,
    makes_money,
    questions,
)
from backtester.studies.svm import (
    ALWAYS,
    MACHINES,
    RIVALS,
    TEST,
    TRAINING,
    Estimates,
    LeagueStudy,
    SvmReproduction,
    Window,
)

UKRAINE = (
    "The paper's league is the Ukrainian one. Its results are in David Schoch's football-data "
    'collection (ODC-By 1.0): save the rows whose competition is "ukraine", and give that file as '
    "--ukraine FILE."
)
_PAPER_WEIGHTS = (-0.010411425, 0.28175218, 0.18387293, 0.099184523)  # w2 to w5


def _span(estimates: Estimates) -> str:
    return f"{len(estimates.lead):,} matches, {estimates.dates.min()} to {estimates.dates.max()}"


def _with_interval(found: Accuracy) -> str:
    return "{} ({:.1%} to {:.1%})".format(number(found.share, ".1%"), *found.interval)


def header(study: SvmReproduction) -> list[tuple[str, str]]:
    lines = []
    for league in study.leagues:
        prices = f"at prices {study.odds}" if league.bets else "without prices"
        lines.append(("Data", f"{league.data}, {prices}; seed {study.seed}"))
        if window := league.paper:
            lines += [("Trained", _span(window.training)), ("Tested", _span(window.test))]
    return lines


def warnings(study: SvmReproduction) -> list[str]:
    said = ["This is a quick look, at a few windows of each league."] if study.quick else []
    if not study.leagues[0].paper:
        said.append(
            f"No Ukrainian matches of June 2001 are loaded, so Table 1 is left out. {UKRAINE}"
        )
    return said


def findings(study: SvmReproduction) -> list[Section]:
    """The paper's claims, and then our own questions."""
    league = study.leagues[0]
    columns = {
        "window": "On its window",
        "everywhere": f"Our check: {len(league.windows)} windows of {league.name}",
    }
    caption = (
        f"{RULE} Gaps are in points. The luck of the paper's own 70 or 175 matches counts too, so "
        "a figure within luck agrees with the paper's. By sign alone a model never calls a draw; "
        "our band calls one within half a goal of zero. To keep up is to trail the three others' "
        "mean by less than the paper's 2.7 points."
    )
    ours = 'The paper claims none of these. Always +1 answers "the guest will not win" every time.'
    everywhere = {"everywhere": "On all the league's windows"}
    return [
        claim_table("The paper's claims", claims(study), "Reading", columns, caption),
        claim_table("Our own questions", questions(study), "Reading", everywhere, ours),
    ]


def answer(study: SvmReproduction) -> list[tuple[str, str]]:
    first, made = study.leagues[0], claims(study)
    places = {"window": "its window"} if first.paper else {}
    places["everywhere"] = f"{len(first.windows)} windows of {first.name}"
    lines = []
    if window := first.paper:
        shares = []
        for model, published in PAPER_ACCURACY.items():
            ours = accuracy(gathered([window], model in BOTH_SETS), model, "always wrong")
            shares.append(f"{model} {ours.share:.1%} (the paper has {published:.1%})")
        lines.append(
            ("Accuracy on the paper's window, with every draw wrong", f"{', '.join(shares)}.")
        )
    lines += [(f"The paper's claims on {p}", f"{tally(made, key)}.") for key, p in places.items()]
    for league in study.leagues:
        if found := makes_money(league):
            bets = f"{found.figure:+z.1%} on {league.bets[0].bets:,} bets"
            words = PROFIT_WORDS[found.verdict]
            lines.append((f"The SVM's ROI in {league.name}", f"{bets} ({words})."))
    return lines


def machine_table(window: Window) -> Section:
    plane = window.plane
    figures = [
        ("Support vectors", 97, plane.support_vectors, "d"),
        ("Bounded support vectors", 90, plane.bounded, "d"),
        ("Least coefficient", -9.7087379, plane.least_alpha, ".4f"),
        ("Greatest coefficient", 9.7087379, plane.greatest_alpha, ".4f"),
        ("|w|", 0.12128035, plane.norm, ".4f"),
        ("VC dimension, at most", 1.3774434, plane.vc_bound, ".4f"),
        ("w1, players missing", 0.2527201, None, ".4f"),
        *(
            (f"w{2 + at}, {name}", _PAPER_WEIGHTS[at], plane.weights[at], ".4f")
            for at, name in enumerate(SVM_FEATURES)
        ),
        ("b", 0.06384628, plane.constant, ".4f"),
        ("Training MSE", 0.052297589, window.errors[0], ".4f"),
        ("Test MSE", 0.053676842, window.errors[1], ".4f"),
    ]
    return Section(
        "Table 1: the fitted machine",
        ("", "Paper", "Ours"),
        [(name, format(paper, spec), number(ours, spec)) for name, paper, ours, spec in figures],
        "All in scaled units. The paper's |w| is not the length of its own weights, which is 0.43. "
        "Our rank_gap is negative where the host stands higher, so its weight's sign may differ.",
    )


def draw_table(title: str, tests: Estimates) -> Section:
    rows = [
        (
            rule,
            f"{(found := accuracy(tests, 'svm', rule)).right:,}/{found.of:,}",
            _with_interval(found),
            number(accuracy(tests, ALWAYS, rule).share, ".1%"),
            gap(beats_constant(rule, tests)),
        )
        for rule in DRAW_RULES
    ]
    headers = ("Draw", "Right", "SVM (95%)", "Always +1", "Lead (95%)")
    return Section(title, headers, rows, "The paper has 43/70, 61.4%. The lead is in points.")


def model_table(title: str, windows: list[Window]) -> Section:
    sets = gathered(windows), gathered(windows, both_sets=True)
    rows = [
        (
            "always home" if model == ALWAYS else model,
            f"{PAPER_ACCURACY[model]:.1%} {'both' if model in BOTH_SETS else 'test'}"
            if model in PAPER_ACCURACY
            else DASH,
            *(
                f"{accuracy(matches, model, rule).share:.1%}"
                for rule in RIVAL_READINGS.values()
                for matches in sets
            ),
        )
        for model in (*RIVALS, "svm", ALWAYS)
    ]
    headers = ("Model", "Paper", "Sign,\ntest", "Sign,\nboth", "Band,\ntest", "Band,\nboth")
    caption = (
        "By sign alone every draw is wrong. Our band calls a draw where the estimate is within "
        "half a goal of zero. Both is the training and the test matches together."
    )
    return Section(title, headers, rows, caption)


def kernel_table(league: LeagueStudy) -> Section:
    tests = gathered(league.windows)
    rows = [
        (model, *(number(accuracy(tests, model, rule).share, ".1%") for rule in DRAW_RULES))
        for model in (*MACHINES, ALWAYS)
    ]
    headers = ("Draw", *(rule.replace(" ", "\n", 1) for rule in DRAW_RULES))
    return Section(f"{league.name}: other machines, on the same windows", headers, rows)


def sliding_shares(league: LeagueStudy, rule: str, model: str = "svm") -> list[float]:
    return [accuracy(window.test, model, rule).share for window in league.sliding]


def sliding_table(league: LeagueStudy) -> Section:
    rows = []
    for rule in DRAW_RULES if league.sliding else ():
        shares = np.array(sliding_shares(league, rule))
        reached = (shares >= PAPER_ACCURACY["svm"]).mean()
        beats = (shares > sliding_shares(league, rule, ALWAYS)).mean()
        figures = (*np.quantile(shares, [0.025, 0.5, 0.975]), reached, beats)
        rows.append((rule, *(f"{figure:.1%}" for figure in figures)))
    return Section(
        f"{league.name}: the SVM on every one of {len(league.sliding):,} windows",
        ("Draw", "2.5%", "Median", "97.5%", "Reach 61.4%", "Beat always +1"),
        rows,
        "Quantiles of accuracy, then shares of the windows, of which one ends at each match.",
    )


def run_table(title: str, results: list[RunResult], caption: str) -> Section:
    """Money only where there are prices."""
    if not any(result.bets for result in results):
        rows = [(r.name, f"{len(r.forecast_table):,}", number(r.accuracy, ".1%")) for r in results]
        return Section(title, ("Model", "Forecasts", "Accuracy"), rows, caption)
    priced = [
        (
            r.name,
            f"{r.bets:,}",
            number(r.accuracy, ".1%"),
            number(r.market_accuracy, ".1%"),
            number(r.roi, "+.1%"),
            DASH if r.roi_low is None else f"{r.roi_low:+.1%} to {r.roi_high:+.1%}",
            number(r.clv, "+.1%"),
        )
        for r in results
    ]
    headers = ("Model", "Bets", "Accuracy", "Market", "ROI", "95%", "CLV")
    return Section(title, headers, priced, caption)


def paper_sections(study: SvmReproduction) -> Iterator[Section]:
    if window := study.leagues[0].paper:
        yield machine_table(window)
        yield draw_table("The paper's test, under each way of scoring a draw", window.test)
        yield model_table("Table 2: the other models", [window])


def league_sections(league: LeagueStudy) -> Iterator[Section]:
    name, tests = league.name, gathered(league.windows)
    yield draw_table(f"{name}: {len(league.windows)} windows, {_span(tests)}", tests)
    yield model_table(f"{name}: Table 2 on those windows", league.windows)
    yield kernel_table(league)
    yield sliding_table(league)
    yield run_table(
        f"{name}: one unit on each priced pick of those windows",
        league.bets,
        f"Each model learns from {TRAINING} matches and bets on the next {TEST}. The SVM and "
        "always +1 back a double chance. Market is the accuracy of the shortest-priced answer.",
    )
    yield run_table(
        f"{name}: the strategies, refitted each season on the last four",
        league.walking,
        "As backtest run plays them. For the SVM a draw is always right; the others are three-way.",
    )


def reproduction_report(study: SvmReproduction) -> Report:
    tables = (
        *paper_sections(study),
        *(section for league in study.leagues for section in league_sections(league)),
        *findings(study),
    )
    title = "Reproduction of Tsakonas et al."
    return paper_report(title, header(study), warnings(study), tables, answer(study))


def _accuracies(windows: list[Window]) -> Iterator[dict[str, Any]]:
    sets = {"test": gathered(windows), "both": gathered(windows, both_sets=True)}
    for name, estimates in sets.items():
        for model in estimates.by_model:
            # The classifier's score is no goal difference, so it cannot answer three ways.
            rules = list(DRAW_RULES) if "classifier" in model else [*DRAW_RULES, THREE_WAY]
            for rule in rules:
                found = accuracy(estimates, model, rule)
                figures = {"accuracy": found.share if found.of else None}
                figures.update(zip(("low", "high"), found.interval, strict=True))
                yield {"model": model, "set": name, "draws": rule, **asdict(found), **figures}


def rows(study: SvmReproduction) -> list[dict[str, Any]]:
    """A flat row for each window, model, set of matches and way of scoring."""
    return [
        {"league": league.name, "ends": window.test.dates.max(), "paper": window is league.paper}
        | row
        for league in study.leagues
        for window in league.windows
        for row in _accuracies([window])
    ]


def document(study: SvmReproduction) -> dict[str, Any]:
    def papers(window: Window) -> dict[str, Any]:
        return {
            "training": _span(window.training),
            "test": _span(window.test),
            "machine": asdict(window.plane) | {"features": SVM_FEATURES},
            "training_mse": window.errors[0],
            "test_mse": window.errors[1],
            "accuracy": list(_accuracies([window])),
        }

    first = study.leagues[0]
    return {
        **{name: getattr(study, name) for name in ("odds", "seed", "quick")},
        "claims": list(map(asdict, claims(study))),
        "questions": list(map(asdict, questions(study))),
        "paper_window": first.paper and papers(first.paper),
        "leagues": [
            {
                "league": league.name,
                "data": league.data,
                "windows": len(league.windows),
                "accuracy": list(_accuracies(league.windows)),
                "every_window": {rule: sliding_shares(league, rule) for rule in DRAW_RULES},
                "bets": [result.to_dict() for result in league.bets],
                "strategies": [result.to_dict() for result in league.walking],
            }
            for league in study.leagues
        ],
    }
