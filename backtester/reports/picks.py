"""Picks in the terminal, and as JSON and CSV."""

import datetime as dt
from collections.abc import Iterator, Mapping
from itertools import compress
from math import ceil, floor, inf
from typing import Any

from rich.console import Console

from backtester.datasets.bets.recorded_bet import RecordedBet
from backtester.reports import sections
from backtester.reports.console import DASH, out, plain, signed, table
from backtester.reports.export import to_csv
from backtester.reports.terminal import print_header, print_section
from backtester.runs.live.pick import COLUMNS, pick_row
from backtester.runs.live.picks import LIVE, Picks

_MOST_NAMED = 20
_LAST_NOTES = 2  # the earlier ones are about seasons that are over


def _poor(pick: RecordedBet) -> bool:
    return not (pick.min_odds or 0) <= (pick.odds or 0) <= (pick.max_odds or inf)


def _limit(pick: RecordedBet) -> str:
    """Rounded so that the printed price is itself worth taking."""
    if pick.max_odds is not None:
        return f"≤{floor(pick.max_odds * 100 + 1e-9) / 100:.2f}"
    return DASH if pick.min_odds is None else f"{ceil(pick.min_odds * 100 - 1e-9) / 100:.2f}"


def _has_limits(picks: Picks) -> bool:
    return any(_limit(pick) != DASH for pick in picks)


def stake_text(bet: RecordedBet) -> str:
    """A lay shows the backer's stake, and under it the liability."""
    if bet.is_free:
        return f"{bet.free_stake:,.2f}\nfree" if bet.free_stake else "free"
    backers = bet.backers_stake
    return f"{bet.stake:,.2f}" if backers is None else f"{backers:,.2f}\n({bet.stake:,.2f})"


def _rows(
    pick: RecordedBet, number: str, leagues: bool, bookmakers: bool, systems: bool
) -> Iterator[list[str]]:
    """A multiple has a row of its own, over those of its legs."""
    whose = f" at {pick.bookmaker}" * bookmakers + f"\n{pick.strategy}" * systems
    money = [
        "! " * _poor(pick) + f"{pick.odds:.2f}",
        _limit(pick),
        stake_text(pick),
    ]
    if multiple := len(pick.legs) > 1:
        yield [number, "", f"Multiple of {len(pick.legs)}:", f"all of these{whose}", *money]
    for leg in pick.legs:
        when = f"{dt.date.fromisoformat(leg.date):%a %d %b} {(leg.time or '')[:5]}".strip()
        fixture = "+ " * multiple + f"{leg.league}: " * leagues + leg.fixture
        terms = [leg.words, f"{leg.odds:.2f}", "", ""] if multiple else [leg.words + whose, *money]
        yield ["" if multiple else number, when, fixture, *terms]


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
    if any(pick.side == "lay" for pick in picks):
        highest = " Lay at no more than the price after ≤." * any(p.max_odds for p in picks)
        yield f"A lay's stake is the backer's, with your liability in brackets.{highest}"
    if any(pick.close for pick in picks):
        yield "To trade out, take the other side just before kick-off."
    if _has_limits(picks) and any(_limit(pick) == DASH and not pick.close for pick in picks):
        yield f"{DASH} The strategy gives no probability, so there is no lowest price."
    if poor := sum(map(_poor, picks)):
        yield f"! By the strategy's own probability, {poor} of these are not worth their price."
    if any(leg.market for pick in picks for leg in pick.legs):
        yield "A bet with no quote of its own is priced as a stake split over the 1X2 prices."


def print_picks(picks: Picks, recorded: Mapping[int, RecordedBet], console: Console = out) -> None:
    """`recorded` are those that were just written to the journal, by their numbers there."""
    run, kind = picks.backtest, "" if picks.kind == LIVE else f" ({picks.kind})"
    names = [system.name for system in picks.systems]
    header = [
        ("Strategy", ", ".join(names) if len(names) <= _MOST_NAMED else f"{len(names):,} systems"),
        ("As of", f"{picks.as_of:%a %d %b %Y %H:%M}, UK time{kind}"),
        ("History", f"to {picks.history_ends} ({run.scope.origin})"),
        ("Prices", sections.prices(run)),
        ("Stakes", f"{run.stake}, from a bank of {picks.bank:,.12g}"),
    ]
    print_header(header, console)
    leagues = len({pick.league for pick in picks}) > 1
    bookmakers = any(pick.bookmaker != str(run.settings.source) for pick in picks)
    named = leagues, bookmakers, len(picks.systems) > 1
    numbers = {id(pick): str(number) for number, pick in recorded.items()}
    headers = ("#", "Kick-off", "Fixture", "Selection", "Price", "Lowest", "Stake")
    kept = [{"#": bool(numbers), "Lowest": _has_limits(picks)}.get(name, True) for name in headers]
    for early, title in ((False, ""), (True, "Early: results still to come may change these")):
        these = [pick for pick in picks if pick.early == early]
        if rows := [
            list(compress(row, kept))
            for pick in these
            for row in _rows(pick, numbers.get(id(pick), ""), *named)
        ]:
            shown = table(list(compress(headers, kept)), rows, title, left=3 + bool(numbers))
            for column in shown.columns[: 1 + bool(numbers)]:
                column.no_wrap = True
            console.print()
            console.print(shown)
    console.print()
    for line in _foot(picks):
        console.print(plain(line))
    console.print()
    whose = f"all {len(picks.systems):,} on one bank, " if picks.systems[1:] else ""
    console.print(plain(f"Backtest of {whose}{run.scope.describe()}: {run.bets:,} bets", "bold"))
    console.print(plain(run.verdict))
    for note in [*run.remarks, *run.notes[-_LAST_NOTES:]]:
        console.print(plain(note, "dim"))
    if picks.systems[1:]:
        figures = [
            (name, f"{own.bets:,}", signed(own.roi, ".1%"), signed(own.clv, ".1%"))
            for name, own in ((system.name, system.backtest) for system in picks.systems)
        ]
        title = "Backtest of each by itself"
        print_section(sections.Section(title, ("Strategy", "Bets", "ROI", "CLV"), figures), console)


def picks_document(picks: Picks) -> dict[str, Any]:
    run = picks.backtest
    shown = ("as_of", "kind", "bank", "history_ends", "fixtures", "passed_over", "counts")
    return {
        "strategy": run.name,
        "stake": run.stake,
        **{name: getattr(picks, name) for name in (*shown, "unmatched", "notices")},
        "picks": [pick_row(p) | {"legs": [leg._asdict() for leg in p.legs]} for p in picks],
        "backtest": run.to_dict(),
        "systems": [
            {"name": each.name} | {n: getattr(each.backtest, n) for n in ("bets", "roi", "clv")}
            for each in picks.systems
        ],
    }


def picks_csv(picks: Picks) -> str:
    if not picks:
        return ",".join(COLUMNS) + "\n"
    return to_csv(list(map(pick_row, picks)))
