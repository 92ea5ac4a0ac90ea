"""The charts of runs: profit and calibration."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import sqrt

import numpy as np

from backtester.analysis.forecasts import Band, Stated, calibration_by_outcome
from backtester.analysis.metrics import running_profit
from backtester.analysis.portfolio import busiest_strategies
from backtester.analysis.resampling import ratio_interval
from backtester.market.table import Table
from backtester.reports.report import (
    Block,
    CalibrationChart,
    CalibrationCurve,
    Curve,
    MoneyChart,
    Note,
)
from backtester.reports.sections import is_journal
from backtester.runs.comparison import Comparison
from backtester.runs.result import RunResult

_FEWEST_IN_A_BAND = 20
_BEYOND_LUCK = 2.4  # standard errors, which one of three right outcomes passes 1 time in 20


def _colours(results: Comparison) -> list[int]:
    """A number for each run, which a strategy keeps under every plan."""
    seen: Counter[tuple[str, str]] = Counter()
    numbers: dict[tuple[str, int], int] = {}
    colours = []
    for name, result in zip(results.names, results, strict=True):
        seen[name, result.stake] += 1
        colours.append(numbers.setdefault((name, seen[name, result.stake]), len(numbers)))
    return colours


def profit_curve(result: RunResult, name: str, colour: int, dash: int = 0) -> Curve:
    """Of a run that placed a bet."""
    days, bank = result.equity
    spells, fall = result.drawdowns, None
    if spells.worst_fall:
        fall = str(spells.fall_from), str(spells.fall_to), spells.worst_fall
    return Curve(name, colour, 0, days, bank - result.start_bank, fall, dash)


def money_charts(results: Comparison, order: Iterable[int], for_page: bool) -> list[MoneyChart]:
    """The runs' profits: a chart for each staking plan, or on a page one chart of them all.

    A page also has a curve for each system of a run that has several on one bank.
    """
    colours, labels = _colours(results), results.labels
    plans = list(dict.fromkeys(result.stake for result in results))
    systems: dict[str, int] = {}
    charts: dict[str, list[Curve]] = {}
    for place in order:
        result = results[place]
        plan = result.stake if is_journal(result) else f"at {result.stake}"
        curves = charts.setdefault("Profit" if for_page and plans[1:] else f"Profit {plan}", [])
        if not result.bets:
            continue
        dash = plans.index(result.stake)
        curves.append(profit_curve(result, labels[place], colours[place], dash))
        for name, bets in _bets_by_system(result).items() if for_page else ():
            colour = systems.setdefault(name, len(results) + len(systems))
            label = f"{name} {plan}" if plans[1:] else name
            curves.append(Curve(label, colour, 0, *running_profit(bets), dash=dash))
    return [MoneyChart(title, curves) for title, curves in charts.items() if curves]


def _bets_by_system(result: RunResult) -> dict[str, Table]:
    """The bets of the busiest systems. Empty unless several systems bet."""
    table = result.bet_table
    if "strategy" not in table.names or len(codes := busiest_strategies(table)) < 2:
        return {}
    money = Table({name: table[name] for name in ("date", "profit")})
    return {table.names["strategy"][code]: money.take(table["strategy"] == code) for code in codes}


def calibration_blocks(results: Comparison, places: Iterable[int]) -> list[Block]:
    """For each of these runs, whether it beats the market and how each outcome is calibrated."""
    colours = _colours(results)
    notes: list[Block] = []
    curves = []
    for place in places:
        result = results[place]
        if not (outcomes := calibration_by_outcome(result.forecast_table)):
            continue
        notes.append(Note(_against_the_market(result), label=result.name))
        for dash, (outcome, bands) in enumerate(outcomes.items()):
            notes.append(Note(_conclusion(bands), label=outcome.capitalize(), indented=True))
            if full := [band for band in bands if band.count >= _FEWEST_IN_A_BAND]:
                curves.append(
                    CalibrationCurve(f"{result.name}, {outcome}", colours[place], full, dash)
                )
    if not curves:
        return notes
    caption = (
        "These are the strategies' raw forecasts, before any calibration for staking. On the grey "
        "line, things happened as often as was said. A point stands for at least "
        f"{_FEWEST_IN_A_BAND} forecasts."
    )
    return [*notes, Note(caption, "dim"), CalibrationChart(curves)]


def _against_the_market(result: RunResult) -> str:
    """By RPS for 1X2, as in the table of scores, and otherwise by log loss."""
    scores, stated = result.scores, Stated.of(result.forecast_table)
    if stated is None or scores.market_log_loss is None:
        return "There are no prices to set its forecasts against."
    if scores.market_rps is not None:
        figures = f"RPS {scores.compared_rps:.4f} against {scores.market_rps:.4f}"
        low, high = scores.rps_gap_low, scores.rps_gap_high
    else:
        figures = f"log loss {scores.log_loss:.4f} against {scores.market_log_loss:.4f}"
        both = stated.take(stated.priced)
        gaps, ones = both.log_loss() - both.log_loss(market=True), np.ones(len(both))
        low, high = ratio_interval(both.table["offered"], gaps, ones, result.settings.seed)
    if low is None or high is None:
        said = "There are too few forecasts to say whether it beats the market"
    elif low > 0:
        said = "The market forecasts better, by more than luck"
    elif high >= 0:
        said = "It is not shown to beat the market, as the gap is within luck"
    elif result.suspect:
        said = "It seems to beat the market, but the run is suspect"
    else:
        said = "It forecasts better than the market, before allowing for other tries"
    return f"{said}: {figures}, where lower is better."


def _conclusion(bands: Sequence[Band]) -> str:
    """Whether one outcome's probabilities are too high or low overall, or wrongly spread."""
    count, stated, happened = np.array([(b.count, b.stated, b.happened) for b in bands], float).T
    if not (full := count >= _FEWEST_IN_A_BAND).any():
        return "There are too few forecasts to judge."
    gap, variance = happened - stated, np.maximum(stated * (1 - stated), 1e-4)
    said, came = (np.average(shares, weights=count) for shares in (stated, happened))
    figures = f"On average it said {said:.1%}, and {came:.1%} of {count.sum():,.0f} happened."
    if abs(count @ gap) > _BEYOND_LUCK * sqrt(count @ variance):
        how = "high" if said > came else "low"
        return f"Too {how} by {100 * abs(said - came):.1f} points. {figures}"
    if (count * gap**2 / variance)[full].sum() < full.sum() + 3 * sqrt(2 * full.sum()):
        return f"No error beyond luck. {figures}"
    if (count * gap * (stated - said))[full].sum() < 0:
        return f"Overconfident: its probabilities vary more than the results bear out. {figures}"
    return f"Too cautious: its probabilities vary less than the results do. {figures}"
