"""The reproduction of Tsakonas et al. as a Markdown page with charts."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from backtester.market.arrays import Floats, Times
from backtester.reports.papers import svm as tables
from backtester.reports.papers.charts import GREY, Series, chart, cumulative
from backtester.reports.papers.markdown import (
    Figure,
    check_page,
    facts,
    folded,
    opening,
    save_page,
    section_markdown,
)
from backtester.reports.report import Section
from backtester.studies.papers.draws import DRAW_RULES
from backtester.studies.papers.svm_claims import PAPER_ACCURACY, accuracy
from backtester.studies.svm import ALWAYS, LeagueStudy, SvmReproduction

_NAME = "svm"
_MOST_POINTS = 300  # in one line of a chart
_TITLE = "Support vector machines: a reproduction"
_INTRODUCTION = (
    'This repeats the experiment of "Forecasting Football Match Outcomes with Support Vector '
    'Machines", by Tsakonas, Dounias and Shtovba: learn from 105 matches, and predict the next 70. '
    "So few matches leave a wide interval, so it is then repeated on windows whose tests follow "
    "one another through the whole league, and where there are prices its picks are bet on. "
    "Ours is an analogue: the paper gives no dates, no public file has its first feature, and the "
    "three other models are our reconstructions."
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
        (
            "Does not say when the other models called a draw",
            "Two readings: never, so that every draw is wrong; or within half a goal of zero, "
            "which is our own band.",
        ),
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
    text_columns=2,
)


def check_folder(folder: Path, force: bool = False) -> None:
    """Refuse before the study what `write_page` would refuse after it."""
    check_page(folder, _NAME, [f"{_NAME}-[0-9]*-*"], force)


def write_page(study: SvmReproduction, folder: Path, *, force: bool = False) -> Path:
    """Write the page and its charts into a folder, and give the page's path."""
    parts: list[str | Figure] = [
        opening(tables.answer(study), tables.findings(study), _INTRODUCTION),
        facts(tables.header(study)),
        "`backtest reproduce svm --ukraine FILE --output FOLDER` writes this page. The Ukrainian "
        "results are from David Schoch's football-data collection (ODC-By 1.0). The real matches "
        "with prices are the work of Joseph Buchdahl, football-data.co.uk.",
        section_markdown(_READINGS),
    ]
    if own := list(map(section_markdown, tables.paper_sections(study))):
        parts += folded("The paper's Tables 1 and 2, beside ours", own)
    for number, league in enumerate(study.leagues, 1):
        sections = map(section_markdown, tables.league_sections(league))
        charts = (
            Figure(f"{_NAME}-{number}-{name}", chart(title, series, across, up), title)
            for name, title, series, across, up in _charts(league)
        )
        parts += folded(
            f"{league.name}: tables and charts of all its windows", [*sections, *charts]
        )
    return save_page(folder, _NAME, _TITLE, tables.warnings(study), parts, force)


def _years(dates: Times) -> Floats:
    return np.asarray(1970 + dates.astype("datetime64[D]").astype(float) / 365.2425)


def _charts(league: LeagueStudy) -> Iterator[tuple[str, str, list[Series], str, str]]:
    paper = PAPER_ACCURACY["svm"]
    ends = _years(np.array([window.test.dates.max() for window in league.windows]))
    series = [
        Series(model, ends, [accuracy(w.test, model, "dropped").share for w in league.windows])
        for model in ("svm", ALWAYS)
    ]
    series.append(
        Series("the paper's figure", ends[[0, -1]], [paper] * 2, dashed=True, colour=GREY)
    )
    title = f"{league.name}: each window's accuracy, draws dropped"
    yield "windows", title, series, "Year", "Accuracy"
    if league.sliding:
        levels = np.linspace(0, 1, _MOST_POINTS)
        series = [
            cumulative(f"draw {rule}", np.quantile(tables.sliding_shares(league, rule), levels))
            for rule in DRAW_RULES
        ]
        series.append(Series("the paper's figure", [paper] * 2, [0, 1], dashed=True, colour=GREY))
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
