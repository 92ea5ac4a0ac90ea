"""The tables that score forecasts, and compare them with each other and with the market."""

from collections.abc import Iterator

from backtester.analysis.forecasts import calibration, confusion
from backtester.analysis.verdict import chance
from backtester.reports.console import DASH, number
from backtester.reports.report import Section
from backtester.runs.comparison import Comparison
from backtester.runs.forecasters import Contest, MarketTest
from backtester.runs.result import RunResult


def _gap(gap: float | None, p_value: float | None) -> tuple[str, str]:
    """A score's gap to the leader, positive for the run that is behind, and its p-value."""
    return number(gap and -gap, "+.4f"), DASH if p_value is None else chance(p_value)


def _contest(contest: Contest) -> Section:
    behind = [
        (_gap(gap.rps_gap, gap.rps_p_value), _gap(gap.log_loss_gap, gap.log_loss_p_value))
        for gap in contest.leaders_gaps
    ]
    rows = [
        (
            f"{standing.name}\n suspect" if standing.suspect else standing.name,
            number(standing.rps, ".4f"),
            *in_rps,
            number(standing.log_loss, ".4f"),
            *in_log_loss,
        )
        for standing, (in_rps, in_log_loss) in zip(
            contest.standings, [(("", ""), ("", "")), *behind], strict=True
        )
    ]
    return Section(
        f"Forecasts of the same {contest.matches:,} matches ({contest.question}), the best first",
        ("Strategy", "RPS", "Gap", "Chance", "Log loss", "Gap", "Chance"),
        rows,
        "Lower is better. Chance is that of such a gap to the first by luck, allowing for every "
        "pair. Forecasts tell models apart far sooner than ROI does.",
    )


def _market(tests: list[MarketTest]) -> Section:
    return Section(
        "Does it add anything to the market?",
        ("Strategy", "Answer", "Matches", "Weight", "Chance"),
        [(t.name, t.answer, f"{t.matches:,}", f"{t.weight:.2f}", chance(t.p_tried)) for t in tests],
        "Weight is the model's part in the best mix of model and prices. Chance is that of such "
        "evidence by luck, allowing for every try. A model can add to the market and still lose "
        "to the margin.",
        text_columns=2,
    )


def comparisons(results: Comparison) -> list[Section]:
    return [*map(_contest, results.contests), _market(results.market_tests)]


def quality(result: RunResult) -> Iterator[Section]:
    """One run's scores beside the market's, its calibration and its confusion matrix."""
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
