"""The reproduction of Tsakonas et al. as a Markdown page with charts."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from backtester.market.arrays import Floats, Times
from backtester.reports.papers import svm as tables
from backtester.reports.papers.markdown import (
    Figure,
    check_page,
    escaped,
    facts,
    save_page,
    section_markdown,
)
from backtester.reports.papers.svg import GREY, Series, chart, cumulative
from backtester.reports.sections import Section
from backtester.studies.papers.draws import DRAW_RULES, THREE_WAY
from backtester.studies.papers.svm_claims import PAPER_ACCURACY, accuracy, claims, gathered
from backtester.studies.svm import ALWAYS, RIVALS, LeagueStudy, Reproduction

_NAME = "svm"
_MOST_POINTS = 300  # in one line of a chart
_TITLE = "Support vector machines: a reproduction"
_INTRODUCTION = (
    'This repeats the experiment of "Forecasting Football Match Outcomes with Support Vector '
    'Machines", by Tsakonas, Dounias and Shtovba: learn from 105 matches, and predict the next 70. '
    "So few matches leave a wide interval, so it is then repeated on windows whose tests follow "
    "one another through the whole league, and where there are prices its picks are bet on."
)
_READINGS = Section(
    "Where we had to choose a reading",
    ("The paper", "Our reading"),
    (
        (
            "Gives no dates",
            "The last 70 Ukrainian matches up to June 2001, and the last 105 whose results were "
            "known when the first of those was offered.",
        ),
        (
            "Counts players missing, x1",
            "Left out: no public file has it. It has the second-largest weight.",
        ),
        (
            "Takes features from before the match",
            "As they stood on the Tuesday or Friday before it, when prices are collected. The "
            "earliest seasons have fewer than ten years of meetings behind them.",
        ),
        ("Subtracts ranks", "Places in the table, by points, goal difference and goals."),
        ("Regresses on a target that it does not name", "The goal difference."),
        ("Normalises all data", "To [−1, 1], by the training matches alone."),
        (
            "Divides C = 1000 by the training examples",
            "By 105. Its greatest coefficient is 1000/103.",
        ),
        ("Estimates the VC dimension", "R²|w|² + 1, with R the longest scaled training row."),
        ("Does not say how a draw was scored", "Each of four ways, beside always answering +1."),
        ("Describes a ±1 classifier", "It learns from the matches that had a winner."),
        (
            "Quotes a fuzzy model",
            "Our reconstruction: 16 Mamdani rules with Gaussian terms, found by clustering.",
        ),
        ("Quotes a neural network", "Our reconstruction: five tanh units, stopped early."),
        (
            "Quotes genetic programming",
            "Our reconstruction: one formula from 50 generations of 100, scaled by least squares.",
        ),
    ),
    "No reading or setting was chosen to match the paper's figures.",
    left=2,
)


def check_folder(folder: Path, force: bool = False) -> None:
    """Refuse before the study what `write_page` would refuse after it."""
    check_page(folder, _NAME, [f"{_NAME}-[0-9]*-*"], force)


def write_page(study: Reproduction, folder: Path, *, force: bool = False) -> Path:
    """Write the page and its charts into a folder, and give the page's path."""
    parts: list[str | Figure] = [
        escaped(" ".join(_summary(study))),
        section_markdown(tables.findings(study)),
        "## What was run",
        _INTRODUCTION,
        facts(tables.header(study)),
        "`backtest reproduce svm --ukraine FILE --output FOLDER` writes this page. The Ukrainian "
        "results are from David Schoch's football-data collection (ODC-By 1.0). The real matches "
        "with prices are the work of Joseph Buchdahl, football-data.co.uk.",
    ]
    for number, league in enumerate(study.leagues, 1):
        parts += map(section_markdown, tables.league_sections(league))
        parts += (
            Figure(f"{_NAME}-{number}-{name}", chart(title, series, across, up), title)
            for name, title, series, across, up in _charts(league)
        )
    parts.append(section_markdown(_READINGS))
    return save_page(folder, _NAME, _TITLE, tables.warnings(study), parts, force)


def _summary(study: Reproduction) -> Iterator[str]:
    first = study.leagues[0]
    made = claims(first.paper, first.windows)
    if first.paper:
        held = sum(bool(claim.window and claim.window.verdict == "held") for claim in made)
        yield f"On the window that stands for the paper's, {held} of its {len(made)} claims held."
    held = sum(claim.everywhere.verdict == "held" for claim in made)
    yield f"Over {len(first.windows)} windows of {first.name}, {held} of {len(made)} held."
    tests = gathered(first.windows)
    best = max(accuracy(tests, model, THREE_WAY).share for model in ("svm", *RIVALS))
    yield (
        f"Asked for home, draw or away there, the best model was right {best:.1%} of the time, and "
        f"always saying home {accuracy(tests, ALWAYS, THREE_WAY).share:.1%}."
    )
    for league in study.leagues:
        if league.bets and (machine := league.bets[0]).roi is not None:
            bets = f"{machine.bets:,} bets on the SVM's picks"
            yield f"In {league.name}, {bets} had an ROI of {machine.roi:+.1%}."


def _years(dates: Times) -> Floats:
    return np.asarray(1970 + dates.astype("datetime64[D]").astype(float) / 365.2425)


def _charts(league: LeagueStudy) -> Iterator[tuple[str, str, list[Series], str, str]]:
    paper = PAPER_ACCURACY["svm"]
    ends = _years(np.array([window.test.dates.max() for window in league.windows]))
    series = [
        Series(model, ends, [accuracy(w.test, model, "dropped").share for w in league.windows])
        for model in ("svm", ALWAYS)
    ]
    series.append(Series("the paper's figure", ends[[0, -1]], [paper] * 2, "dashed", GREY))
    title = f"{league.name}: each window's accuracy, draws dropped"
    yield "windows", title, series, "Year", "Accuracy"
    if league.sliding:
        levels = np.linspace(0, 1, _MOST_POINTS)
        series = [
            cumulative(f"draw {rule}", np.quantile(tables.sliding_shares(league, rule), levels))
            for rule in DRAW_RULES
        ]
        series.append(Series("the paper's figure", [paper] * 2, [0, 1], "dashed", GREY))
        title = f"{league.name}: the SVM's accuracy over every window"
        yield "spread", title, series, "Accuracy", "Share of windows"
    if league.bets:
        series = []
        for result in league.bets:
            dates, bank = result.equity
            step = -(len(dates) // _MOST_POINTS + 1)
            series.append(
                Series(result.name, _years(dates)[::step], bank[::step] - result.start_bank)
            )
        yield "profit", f"{league.name}: one unit on each pick", series, "Year", "Profit"
