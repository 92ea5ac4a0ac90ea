"""The parts of the explorer's page, as HTML. Results are laid out as on a saved page."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
from jinja2 import ChoiceLoader, Environment, PackageLoader

from backtester.explorer.bars import Bars
from backtester.explorer.draft import Condition
from backtester.explorer.feature_list import Entry, words_for
from backtester.market.arrays import Bools
from backtester.market.matches import Matches
from backtester.market.seasons import season_name
from backtester.market.sources import EXCHANGES
from backtester.reports import breakdowns, charts, sections, summary
from backtester.reports.console import counted, number, plain
from backtester.reports.html.page import TERMS, script_data, templates
from backtester.reports.report import Block, Cell, Note, Passage, Report, Section, Topic
from backtester.reports.runs import Contents, run_report
from backtester.runs.comparison import Comparison
from backtester.runs.result import RunResult, note_breakdowns
from backtester.runs.scope import Scope
from backtester.runs.seal import first_to_seal
from backtester.strategies.rules.rule import Rule

_GRID = "league,season"
_FIGURES = ("Bets", "Strike rate", "Profit", "ROI", "CLV", "Outlook", "Grade")
_SELECTIONS = {
    "home": "the home side",
    "draw": "the draw",
    "away": "the away side",
    "favourite": "the favourite",
    "outsider": "the outsider",
    "team": "any team that meets the conditions",
    "over 2.5": "over 2.5 goals",
    "under 2.5": "under 2.5 goals",
    "btts-yes": "both teams to score",
    "btts-no": "not both teams to score",
    "handicap-home": "the home side on the Asian handicap",
    "handicap-away": "the away side on the Asian handicap",
    "dnb-favourite": "the favourite, draw no bet",
    "dnb-outsider": "the outsider, draw no bet",
    "outsider-or-draw": "the outsider or the draw",
}
_SOURCES = {"avg": "Average of the bookmakers", "max": "Best of all bookmakers"}
_TERMS = ("ROI", "CLV", "Outlook", "Tries")


@cache
def _templates() -> Environment:
    saved = templates()
    assert saved.loader
    return saved.overlay(loader=ChoiceLoader([PackageLoader(__package__, ""), saved.loader]))


def _page(name: str, **values: object) -> str:
    return _templates().get_template(name).render(values)


def _part(name: str, *arguments: object) -> str:
    return str(getattr(_templates().get_template("panels.html").module, name)(*arguments))


def _blocks(*blocks: Block) -> str:
    return _part("show", [Passage(blocks)])


@cache
def script() -> str:
    from plotly.offline import get_plotlyjs

    return ";\n".join([get_plotlyjs(), _page("charts.js"), _page("explorer.js")])


def no_data_page(query: str) -> str:
    return _page("start.html", query=query, choices={})


def seal_page(matches: Matches, to_bet_on: Bools, query: str) -> str:
    choices, seasons = {}, matches.season[to_bet_on]
    years = np.unique(seasons).tolist()
    for year in years[:0:-1]:
        first = season_name(year, matches.two_years[matches.season == year].any())
        choices[f"{year}-"] = f"{first} onwards: {(seasons >= year).mean():.0%} of the matches"
    return _page("start.html", query=query, choices=choices, usual=f"{first_to_seal(years)}-")


def main_page(
    state: object,
    sources: Iterable[str],
    features: Iterable[Entry],
    validations: Iterable[str],
    query: str,
) -> str:
    bets = {
        f"{verb} {selection}": f"{verb.capitalize()} {words}"
        for verb in ("back", "lay")
        for selection, words in _SELECTIONS.items()
    }
    named = {code: f"{code} (exchange)" for code in EXCHANGES} | _SOURCES
    return _page(
        "explorer.html",
        state=state,
        bets=bets,
        sources={code: named.get(code, code) for code in sources},
        features=list(features),
        validations=validations,
        terms={name: TERMS[name] for name in _TERMS},
        query=query,
    )


def _figures(result: RunResult) -> list[Cell]:
    if result.unpriced_table:
        rate = result.strikes
        counts: list[Cell] = [f"{rate.strike_matches:,}", number(rate.strike_rate, ".1%")]
    else:
        counts = [f"{result.bets:,}", number(result.win_rate, ".1%")]
    money = sections.amount(result.profit if result.bets else None)
    return [*counts, money, *sections.roi_cells(result), summary.grade_cell(result)]


def figures(result: RunResult) -> dict[str, Any]:
    """All that follows a drag at once. The grid's cells count as tries."""
    alone = Comparison([result])
    curves = [script_data(chart) for chart in charts.money_charts(alone, [0], for_page=True)]
    note_breakdowns(alone, [_GRID])
    sealed = f"Sealed: {result.sealed}" if result.sealed else "Nothing is sealed"
    tried = counted(result.tried, "try", "tries")
    notes = [f"{result.scope.describe()}. {sealed}. The grade allows for {tried}."]
    notes += [*result.suspect, *result.notes, *result.price_cautions, *summary.footnotes(alone)]
    return {
        "figures": _blocks(
            Section("", _FIGURES, [_figures(result)], text_columns=0, ends_in_text=True),
            Note(result.headline),
            *(Note(text, "dim") for text in notes),
        ),
        "curves": curves[0] if curves else [],
        "grid": _blocks(*breakdowns.grid(result, "ROI", _GRID), sections.setup([result])),
    }


