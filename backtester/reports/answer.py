"""What a report leads with: the table, what to know beside it, and a sentence on the best run."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from rich.text import Text

from backtester.analysis import verdict
from backtester.engine.reasons import NOT_STAKED
from backtester.reports.console import number, plain, signed
from backtester.reports.sections import Section, amount, has_money, tally
from backtester.runs.comparison import Comparison
from backtester.runs.result import RunResult

_NAME_WIDTH = 20
_MOST_NOTES = 3  # of one strategy, beside the table of several
Row = Sequence[str | Text]


def _by_plan(results: Comparison, ranked: bool) -> Iterator[tuple[str | Text, RunResult | None]]:
    """Each run under its name, with a heading for each staking plan where there are several."""
    plans = list(dict.fromkeys(result.stake for result in results))
    repeated = Counter(zip(results.names, (result.stake for result in results), strict=True))
    places = results.ranking if ranked else range(len(results))
    for plan in dict.fromkeys(results[place].stake for place in places):
        if len(plans) > 1:
            yield plain(plan, "bold underline"), None
        for place in (place for place in places if results[place].stake == plan):
            name = results.names[place]
            name = results.labels[place] if repeated[name, plan] > 1 else name
            # A long name has a parameter on each line.
            yield (
                re.sub(r"[:,](?=\w+=)", "\n ", name) if len(name) > _NAME_WIDTH else name,
                results[place],
            )


def summary(results: Comparison, ranked: bool = False) -> Section:
    """The main table, in the order given or with the best run first."""
    if not has_money(results):
        rows = [(r.name, f"{len(r.forecast_table):,}", number(r.accuracy, ".1%")) for r in results]
        return Section("", ("Strategy", "Forecasts", "Accuracy"), rows)

    def figures(r: RunResult) -> Row:
        return (
            f"{r.bets:,}",
            signed(r.roi, ".1%"),
            signed(r.rating, ".2f"),
            number(r.accuracy, ".1%"),
            signed(r.clv, ".1%"),
            amount(r.profit if r.bets else None),
            plain(r.headline.brief, "bold red" * bool(r.suspect or r.bust)),
        )

    headers = ("Strategy", "Bets", "ROI", "√K·Sharpe", "Accuracy", "CLV", "Profit", "Verdict")
    table = [(name, *(figures(r) if r else ())) for name, r in _by_plan(results, ranked)]
    return Section("", headers, table, words_last=True)


def bad_spells(results: Comparison, ranked: bool = False) -> Section:
    """What it would have been like to bet."""

    def figures(r: RunResult) -> Row:
        spells = r.bad_spells
        return (
            number(spells.average_odds, ".2f"),
            number(spells.worst_fall, ",.1f" if (spells.worst_fall or 0) < 1e7 else ".1e"),
            number(r.max_drawdown, ".0%"),
            number(spells.fall_from, "%Y-%m-%d"),
            number(spells.fall_to, "%Y-%m-%d"),
            f"{spells.losing_run:,} ({spells.expected_losing_run:,})",
            number(spells.bank_needed and -(-spells.bank_needed // 1), ",.0f"),
        )

    plans = {result.stake for result in results if result.bets}
    rows = [
        (name, *(figures(r) if r else ()))
        for name, r in _by_plan(results, ranked)
        if (r.bets if r else str(name) in plans)
    ]
    headers = ("Strategy", "Mean\nprice", "Drawdown\nin units", "Of\npeak", "\nFrom", "\nTo")
    return Section("", (*headers, "Losing run\n(expected)", "Bank\nneeded"), rows)


def _left_out(counts: Mapping[str, int]) -> str:
    each = (f"{n:,} {what if n > 1 else what.removesuffix('s')}" for what, n in counts.items())
    return f'Left out of the data: {", ".join(each)}. See "backtest data --dropped".'


def _once_each(results: Comparison, said: Sequence[Sequence[str]]) -> list[str]:
    """Each text once, after the runs that it is true of: a strategy, if that is all its runs."""
    places: dict[str, list[int]] = {}
    for place, texts in enumerate(said):
        for text in texts:
            places.setdefault(text, []).append(place)
    names, labels, lines = results.names, results.labels, []
    for text, its in places.items():
        own = [names[place] for place in its]
        whose = (
            n if own.count(n) == names.count(n) else labels[p]
            for n, p in zip(own, its, strict=True)
        )
        lines.append(f"{', '.join(dict.fromkeys(whose))}: {text}")
    return lines


def foot(results: Comparison) -> list[str]:
    """What was left out, unpriced, refused or cut. Bets that a plan passed over are its choice."""
    scopes = [result.scope for result in results]
    lines = list(dict.fromkeys(_left_out(scope.left_out) for scope in scopes if scope.left_out))
    if has_money(results):
        lines += dict.fromkeys(f"Unpriced fixtures: {s.unpriced:,}." for s in scopes if s.unpriced)
        refusals = ({k: n for k, n in r.counts.items() if k not in NOT_STAKED} for r in results)
        lines += _once_each(results, [[f"{tally(counts)}."] * bool(counts) for counts in refusals])
    return lines + results.mismatches


def caveats(results: Comparison) -> list[str]:
    """What must be known beside the table, where each run's paragraph is not shown."""

    def of(result: RunResult) -> list[str]:
        notes = result.notes
        if len(notes) > _MOST_NOTES:
            notes = [f"It left {len(notes):,} notes, which --details shows."]
        return [verdict.warning(result.suspect)] * bool(result.suspect) + result.cautions + notes

    return _once_each(results, list(map(of, results)))


def best(results: Comparison) -> str:
    """One sentence on the best run, which need not be the one with the most ROI."""
    place = results.ranking[0]
    run, label = results[place], results.labels[place]
    if not any(result.bets for result in results):
        return "No run placed a bet." if has_money(results) else ""
    if run.suspect or not run.bets:
        return "No run that placed a bet can be trusted."
    span = verdict.span(run.roi_low, run.roi_high)
    said = run.headline.sentence
    figures = f"ROI {run.roi:+.1%}{span} on {run.bets:,} bets"
    by = " by its forecasts" * (place != results.by_profit[0])
    return f"Best of {len(results)}{by}: {label}, with {figures}. {said}"


def paragraphs(results: Comparison) -> Iterator[tuple[str, str, list[str]]]:
    """For each run its label, its verdict and any further lines. A strategy's notes come once."""
    noted: set[tuple[str, str]] = set()
    for label, result in zip(results.labels, results, strict=True):
        notes = [note for note in result.notes if (result.name, note) not in noted]
        noted.update((result.name, note) for note in notes)
        judged = result.suspect or (has_money(results) and not result.lacks_probability)
        passed = {k: n for k, n in result.counts.items() if k in NOT_STAKED}
        lines = [result.verdict] * bool(judged) + result.remarks
        lines += [f"Picks: {tally(passed)}."] * bool(passed and not result.lacks_probability)
        if result.accuracy is not None and result.market_accuracy is not None:
            lines.append(
                f"Its accuracy is {result.accuracy:.1%}, where the market's favourite answer to "
                f"the same question has {result.market_accuracy:.1%}."
            )
        if lines := lines + notes:
            yield label, lines[0], lines[1:]
