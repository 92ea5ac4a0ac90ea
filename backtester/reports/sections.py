"""The tables of a report on runs: the setup, timing, risk and vote."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from rich.text import Text

from backtester.analysis.breakdowns import Group
from backtester.analysis.drawdowns import longest_losing_run
from backtester.analysis.portfolio import MOST_COMPARED
from backtester.analysis.records import OWN_WORD
from backtester.analysis.strike_rates import StrikeRate, odds_span
from backtester.datasets.faults import first_few
from backtester.datasets.site_names import LEAGUES, league_name
from backtester.market.sources import EXCHANGE_COMMISSION, EXCHANGES
from backtester.reports.console import DASH, counted, number, signed
from backtester.reports.report import Cell, Facts, Row, Section
from backtester.runs.comparison import Comparison
from backtester.runs.result import RunResult
from backtester.runs.scope import Scope

STRIKE_HEADERS = ("Matches", "Strike\nrate", "Break-even\nprice", "\n95% interval")
_MOST_COLUMNS, _MOST_LEAGUES = 12, 6
_NO_PRICES = "none for 1X2, so no fixture is bet on"
_MOST_PAIRS = 15
_REPLAYED = "A progression is played anew in each history, and a bust counts as losing half."
_NOT_REPLAYED = (
    "has no figures, since its stakes follow results. Only martingale and fibonacci can be played "
    "anew, under no limit but --max-stake."
)
_SOURCE_NAMES = {"avg": "average", "max": "max (the best of all bookmakers)"}
_TERMS = (
    "commission",
    "slippage",
    "shrink",
    "min_stake",
    "max_stake",
    "stake_step",
    "max_match",
    "max_slate",
    "stop_loss",
    "seed",
)


def _in_bettors_words(key: str) -> str:
    """The name of a setting or of a count, which Python and JSON keep as it is."""
    return key.replace("slate", "round")


def strategy_names(results: Sequence[RunResult]) -> list[str]:
    """The names of the runs, or of their strategies where several shared a bank."""
    return [n for result in results for n in result.bet_table.names.get("strategy", [result.name])]


def is_journal(result: RunResult) -> bool:
    """Whether the result is of the journal's bets, and not of a backtest."""
    return result.settings.odds == OWN_WORD


def has_nominal_bank(result: RunResult) -> bool:
    """Whether the result is of a journal whose deposits, if any, would not have paid its bets."""
    return is_journal(result) and result.settings.bank is None


def prices(result: RunResult) -> str:
    """The source and moment of a run's prices, with its costs and limits."""
    if is_journal(result):
        return "as struck"
    settings = result.settings
    source = settings.source
    name = _SOURCE_NAMES.get(str(source), str(source))
    if len(source.codes) > 1:
        name = f"{'best' if source.best else 'mean'} of {', '.join(source.codes)}"
    moment = "closing" if settings.closing else "pre-match"
    if settings.at:
        moment = f"{settings.at} before kick-off"
    terms = [f"{name}, {moment}"]
    takers = " ".join(map(str, (*result.bet_table.legs.names["bookmaker"], settings.odds)))
    if settings.commission is None and any(code in takers.upper() for code in EXCHANGES):
        terms.append(f"{_rates(result)} commission at the exchange")
    for term in _TERMS:
        if (value := getattr(settings, term)) not in (None, 0, "0"):
            shown = value if isinstance(value, str) else f"{value:.12g}"
            terms.append(f"{_in_bettors_words(term.replace('_', ' '))} {shown}")
    return "; ".join(terms)


def _rates(result: RunResult) -> str:
    """The commission that a run paid, which Betfair's markets may each state."""
    legs = result.bet_table.legs
    exchanges = [n for n, name in enumerate(legs.names["bookmaker"]) if name in EXCHANGES]
    paid = legs["commission"][np.isin(legs["bookmaker"], exchanges)]
    ends = (paid.min(), paid.max()) if len(paid) else (EXCHANGE_COMMISSION,)
    return " to ".join(dict.fromkeys(f"{100 * rate:.3g}%" for rate in ends))


