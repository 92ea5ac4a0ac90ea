"""Writing a `Report` as one HTML page."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from backtester.datasets.overwriting import write_files
from backtester.reports.formats import check_page_name
from backtester.reports.report import (
    BetListing,
    CalibrationChart,
    MoneyChart,
    Passage,
    Report,
    Topic,
)
from backtester.version import VERSION

# The topics that have a heading, each with its anchor.
_CHAPTERS = {
    Topic.BANK: ("bank", "Profit and bank"),
    Topic.CALIBRATION: ("calibration", "Calibration"),
    Topic.LUCK: ("luck", "Is it luck?"),
    Topic.BREAKDOWNS: ("runs", "Breakdowns and bets"),
}
TERMS = {
    "ROI": "Profit over the total staked. A lay's stake is its liability.",
    "√K·Sharpe": "The mean profit of the K bets, in standard errors. Under 2 is often luck.",
    "Accuracy": "The share of its predictions that came true, whether or not they were bet on.",
    "CLV": "Closing-line value: what the bets were worth by the sharpest prices at kick-off. It "
    "shows an edge much sooner than profit does.",
    "Outlook": "The ROI to expect from now on: the CLV, moved towards the ROI as far as the number "
    "of bets allows.",
    "Best run": "The one with the highest √K·Sharpe, among those that show an edge and made a "
    "profit. Of two that forecast the same matches, it is the better forecaster.",
    "Strike rate": "The share of the bets that won, leaving out those whose stake came back.",
    "Drawdown": "The largest fall of the bank from a peak, in money.",
    "Losing run": "The most losses in a row, beside the longest to expect at the market's chances.",
    "Bank needed": "The least starting bank that would have paid every stake, with hindsight.",
    "Round": "The fixtures that were on offer together, such as a weekend's.",
    "Tries": "Everything else that was tested. The best of many looks good by luck alone.",
    "Calibration": "Whether things happened as often as a forecast said they would.",
    "RPS and log loss": "Scores for probabilities. Lower is better.",
}


@cache
def templates() -> Environment:
    """The templates, scripts and style sheet of this folder."""
    pages = Environment(
        loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined
    )
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    pages.filters["kind"] = lambda block: type(block).__name__
    pages.filters["script_data"] = script_data
    pages.globals["Topic"] = Topic
    return pages


def write_page(report: Report, path: str | Path, *, force: bool = False) -> None:
    """Without `force`, this replaces only a page that nobody has changed."""
    from plotly.offline import get_plotlyjs

    check_page_name(path)
    topics: dict[Topic, list[Passage]] = {topic: [] for topic in Topic}
    runs: dict[str, list[Passage]] = {}
    for passage in report.passages:
        if passage.shown:
            topics[passage.topic].append(passage)
            if passage.topic is Topic.BREAKDOWNS:
                runs.setdefault(passage.run, []).append(passage)
    blocks = [block for passage in report.passages for block in passage.blocks]
    has_charts = any(isinstance(block, MoneyChart | CalibrationChart) for block in blocks)

    page = (
        templates()
        .get_template("report.html")
        .render(
            title=report.title,
            topics=topics,
            runs=runs,
            chapters=_CHAPTERS,
            terms=TERMS,
            version=VERSION,
            plotly=get_plotlyjs() if has_charts else "",
        )
    )
    write_files({Path(path): page.encode(errors="replace")}, "page", force)


def script_data(block: MoneyChart | CalibrationChart | BetListing) -> list[dict[str, Any]]:
    """A block as charts.js or bets.js reads it."""
    if isinstance(block, BetListing):
        return [{"name": name} | _coded(values) for name, values in block.columns.items()]
    if isinstance(block, CalibrationChart):
        return [
            {
                "name": curve.name,
                "colour": curve.colour,
                "dash": curve.dash,
                "points": [(band.stated, band.happened, band.count) for band in curve.bands],
            }
            for curve in block.curves
        ]
    return [
        {
            "name": curve.name,
            "colour": curve.colour,
            "dash": curve.dash,
            "days": np.append(curve.days[0] - 1, curve.days).astype(int).tolist(),
            "amounts": np.append(curve.start, curve.amounts).round(2).tolist(),
            "fall": curve.worst_fall,
        }
        for curve in block.curves
    ]


def _coded(values: Sequence[Any]) -> dict[str, Any]:
    """Each distinct value once, and its number for each bet, which keeps the page small."""
    numbers: dict[Any, int] = {}
    codes = [numbers.setdefault(value, len(numbers)) for value in values]
    return {"values": list(numbers), "codes": codes}
