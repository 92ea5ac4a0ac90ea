"""The sections of a report that compare forecasts."""

from backtester.analysis.verdict import chance
from backtester.reports.console import DASH, number
from backtester.reports.sections import Section
from backtester.runs.comparison import Comparison
from backtester.runs.forecasters import Contest, MarketTest


def _gap(gap: float | None, p_value: float | None) -> tuple[str, str]:
    """Seen from the side of the run that is behind."""
    return number(gap and -gap, "+.4f"), DASH if p_value is None else chance(p_value)


def _contest(contest: Contest) -> Section:
    behind = [
        (_gap(gap.rps_gap, gap.rps_p_value), _gap(gap.log_loss_gap, gap.log_loss_p_value))
        for gap in contest.leaders_gaps
    ]
    rows = [
        (
            standing.name + "\n suspect" * standing.suspect,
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
        "Weight is its part in the best pool with the prices on offer. Chance is that of such "
        "evidence if it knew nothing more, allowing for every try. Yes need not beat the margin.",
        left=2,
    )


def forecast_sections(results: Comparison) -> list[Section]:
    return [*map(_contest, results.contests), _market(results.market_tests)]
