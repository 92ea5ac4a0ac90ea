"""The reproduction of Talattinis et al. as a Markdown page with charts."""

from collections import Counter
from collections.abc import Collection
from itertools import cycle
from pathlib import Path

from backtester.reports.papers import cost_sensitive as tables
from backtester.reports.papers.charts import COLOURS, GREY, Series, chart, cumulative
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
from backtester.studies.papers.cost_sensitive import (
    BINARY,
    FALSE_ALARMS,
    TERNARY,
    CostSensitiveReproduction,
)
from backtester.studies.papers.cost_sensitive_claims import PERIODS

_NAME = "cost-sensitive"
_TITLE = "Cost-sensitive models: a reproduction"
_INTRODUCTION = (
    'This repeats the experiments of "Forecasting Soccer Outcome Using Cost-Sensitive Models '
    'Oriented to Investment Opportunities", by Talattinis, Kyriakides, Kapantai and Stephanides. '
    "The paper scores each run's winner on the matches that chose it, which flatters any search. "
    "So each figure also stands beside the same models' record on later seasons."
)
_READINGS = Section(
    "Where we had to choose a reading",
    ("The paper", "Our reading"),
    (
        ("Splits 2010-2016 70/30", "2010/11 to 2015/16, split in time order."),
        ("Averages five bookmakers", "The mean of those present. Sportingbet ends with 2011/12."),
        (
            "Totals shots on target and goals",
            "Over the season so far, as known when the prices were collected. The source counts "
            "shots on target differently from 2013/14.",
        ),
        (
            "Prints a Kelly formula that overstakes",
            "(p·o − 1)/(o − 1) of one unit, on the model's raw probability, without compounding.",
        ),
        (
            "Gives no cost matrix",
            "Two readings. Balanced costs even out the classes, as its conclusion suggests; on its "
            "matches they are only 1.2 to 1. Costs from the odds are its stated motive: a missed "
            "winner costs its price less one, and a losing bet one. --costs takes any matrix too.",
        ),
        (
            "Predicts home or not home",
            'A binary model backs a predicted home win. It never backs "not home".',
        ),
        (
            "Finds NB and RF the best learners",
            "Their mean Sharpe ratio against the mean of the other four.",
        ),
        ("Has one cost-sensitive classifier", "Reweighting, not minimum expected cost."),
        (
            "Names both accuracy and Sharpe as fitness",
            "√K·Sharpe. The tables give Sharpe without √K, as the paper's do.",
        ),
        (
            "Sets no least number of bets",
            "A formula that bets on under 5% of the matches ranks last, as does an overflow.",
        ),
        ("Evolves feature combinations", "One formula, added to the seven features."),
        (
            "Crosses top-level binary operators",
            "Parents swap right operands. One with a unary operator on top is only copied.",
        ),
        (
            "Runs for two minutes",
            "The generations that WEKA gets through in about that time, counting the random first "
            "one. A run's winner is the fittest formula of any generation.",
        ),
        (
            "Uses WEKA's learners",
            "A plain Gaussian Naive Bayes, our own RIPPER, and scikit-learn's entropy tree, linear "
            "SVM, forest and nearest neighbour. The bags' seed is fixed, as it is in WEKA.",
        ),
        ("Calls JRip a decision table", "RIPPER. The decision table is learner=table."),
    ),
    "No reading or setting was chosen to match the paper's figures.",
    text_columns=2,
)


def check_folder(folder: Path, numbers: Collection[int], force: bool = False) -> None:
    """Refuse before a study of these tables what `write_page` would refuse after it."""
    charts = [f"{_NAME}-table-{number}" for number in numbers]
    if 4 in numbers:
        charts.append(f"{_NAME}-roc")
    check_page(folder, _NAME, charts, force)


def write_page(study: CostSensitiveReproduction, folder: Path, *, force: bool = False) -> Path:
    """Write the page and its charts into a folder, and give the page's path."""
    details: list[str | Figure] = [
        Figure(f"{_NAME}-table-{n}", _distributions(study, n), tables.TITLES[n])
        for n in study.tables
    ]
    details.append(section_markdown(tables.ks_table(study)))
    details += (section_markdown(tables.money_table(study, period)) for period in PERIODS)
    details.append(section_markdown(tables.area_table(study)))
    if 4 in study.tables:
        details.append(Figure(f"{_NAME}-roc", _roc_curves(study), "ROC curves"))
    details += (section_markdown(tables.confusion_table(study, classes)) for classes in (3, 2))
    details.append(section_markdown(_formulas(study)))
    parts: list[str | Figure] = [
        opening(tables.answer(study), tables.findings(study), _INTRODUCTION),
        facts(tables.header(study)),
        "`backtest reproduce cost-sensitive --output FOLDER` writes this page. The real matches "
        "and prices are the work of Joseph Buchdahl, football-data.co.uk.",
        section_markdown(tables.sharpe_table(study)),
        section_markdown(_READINGS),
        *folded("Charts, tests, money, ROC curves, confusion matrices and formulas", details),
    ]
    return save_page(folder, _NAME, _TITLE, tables.warnings(study), parts, force)


def _distributions(study: CostSensitiveReproduction, number: int) -> str:
    series = []
    for colour, each in zip(cycle(COLOURS), study.tables[number]):
        series.append(cumulative(each.experiment.name, each.values("chosen"), colour=colour))
        series.append(cumulative("", each.values("later"), dashed=True, colour=colour))
    across = "Sharpe ratio of the winner"
    if study.later:
        across += ": solid where chosen, dashed later"
    return chart(tables.TITLES[number], series, across, "Share of runs")


def _roc_curves(study: CostSensitiveReproduction) -> str:
    series = [Series("", [0, 1], [0, 1], dashed=True, colour=GREY)]
    for experiment in (TERNARY, BINARY):
        for selection, hits in study.outcomes[experiment].curves("chosen").items():
            series.append(Series(f"{experiment.name}: {selection}", FALSE_ALARMS, hits))
    title = "The winners' mean ROC curves, on the matches that chose them"
    return chart(title, series, "False positive rate", "True positive rate")


def _formulas(study: CostSensitiveReproduction) -> Section:
    rows = []
    for each in study.outcomes.values():
        wins = Counter(trial.formula for trial in each.winners)
        for formula, count in wins.most_common(1):
            sizes = (each.experiment.generations, each.evaluated, len(wins), count)
            rows.append((each.experiment.name, formula, *(f"{size:,}" for size in sizes)))
    headers = ("Model", "Commonest winner", "Generations", "Formulas scored", "Different winners")
    return Section("What the searches found", (*headers, "Its wins"), rows, text_columns=2)
