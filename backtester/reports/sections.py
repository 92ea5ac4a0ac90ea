"""What a report says, as text and tables that the terminal and the HTML page both show."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from rich.text import Text

from backtester.analysis.breakdowns import breakdown
from backtester.analysis.forecasts import calibration, confusion
from backtester.analysis.records import OWN_WORD
from backtester.engine.reasons import Reason
from backtester.market.sources import EXCHANGE
from backtester.reports.console import number, signed
from backtester.runs.comparison import Comparison
from backtester.runs.result import RunResult

_MOST_COLUMNS = 12
_NO_PRICES = "none for 1X2, so no fixture is bet on"
_MOST_PAIRS = 15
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


@dataclass(frozen=True)
class Section:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str | Text]]
    caption: str = ""
    left: int = 1  # how many columns are text
    words_last: bool = False  # whether the last one is too


def prices(result: RunResult) -> str:
    if result.settings.odds == OWN_WORD:
        return "as struck"
    settings, takers = (
        result.settings,
        (*result.bet_table.legs.names["bookmaker"], result.settings.odds),
    )
    source = settings.source
    name = {"avg": "average", "max": "max (the best of all bookmakers)"}.get(
        str(source), str(source)
    )
    if len(source.codes) > 1:
        name = f"{'best' if source.best else 'mean'} of {', '.join(source.codes)}"
    when = "closing" if settings.closing else "pre-match"
    terms = [f"{name}, {f'{settings.at} before kick-off' if settings.at else when}"]
    rate = source.rate(EXCHANGE)
    if settings.commission is None and any(EXCHANGE in str(name).upper() for name in takers):
        terms.append(f"{rate:.0%} commission at the exchange")
    for term in _TERMS:
        if (value := getattr(settings, term)) not in (None, 0, "0"):
            terms.append(
                f"{term.replace('_', ' ')} {value if isinstance(value, str) else f'{value:.12g}'}"
            )
    return "; ".join(terms)


def header(results: Sequence[RunResult]) -> list[tuple[str, str]]:
    """Which data, prices and stakes, once for each that differs."""
    lines: dict[tuple[str, str], None] = {}
    for result in results:
        scope = result.scope
        history = f", after {scope.history:,} as history" if scope.history else ""
        count = f"{scope.matches:,} match{'es' * (scope.matches != 1)}{history}"
        lines["Data", f"{scope.describe()}: {count}, from {scope.origin}"] = None
    for result in results:
        lines["Prices", prices(result) if has_money([result]) else _NO_PRICES] = None
    if columns := list(dict.fromkeys(name for result in results for name in result.columns)):
        more = len(columns) - _MOST_COLUMNS
        lines["Columns", ", ".join(columns[:_MOST_COLUMNS]) + f" and {more} more" * (more > 0)] = (
            None
        )
    if has_money(results):
        plans = ", ".join(dict.fromkeys(result.stake for result in results))
        banks = " or ".join(f"{bank:,.12g}" for bank in sorted({r.start_bank for r in results}))
        lines["Stakes", f"{plans}, from a bank of {banks}"] = None
    return list(lines)


def has_money(results: Sequence[RunResult]) -> bool:
    return any(result.scope.has_prices or result.bets for result in results)


def amount(value: float | None) -> Text:
    size = abs(value or 0)
    return signed(value, ",.2f" if size < 1e3 else ",.0f" if size < 1e9 else ".2e")


def timing(results: Comparison) -> Section:
    """When to bet, for runs at different times before kick-off."""
    rows = [
        (label, f"{r.bets:,}", signed(r.roi, ".1%"), signed(r.clv, ".1%"), number(r.margin, ".1%"))
        for r, label in zip(results, results.labels, strict=True)
    ]
    caption = "CLV shows the better time far sooner than ROI does. Margin is what the prices took."
    headers = ("Strategy", "Bets", "ROI", "CLV", "Margin")
    return Section("When to bet", headers, rows if results.compares_times else [], caption)


def together(result: RunResult, label: str) -> list[Section]:
    """Each strategy's part in a run of several, and how they bear on each other."""
    if not result.parts:
        return []
    rows = [
        (
            o.first,
            o.second,
            signed(o.correlation, ".2f"),
            f"{o.same_side:,}",
            f"{o.opposite_sides:,}",
        )
        for o in sorted(result.overlaps, key=lambda each: -abs(each.correlation or 0))[:_MOST_PAIRS]
        if o.correlation is not None or o.same_side or o.opposite_sides
    ]
    caption = (
        "The correlation of weekly profits, strongest first, and the matches on which two of them "
        "bet the same way or against each other."
    )
    headers = ("Strategy", "With", "Correlation", "Same side", "Opposite")
    return [by(result, label, "strategy"), Section(f"{label}: overlap", headers, rows, caption, 2)]


