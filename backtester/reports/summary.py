"""The conclusion of a report on runs: the main table, its footnotes, and the verdicts."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import ceil

from backtester.analysis import verdict
from backtester.analysis.strike_rates import StrikeRate
from backtester.engine.reasons import NOT_STAKED
from backtester.reports.console import DASH, number, plain, signed
from backtester.reports.labels import is_rule
from backtester.reports.report import Cell, Note, Row, Section
from backtester.reports.sections import (
    STRIKE_HEADERS,
    amount,
    has_money,
    has_nominal_bank,
    is_journal,
    money_format,
    strike_cells,
    tally,
)
from backtester.runs.comparison import Comparison
from backtester.runs.money_notes import is_on_best_prices
from backtester.runs.result import RunResult
from backtester.strategies.models.notes import without_routine

_NAME_WIDTH = 20
_ALARMING = (verdict.SUSPECT, verdict.DISPUTED, "bust")
_MOST_NOTES = 3  # of one strategy, beside the table of several


def _by_plan(results: Comparison, order: Sequence[int]) -> dict[str, list[tuple[str, RunResult]]]:
    """The runs of each staking plan, with their names as a table shows them."""
    names, labels = results.names, results.labels
    repeated = Counter(zip(names, (result.stake for result in results), strict=True))
    plans: dict[str, list[tuple[str, RunResult]]] = {}
    for place in order:
        result = results[place]
        name = labels[place] if repeated[names[place], result.stake] > 1 else names[place]
        if len(name) > _NAME_WIDTH and not is_rule(name):  # a parameter on each line
            name = re.sub(r"[:,](?=\w+=)", "\n ", name)
        plans.setdefault(result.stake, []).append((name, result))
    return plans


def _under_plans(rows_by_plan: Mapping[str, Sequence[Row]]) -> list[Row]:
    """All the rows, with a heading for each staking plan where there are several."""
    rows: list[Row] = []
    for plan, plan_rows in rows_by_plan.items():
        if plan_rows and len(rows_by_plan) > 1:
            rows.append([plain(plan, "bold underline")])
        rows += plan_rows
    return rows


def main_table(results: Comparison, order: Sequence[int]) -> Section:
    """A row for each run. `order` lists the runs' places in `results`."""
    if not has_money(results):
        rows = [(r.name, f"{len(r.forecast_table):,}", number(r.accuracy, ".1%")) for r in results]
        return Section("", ("Strategy", "Forecasts", "Accuracy"), rows)
    by_plan = {
        plan: [(name, *_main_figures(result)) for name, result in runs]
        for plan, runs in _by_plan(results, order).items()
    }
    headers = ("Strategy", "Bets", "ROI", "√K·Sharpe", "Accuracy", "CLV", "Outlook", "Verdict")
    return Section("", headers, _under_plans(by_plan), ends_in_text=True)


def _main_figures(result: RunResult) -> list[Cell]:
    return [
        f"{result.bets:,}",
        signed(result.roi, ".1%"),
        signed(result.rating, ".2f"),
        number(result.accuracy, ".1%"),
        signed(result.clv, ".1%"),
        signed(result.outlook, ".1%"),
        grade_cell(result),
    ]


def grade_cell(result: RunResult) -> Cell:
    return plain(result.grade, "bold red" if result.grade in _ALARMING else "")


def strike_rates(results: Comparison, order: Sequence[int]) -> Section:
    """The picks of the strategies that found no price, which no staking plan changes."""
    names = results.names
    rows: dict[Row, None] = {}
    for place in order:
        rates = results[place].strikes_by("selection")
        if opened := (results[place].open_seasons or {}).get("strikes"):
            rates["all, in the open seasons"] = StrikeRate(**opened)
        rows |= {(names[place], bet, *strike_cells(rate)): None for bet, rate in rates.items()}
    headers = ("Strategy", "Bet", *STRIKE_HEADERS)
    caption = "A back needs more than that price, and a lay less. Pushes are left out of the rate."
    return Section("Picks without a price", headers, list(rows), caption, text_columns=2)