def seal_in_words(scope: Scope) -> str:
    if scope.validation:
        return f"{scope.sealed}, and this is a validation on those seasons alone"
    return f"{scope.sealed}, so those seasons are left out"


def _left_out(result: RunResult) -> str:
    scope, said = result.scope, []
    if scope.unpriced and has_money([result]):
        said.append(f"{counted(scope.unpriced, 'fixture')} with no price")
    if scope.left_out:
        each = (counted(n, what.removesuffix("s"), what) for what, n in scope.left_out.items())
        said.append(f'{", ".join(each)} (see "backtest data --dropped")')
    return "; ".join(said)


def setup(results: Sequence[RunResult]) -> Facts:
    """Which data, prices and stakes the runs had. What they share is stated once."""
    rows = []
    for result in results:
        scope = result.scope
        count = counted(scope.matches, "match", "matches")
        if scope.history:
            count += f", after {scope.history:,} as history"
        rows.append(("Data", f"{scope.describe()}: {count}, from {scope.origin}"))
    leagues = dict.fromkeys(code for result in results for code in result.scope.seasons)
    if named := [league_name(code) for code in leagues if code in LEAGUES]:
        rows.append(("Leagues" if named[1:] else "League", first_few(named, _MOST_LEAGUES)))
    rows += (("Left out", text) for text in map(_left_out, results) if text)
    rows += (("Sealed", seal_in_words(result.scope)) for result in results if result.sealed)
    for result in results:
        rows.append(("Prices", prices(result) if has_money([result]) else _NO_PRICES))
    if columns := list(dict.fromkeys(name for result in results for name in result.columns)):
        rows.append(("Columns", first_few(columns, _MOST_COLUMNS)))
    if has_money(results):
        stakes = ", ".join(dict.fromkeys(result.stake for result in results))
        # The journal has no one starting bank, since money is paid in and taken out.
        if banks := sorted({result.start_bank for result in results if not is_journal(result)}):
            stakes += ", from a bank of " + " or ".join(f"{bank:,.12g}" for bank in banks)
        rows.append(("Stakes", stakes))
    return Facts(list(dict.fromkeys(rows)))


def has_money(results: Sequence[RunResult]) -> bool:
    return any(result.scope.has_prices or result.bets for result in results)


def money_format(value: float | None) -> str:
    size = abs(value or 0)
    return ",.2f" if size < 1e3 else ",.0f" if size < 1e9 else ".2e"


def amount(value: float | None) -> Text:
    return signed(value, money_format(value))


def roi_cells(figures: RunResult | Group) -> list[Cell]:
    """The ROI, the CLV and the outlook."""
    return [signed(share, ".1%") for share in (figures.roi, figures.clv, figures.outlook)]


def money_cells(part: Any) -> list[Cell]:
    """The bets, profit, ROI and outlook of a run, or of one of its seasons."""
    shares = signed(part.roi, ".1%"), signed(part.outlook, ".1%")
    return [f"{part.bets:,}", signed(part.profit, ",.2f"), *shares]


def strike_cells(rate: StrikeRate) -> tuple[str, ...]:
    return (
        f"{rate.strike_matches:,}",
        number(rate.strike_rate, ".1%"),
        number(rate.break_even_odds, ".2f"),
        odds_span(rate.break_even_odds_low, rate.break_even_odds_high) or DASH,
    )


def timing(results: Comparison) -> Section:
    """When to bet, for runs at different times before kick-off."""
    rows: list[Row] = [
        (label, f"{run.bets:,}", *roi_cells(run), number(run.margin, ".1%"))
        for run, label in zip(results, results.labels, strict=True)
        if results.compares_times
    ]
    caption = "CLV shows the better time far sooner than ROI does. Margin is what the prices took."
    headers = ("Strategy", "Bets", "ROI", "CLV", "Outlook", "Margin")
    return Section("When to bet", headers, rows, caption)


