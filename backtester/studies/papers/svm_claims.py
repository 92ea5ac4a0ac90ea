"""What Tsakonas et al. claim, and what we ask besides."""

from collections.abc import Callable
from functools import partial

import numpy as np

from backtester.studies.papers.draws import DRAW_RULES, THREE_WAY, Accuracy, marks
from backtester.studies.papers.judging import Claim, Finding, Measured, judge
from backtester.studies.svm import (
    ALWAYS,
    RIVALS,
    TEST,
    TRAINING,
    Estimates,
    LeagueStudy,
    SvmReproduction,
    Window,
)

PAPER_ACCURACY = {"svm": 43 / 70, "fuzzy": 0.64, "neural": 0.64, "gp": 0.6428}
BOTH_SETS = ("fuzzy", "neural")  # the paper's figures for these count the training matches too
# The paper does not say when its three other models called a draw: never, or within our band.
RIVAL_READINGS = {"sign alone": "always wrong", "our draw band": THREE_WAY}
_PAPER_TRAILS_BY = sum(PAPER_ACCURACY[m] for m in RIVALS) / len(RIVALS) - PAPER_ACCURACY["svm"]
_FIGURES = {
    "svm": "The SVM gets 61.4%",
    "fuzzy": "The fuzzy model gets 64%",
    "neural": "The network gets 64%",
    "gp": "GP gets 64.28%",
}


def accuracy(estimates: Estimates, model: str, rule: str) -> Accuracy:
    return Accuracy.from_marks(marks(estimates.by_model[model], estimates.lead, rule))


def gathered(windows: list[Window], both_sets: bool = False) -> Estimates:
    return Estimates.joined([w.test for w in windows] + [w.training for w in windows if both_sets])


def _share_right(estimates: Estimates, model: str, rule: str) -> Measured:
    marked = marks(estimates.by_model[model], estimates.lead, rule)
    return Measured.ratio(estimates.dates, np.nan_to_num(marked), ~np.isnan(marked))


def beats_constant(rule: str, tests: Estimates) -> Finding | None:
    return judge(_share_right(tests, "svm", rule), _share_right(tests, ALWAYS, rule))


def makes_money(league: LeagueStudy) -> Finding | None:
    if not (league.bets and league.bets[0].bets):
        return None
    ledger = league.bets[0].ledger
    columns = (ledger[name].to_numpy() for name in ("date", "profit", "stake"))
    return judge(Measured.ratio(*columns))


def _reaches(model: str, rule: str, windows: list[Window]) -> Finding | None:
    both = model in BOTH_SETS
    paper = Measured.published(PAPER_ACCURACY[model], TEST + TRAINING * both)
    return judge(_share_right(gathered(windows, both), model, rule), paper)


def _keeps_up(rule: str, windows: list[Window]) -> Finding | None:
    tests = gathered(windows)
    rivals = Measured.average([_share_right(tests, model, rule) for model in RIVALS])
    allowed = Measured(_PAPER_TRAILS_BY, _PAPER_TRAILS_BY)
    return judge(_share_right(tests, "svm", rule), rivals - allowed)


def _claim(
    league: LeagueStudy, text: str, reading: str, test: Callable[[list[Window]], Finding | None]
) -> Claim:
    own = {"window": test([league.paper])} if league.paper else {}
    return Claim(text, own | {"everywhere": test(league.windows)}, reading)


def claims(study: SvmReproduction) -> list[Claim]:
    """The paper's own figures and conclusion under each reading, in the first league."""
    league, found = study.leagues[0], []
    draw_readings = {f"draws {rule}": rule for rule in DRAW_RULES}
    for model, text in _FIGURES.items():
        for reading, rule in (RIVAL_READINGS if model in RIVALS else draw_readings).items():
            found.append(_claim(league, text, reading, partial(_reaches, model, rule)))
    for reading, rule in RIVAL_READINGS.items():
        found.append(
            _claim(league, "The SVM keeps up with them", reading, partial(_keeps_up, rule))
        )
    return found


def questions(study: SvmReproduction) -> list[Claim]:
    """What a bettor would ask of the paper's model, on all the windows of each league."""
    found = []
    for league in study.leagues:
        tests = gathered(league.windows)
        for rule in ("dropped", "for the host"):
            text = f"{league.name}: the SVM beats always +1"
            found.append(Claim(text, {"everywhere": beats_constant(rule, tests)}, f"draws {rule}"))
        if profit := makes_money(league):
            text = f"{league.name}: its picks make money"
            found.append(Claim(text, {"everywhere": profit}, unit="roi"))
    return found