def open_and_sealed(results: Comparison, order: Sequence[int]) -> Section:
    """Each validation, under the same strategy's run on the open seasons."""
    rows: list[Row] = []
    for place in order:
        result = results[place]
        if (opened := result.open_seasons) and (opened["bets"] or not result.unpriced_table):
            sealed = {name: getattr(result, name) for name in ("bets", "roi", "clv", "outlook")}
            for name, seasons, each in (
                (results.labels[place], "open", opened),
                ("", "sealed", sealed),
            ):
                shares = (signed(each[figure], ".1%") for figure in ("roi", "clv", "outlook"))
                rows.append((name, seasons, f"{each['bets']:,}", *shares))
    headers = ("Strategy", "Seasons", "Bets", "ROI", "CLV", "Outlook")
    caption = "The open seasons shaped your choice, so only the sealed seasons are judged."
    return Section("Open and sealed seasons", headers, rows, caption, text_columns=2)


def drawdowns(results: Comparison, order: Sequence[int]) -> Section:
    """Each run's profit, strike rate, largest drawdown, longest losing run and the bank needed."""
    by_plan = {
        plan: [(name, *_drawdown_figures(result)) for name, result in runs if result.bets]
        for plan, runs in _by_plan(results, order).items()
    }
    headers = (
        "Strategy",
        "Profit",
        "Strike\nrate",
        "Mean\nprice",
        "Drawdown",
        "Of\npeak",
        "From",
        "To",
        "Losing run\n(usual)",
        "Bank\nneeded",
    )
    caption = ""
    if any(is_journal(result) and not has_nominal_bank(result) for result in results):
        caption = "The journal's peak leaves out withdrawals, which are not losses."
    return Section("", headers, _under_plans(by_plan), caption)


def _drawdown_figures(result: RunResult) -> list[Cell]:
    spells = result.drawdowns
    return [
        amount(result.profit),
        number(result.win_rate, ".1%"),
        number(spells.average_odds, ".2f"),
        number(spells.worst_fall, money_format(spells.worst_fall)),
        DASH if has_nominal_bank(result) else number(result.max_drawdown, ".0%"),
        number(spells.fall_from, "%Y-%m"),
        number(spells.fall_to, "%Y-%m"),
        f"{spells.losing_run:,} ({spells.expected_losing_run:,})",
        number(spells.bank_needed and ceil(round(spells.bank_needed, 6)), ",.0f"),
    ]


def _subject(results: Comparison, places: set[int]) -> str:
    """The fewest words for some of the runs: "All", "All at" a plan, or names and labels."""
    runs = dict(enumerate(results))
    if len(places) > 1:
        if places == runs.keys():
            return "All"
        plan = runs[min(places)].stake
        if places == {place for place, run in runs.items() if run.stake == plan}:
            return f"All at {plan}"
    names, labels = results.names, results.labels
    in_part = {names[place] for place in runs.keys() - places}
    each = (labels[n] if names[n] in in_part else names[n] for n in sorted(places))
    return ", ".join(dict.fromkeys(each))


def _attributed(results: Comparison, texts_by_run: Sequence[Sequence[str]]) -> list[str]:
    """Each distinct text once, in one paragraph with the others that apply to the same runs."""
    places_by_text: dict[str, set[int]] = {}
    for place, texts in enumerate(texts_by_run):
        for text in texts:
            places_by_text.setdefault(text, set()).add(place)
    paragraphs: dict[str, list[str]] = {}
    for text, places in places_by_text.items():
        paragraphs.setdefault(_subject(results, places), []).append(text)
    return [f"{subject}: {' '.join(texts)}" for subject, texts in paragraphs.items()]


def _refusals(result: RunResult) -> list[str]:
    """Bets that a staking plan passed over are its own choice, and not refusals."""
    counts = {reason: n for reason, n in result.counts.items() if reason not in NOT_STAKED}
    return [f"{tally(counts)}."] if counts else []