def conditions(cards: Iterable[tuple[Condition, Bars, str]], fixed: Collection[str]) -> str:
    """Each card has a condition, its bars and any error. The fixed features cannot be removed."""
    return "".join(
        _part("card", each, words_for(each.feature), bars, error, each.feature in fixed)
        for each, bars, error in cards
    )


def versions(results: Sequence[tuple[Rule, RunResult | str]]) -> str:
    """A version that cannot run has the reason in place of a result."""
    if not results:
        return ""
    ran = [each for _, each in results if isinstance(each, RunResult)]
    rows = [
        (rule, [plain(each)] if isinstance(each, str) else _figures(each)) for rule, each in results
    ]
    drawn: list[Block] = []
    if ran:
        compared = Comparison(ran)
        drawn += charts.money_charts(compared, range(len(ran)), for_page=True)
        drawn += [Note(summary.conclusion(compared))] if ran[1:] else []
    return _part("versions", _FIGURES, rows) + _blocks(*drawn)


def rules_file(result: RunResult) -> str:
    option = f"--odds {result.settings.source}"
    return f"# Prices: {sections.prices(result)} ({option})\n{result.source}"


def cost(rule: Rule, scope: Scope, tried: int) -> str:
    if tried:
        so_far = (
            f"Those seasons have had {counted(tried, 'try', 'tries')} already, and the verdict "
            "will allow for that. Each validation makes the next one harder to pass."
        )
    else:
        so_far = (
            "Nothing has been tried on those seasons yet, so this is your one clean test. Any "
            "later validation on them must allow for this one, and is harder to pass."
        )
    return _blocks(
        Note(rule.text, "bold"),
        Note(
            f"This tests the rule on {counted(scope.matches, 'sealed match', 'sealed matches')}: "
            f"{scope.describe()}."
        ),
        Note(so_far),
        Note("The validation is saved, and cannot be taken back. Settle on your rule first."),
    )


def validation(results: Comparison) -> str:
    passages = run_report(results, Contents(chart=False)).passages
    wanted = (Topic.HEADLINE, Topic.SUMMARY, Topic.SETUP)
    shown = [each for topic in wanted for each in passages if each.topic is topic and each.shown]
    return _part("report", f"Validation, saved as run {results[0].id}", shown)


def picks(report: Report, notices: Iterable[str]) -> str:
    passages = [*report.passages, Passage([Note(text, "dim") for text in notices])]
    return _part("report", "Coming fixtures", [each for each in passages if each.shown])
