"""Picks in the terminal, and as JSON and CSV."""

from collections.abc import Iterator
from dataclasses import asdict, fields
from math import ceil
from typing import Any

from rich.console import Console

from backtester.reports import sections
from backtester.reports.console import DASH, out, plain, table
from backtester.reports.export import to_csv
from backtester.reports.terminal import print_header
from backtester.runs.live.picks import LIVE, Pick, Picks

_LAST_NOTES = 2  # the earlier ones are about seasons that are over


def selection_text(selection: str, line: float | None) -> str:
    return selection if line is None else f"{selection} {line:{'+' * ('handicap' in selection)}g}"


def _poor(pick: Pick) -> bool:
    return pick.min_odds is not None and pick.odds < pick.min_odds


def _row(pick: Pick, leagues: bool, bookmakers: bool) -> list[str]:
    # Rounded up, so that the printed price is itself worth taking.
    lowest = DASH if pick.min_odds is None else f"{ceil(pick.min_odds * 100 - 1e-9) / 100:.2f}"
    return [
        f"{pick.date:%a %d %b}" + (f" {pick.time:%H:%M}" if pick.time else ""),
        f"{pick.league}: " * leagues + f"{pick.home} v {pick.away}",
        selection_text(pick.selection, pick.line) + f" at {pick.bookmaker}" * bookmakers,
        f"{pick.odds:.2f}" + ("!" if _poor(pick) else " "),
        lowest,
        f"{pick.stake:,.2f}",
    ]


def _foot(picks: Picks) -> Iterator[str]:
    total, plural = sum(pick.stake for pick in picks), "s" * (len(picks) != 1)
    staking = f", staking {total:,.2f}" * bool(picks)
    offered = f"{picks.fixtures:,} fixture{'s' * (picks.fixtures != 1)}"
    yield f"{len(picks) or 'No'} pick{plural} from {offered}{staking}."
    for title, counts in (("Fixtures passed over", picks.passed_over), ("Bets", picks.counts)):
        if counts:
            yield f"{title}: {sections.tally(counts)}."
    if any(pick.min_odds is not None for pick in picks):
        net = " after commission" * any(pick.commission for pick in picks)
        yield f"Lowest is the price at which a bet breaks even{net}, if its probability is right."
    if any(pick.min_odds is None for pick in picks):
        yield f"{DASH} The strategy gives no probability, so there is no lowest price."
    if poor := sum(map(_poor, picks)):
        yield f"! By the strategy's own probability, {poor} of these are not worth their price."
    if any("-or-" in pick.selection for pick in picks):
        yield "A double chance is priced as a stake split between its two outcomes."


def print_picks(picks: Picks, console: Console = out) -> None:
    run, kind = picks.backtest, "" if picks.kind == LIVE else f" ({picks.kind})"
    header = [
        ("Strategy", run.name),
        ("As of", f"{picks.as_of:%a %d %b %Y %H:%M}, UK time{kind}"),
        ("History", f"to {picks.history_ends} ({run.scope.origin})"),
        ("Prices", sections.prices(run)),
        ("Stakes", f"{run.stake}, from a bank of {picks.bank:,.12g}"),
    ]
    print_header(header, console)
    leagues = len({pick.league for pick in picks}) > 1
    bookmakers = any(pick.bookmaker != str(run.settings.source) for pick in picks)
    headers = ("Kick-off", "Fixture", "Selection", "Price ", "Lowest", "Stake")
    for early, title in ((False, ""), (True, "Early: results still to come may change these")):
        if rows := [_row(pick, leagues, bookmakers) for pick in picks if pick.early == early]:
            shown = table(headers, rows, title, left=3)
            shown.columns[0].no_wrap = True
            console.print()
            console.print(shown)
    console.print()
    for line in _foot(picks):
        console.print(plain(line))
    console.print()
    console.print(plain(f"Backtest of {run.scope.describe()}: {run.bets:,} bets", "bold"))
    console.print(plain(run.verdict))
    for note in [*run.remarks, *run.notes[-_LAST_NOTES:]]:
        console.print(plain(note, "dim"))


def picks_document(picks: Picks) -> dict[str, Any]:
    run = picks.backtest
    shown = ("as_of", "kind", "bank", "history_ends", "fixtures", "passed_over", "counts")
    return {
        "strategy": run.name,
        "stake": run.stake,
        **{name: getattr(picks, name) for name in (*shown, "unmatched", "notices")},
        "picks": [asdict(pick) for pick in picks],
        "backtest": run.to_dict(),
    }


def picks_csv(picks: Picks) -> str:
    if not picks:
        return ",".join(field.name for field in fields(Pick)) + "\n"
    return to_csv([asdict(pick) for pick in picks])