def footnotes(results: Comparison) -> list[str]:
    """What was refused or cut, and how the runs' terms differ."""
    refusals = [_refusals(result) for result in results] if has_money(results) else []
    return _attributed(results, refusals) + results.mismatches


def _warnings(result: RunResult, leads: bool) -> list[str]:
    lines = [verdict.warning(result.suspect)] if result.suspect else []
    for caution in result.cautions:
        if not is_on_best_prices(caution):
            lines.append(caution)
        elif any(_standing(result)):
            # Runs share the warning. The figures matter where the conclusion could rest on them.
            warning, figures = caution.split(". ", 1)
            lines += [f"{warning}.", figures] if leads or result.shows_edge else [f"{warning}."]
    if len(result.notes) > _MOST_NOTES:
        return [*lines, f"It left {len(result.notes):,} notes, which --details shows."]
    return lines + list(filter(None, map(without_routine, result.notes)))


def caveats(results: Comparison) -> list[str]:
    """The warnings that belong beside the main table when the whole verdicts are not shown."""
    best = leader(results)
    return _attributed(results, [_warnings(run, n == best) for n, run in enumerate(results)])


def _standing(result: RunResult) -> tuple[bool, bool]:
    """Whether a run shows an edge, and whether it made a profit that can be trusted."""
    gained = result.profit > 0 and (result.evidence.roi or 0) > 0
    return result.shows_edge, gained and not result.suspect


def leader(results: Comparison) -> int:
    """The place of the best run with an edge and a profit, or else with one of the two."""
    return max(results.ranking, key=lambda place: _standing(results[place]))


def conclusion(results: Comparison) -> str:
    """The best run, or that none shows an edge. A run that lost is never called best."""
    if not any(result.bets for result in results):
        return "No run placed a bet." if has_money(results) else ""
    if not any(result.bets and not result.suspect for result in results):
        return "No run that placed a bet can be trusted."
    place = leader(results)
    run, label = results[place], results.labels[place]
    none = "Neither run" if len(results) == 2 else f"None of the {len(results)} runs"
    if any(result.suspect for result in results):
        none = "No run that can be trusted"
    edge, profit = _standing(run)
    if not edge and not profit:
        return f"{none} shows an edge."
    said = f"{label}, with {run.roi_in_words} on {run.evidence.bets:,} bets. {run.headline}"
    if not edge or not profit:
        return f"{none} shows {'both an edge and a profit' if edge else 'an edge'}. Nearest: {said}"
    by_profit = next(n for n in results.by_profit if all(_standing(results[n])))
    return f"Best of {len(results)}{'' if place == by_profit else ' by its forecasts'}: {said}"


def verdicts(results: Comparison, order: Sequence[int]) -> Iterator[list[Note]]:
    """A paragraph for each run: its verdict, then any remarks. A strategy's notes come once."""
    noted: set[tuple[str, str]] = set()
    labels, priced = results.labels, has_money(results)
    for place in order:
        result = results[place]
        notes = [note for note in result.notes if (result.name, note) not in noted]
        noted.update((result.name, note) for note in notes)
        if lines := _verdict_lines(result, priced) + notes:
            remarks = [Note(line, indented=True) for line in lines[1:]]
            yield [Note(lines[0], label=labels[place]), *remarks]


def _verdict_lines(result: RunResult, priced: bool) -> list[str]:
    lines = []
    if result.suspect or result.unpriced_table or (priced and not result.lacks_probability):
        lines.append(result.verdict)
    lines += result.remarks
    passed_over = {reason: n for reason, n in result.counts.items() if reason in NOT_STAKED}
    if passed_over and not result.lacks_probability:
        lines.append(f"Picks: {tally(passed_over)}.")
    if len({result.accuracy, result.market_accuracy} - {None}) == 2:  # both known, and different
        lines.append(
            f"Its accuracy is {result.accuracy:.1%}. Going by the odds alone gets "
            f"{result.market_accuracy:.1%}."
        )
    return lines