def tally(counts: Mapping[Reason, int] | Mapping[str, int]) -> str:
    return "; ".join(f"{n:,} {reason}" for reason, n in counts.items())


def by(result: RunResult, label: str, what: str, most: int | None = None) -> Section:
    groups, caption = breakdown(result.bet_table, what), ""
    if what == "team":
        caption = "A bet counts for both teams. Among many teams, some profit by luck alone."
        if most and len(groups) > most:
            caption += f" These are the best and worst of {len(groups):,}."
            groups = groups[: most // 2] + groups[-most // 2 :]
    rows = [
        (
            "not given" if (what, g.name) == ("bookmaker", OWN_WORD) else g.name,
            f"{g.bets:,}",
            f"{g.wins:,}",
            f"{g.staked:,.2f}",
            amount(g.profit),
            signed(g.roi, ".1%"),
            signed(g.clv, ".1%"),
        )
        for g in groups
    ]
    headers = (what.capitalize(), "Bets", "Wins", "Staked", "Profit", "ROI", "CLV")
    return Section(f"{label}, by {what}", headers, rows, caption)


def forecast_quality(result: RunResult) -> Iterator[Section]:
    scores, forecasts = result.scores, result.forecast_table
    own_rps = scores.rps if scores.compared_rps is None else scores.compared_rps
    measures = (
        ("RPS", own_rps, scores.market_rps),
        ("Log loss", scores.log_loss, scores.market_log_loss),
    )
    rows = [
        (name, number(own, ".4f"), number(market, ".4f"), number(market and own - market, "+.4f"))
        for name, own, market in measures
        if own is not None
    ]
    if rows:
        caption = "Its raw forecasts, before any calibration, on the same matches. Lower is better."
        if scores.rps_gap_low is not None:
            caption += (
                f" The gap in RPS, 95%: {scores.rps_gap_low:+.4f} to {scores.rps_gap_high:+.4f}."
            )
        yield Section(
            f"{result.name}, forecasts", ("Score", "Strategy", "Market", "Gap"), rows, caption
        )
        bands = [
            (
                f"{b.low:.0%} to {b.low + 0.1:.0%}",
                f"{b.count:,}",
                *(number(v, ".1%") for v in (b.stated, b.market, b.happened)),
            )
            for b in calibration(forecasts)
        ]
        headers = ("Probability", "Count", "Strategy", "Market", "Happened")
        yield Section(f"{result.name}, calibration", headers, bands)
    counts = (
        confusion(forecasts, "pick") if len(forecasts) else confusion(result.bet_table, "selection")
    )
    cells = [(pick, *(f"{n:,}" for n in row.values())) for pick, row in counts.items()]
    yield Section(
        f"{result.name}, confusion matrix", ("Predicted", "Home won", "Drawn", "Away won"), cells
    )


def risk(results: Comparison) -> Section:
    rows = [
        (
            label,
            *(f"{bank:,.0f}" if bank < 1e7 else f"{bank:.1e}" for bank in r.risk.final_bank),
            *(f"{fall:.0%}" for fall in r.risk.max_drawdown),
            f"{r.risk.chance_of_halving:.0%}",
        )
        for label, r in zip(results.labels, results, strict=True)
        if r.risk
    ]
    headers = (
        "Run",
        "Bank\nlow",
        "\nmedian",
        "\nhigh",
        "Drawdown\nlow",
        "\nmedian",
        "\nhigh",
        "Lose\nhalf",
    )
    caption = (
        "Over 1,000 histories of the same slates, drawn at random. Low and high are the 5th and "
        "95th percentiles. They take this run's ROI, lucky or not, as the true one."
    )
    return Section("Risk", headers, rows, caption)


def vote(results: Comparison) -> Section:
    rows = [(label, f"{points:g}") for label, points in results.vote.items()]
    caption = "A point for each run beaten on ROI, √K·Sharpe, accuracy, profit and drawdown."
    return Section("Ranking by vote", ("Run", "Points"), rows, caption)