def together(result: RunResult, label: str, every_pair: bool = False) -> list[Section]:
    """For several strategies on one bank: the overlap of pairs."""
    if not result.parts:
        return []
    pairs = sorted(
        (
            o
            for o in result.overlaps
            if o.correlation is not None or o.same_side or o.opposite_sides
        ),
        key=lambda o: (-o.same_side - o.opposite_sides, -abs(o.correlation or 0)),
    )
    rows = [
        (
            o.first,
            o.second,
            signed(o.correlation, ".2f"),
            f"{o.same_side:,}",
            f"{o.opposite_sides:,}",
        )
        for o in (pairs if every_pair else pairs[:_MOST_PAIRS])
    ]
    caption = (
        "The correlation of weekly profits, and the matches on which two of them bet the same way "
        "or against each other. The pairs with the most such matches come first."
    )
    if len(result.parts) > MOST_COMPARED:
        caption += f" Only the {MOST_COMPARED} strategies with the most bets are compared."
    if len(rows) < len(pairs):
        caption += f" --html lists all {len(pairs):,}."
    headers = ("Strategy", "With", "Correlation", "Same side", "Opposite")
    overlap = Section(f"{label}: overlap", headers, rows, caption, text_columns=2)
    return [overlap]


def tally(counts: Mapping[str, int]) -> str:
    return "; ".join(f"{n:,} {_in_bettors_words(reason)}" for reason, n in counts.items())


def risk(results: Comparison, order: Sequence[int], nominal_banks: bool) -> Section:
    """The spread of bank and drawdown. A run with a nominal bank is listed only on request."""
    rows: list[Row] = []
    assumptions, labels = [], results.labels
    for label, result in ((labels[place], results[place]) for place in order):
        if result.level_table is not None:
            assumptions.append(_REPLAYED if result.risk else f"{label} {_NOT_REPLAYED}")
            rows += [] if result.risk else [(label, *[DASH] * 7)]
        if (has_nominal_bank(result) and not nominal_banks) or not (spread := result.risk):
            continue
        banks = [f"{bank:,.0f}" if bank < 1e7 else f"{bank:.1e}" for bank in spread.final_bank]
        falls = [f"{fall:.0%}" for fall in spread.max_drawdown]
        rows.append((label, *banks, *falls, f"{spread.chance_of_halving:.0%}"))
        start = f"{result.start_bank:,.2f}"
        if has_nominal_bank(result):
            assumptions.append(
                f"For the journal they start from a nominal {start}, not from your bank."
            )
        elif is_journal(result):
            assumptions.append(
                f"For the journal they start from {start}, and nothing is withdrawn."
            )
    headers = (
        "Run",
        "Bank\nlow",
        "Bank\nmedian",
        "Bank\nhigh",
        "Drawdown\nlow",
        "Drawdown\nmedian",
        "Drawdown\nhigh",
        "Lose\nhalf",
    )
    caption = (
        "Over 1,000 histories of the same rounds of fixtures, drawn at random. Low and high are "
        "the 5th and 95th percentiles. They take this run's ROI, lucky or not, as the true one."
    )
    return Section("Risk", headers, rows, " ".join([caption, *dict.fromkeys(assumptions)]))


def losing_runs(results: Comparison, order: Sequence[int]) -> Section:
    """When each run's longest losing run fell, and what it did to the bank."""
    rows: list[Row] = []
    labels = results.labels
    for place in order:
        result = results[place]
        if spell := longest_losing_run(result.bet_table):
            before = result.start_bank + spell.profit_before
            banks = [f"{max(bank, 0):,.2f}" for bank in (before, before - spell.lost)]
            if is_journal(result):  # whose bank also moves by deposits and withdrawals
                banks = [DASH, DASH]
            dates = str(spell.first_day), str(spell.last_day)
            rows.append((labels[place], f"{spell.bets:,}", *dates, amount(-spell.lost), *banks))
    headers = ("Run", "Losses", "From", "To", "Profit", "Bank\nbefore", "Bank\nafter")
    shown = len(headers) - 2 if all(map(is_journal, results)) else len(headers)
    return Section("The longest losing run", headers[:shown], [row[:shown] for row in rows])


def vote(results: Comparison) -> Section:
    rows = [(label, f"{points:g}") for label, points in results.vote.items()]
    caption = "A point for each run beaten on ROI, √K·Sharpe, accuracy, profit and drawdown."
    return Section("Ranking by vote", ("Run", "Points"), rows, caption)
