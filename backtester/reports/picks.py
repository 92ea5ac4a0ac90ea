"""Picks as a report, and as JSON and CSV."""

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from math import ceil, floor, inf
from typing import Any

from backtester.datasets.bets.recorded_bet import RecordedBet
from backtester.reports import sections
from backtester.reports.console import DASH, counted
from backtester.reports.formats import to_csv
from backtester.reports.report import Facts, Note, Passage, Report, Row, Section, Topic
from backtester.runs.live.pick import COLUMNS, pick_row
from backtester.runs.live.picks import LIVE, Picks
from backtester.runs.live.triggers import values_in_words
from backtester.strategies.builtin.predictions import Predictions

_MOST_NAMED = 20
_LAST_NOTES = 2  # the earlier ones are about seasons that are over


def _is_poor_value(pick: RecordedBet) -> bool:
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


def picks_report(picks: Picks, recorded: Mapping[int, RecordedBet]) -> Report:
    """`recorded` has the picks that were just written to the journal, by their numbers there."""
    numbers = {id(pick): str(number) for number, pick in recorded.items()}
    ready = [pick for pick in picks if not pick.early]
    early = [pick for pick in picks if pick.early]
    early_title = "Early: results still to come may change these"
    passages = [
        Passage([_setup(picks)], Topic.SETUP),
        Passage([_table("", ready, picks, numbers)], Topic.SUMMARY),
        Passage([_table(early_title, early, picks, numbers)], Topic.SUMMARY),
        Passage([Note(line) for line in _footnotes(picks)], Topic.SUMMARY),
        Passage([_why(picks)], Topic.SUMMARY),
        Passage(_backtest(picks), Topic.LUCK),
    ]
    if len(picks.systems) > 1:
        passages.append(Passage([_backtest_of_each(picks)]))
    return Report(
        f"Picks of {picks.backtest.name}", passages, [each.name for each in picks.systems]
    )


def _setup(picks: Picks) -> Facts:
    run, kind = picks.backtest, "" if picks.kind == LIVE else f" ({picks.kind})"
    names = [system.name for system in picks.systems]
    strategies = ", ".join(names) if len(names) <= _MOST_NAMED else f"{len(names):,} systems"
    return Facts(
        [
            ("Strategy", strategies),
            ("As of", f"{picks.as_of:%a %d %b %Y %H:%M}, UK time{kind}"),
            ("History", f"to {picks.history_ends} ({run.scope.origin})"),
            ("Prices", sections.prices(run)),
            ("Stakes", f"{run.stake}, from a bank of {picks.bank:,.12g}"),
        ]
    )


def _table(
    title: str, listed: Sequence[RecordedBet], picks: Picks, numbers: Mapping[int, str]
) -> Section:
    """A table of some of the picks, with only the columns and names that tell all picks apart."""
    headers = ["#", "Kick-off", "Fixture", "Selection", "Price", "Lowest", "Stake"]
    if not numbers:
        headers.remove("#")
    if not _has_limits(picks):
        headers.remove("Lowest")
    name_leagues = len({pick.league for pick in picks}) > 1
    name_bookmakers = any(pick.bookmaker != str(picks.backtest.settings.source) for pick in picks)
    rows = []
    for pick in listed:
        suffix = f" at {pick.bookmaker}" if name_bookmakers and not pick.parts else ""
        if len(picks.systems) > 1:
            suffix += f"\n{pick.strategy}"
        lines = list(_rows(pick, numbers, suffix, name_leagues))
        for single in pick.parts:
            where = f" at {single.bookmaker}" if name_bookmakers else ""
            lines.append(
                {"Selection": f"+ {single.legs[0].words}{where}", **_terms(single, numbers)}
            )
        rows += [[cells.get(header, "") for header in headers] for cells in lines]
    return Section(
        title,
        headers,
        rows,
        text_columns=headers.index("Price"),
        unwrapped_columns=headers.index("Fixture"),
    )


def _terms(pick: RecordedBet, numbers: Mapping[int, str]) -> dict[str, str]:
    return {
        "#": numbers.get(id(pick), ""),
        "Price": f"! {pick.odds:.2f}" if _is_poor_value(pick) else f"{pick.odds:.2f}",
        "Lowest": _limit(pick),
        "Stake": stake_text(pick),
    }


def _rows(
    pick: RecordedBet, numbers: Mapping[int, str], suffix: str, name_leagues: bool
) -> Iterator[dict[str, str]]:
    """A pick's cells by heading. A multiple has a row of its own, above those of its legs."""
    terms, multiple = _terms(pick, numbers), pick.is_multiple
    if multiple:
        yield {
            "Fixture": f"Multiple of {len(pick.legs)}:",
            "Selection": f"all of these{suffix}",
            **terms,
        }
    for leg in pick.legs if multiple else pick.legs[:1]:
        kickoff = f"{dt.date.fromisoformat(leg.date):%a %d %b} {(leg.time or '')[:5]}".strip()
        fixture = f"{leg.league}: {leg.fixture}" if name_leagues else leg.fixture
        if multiple:
            cells = {"Fixture": f"+ {fixture}", "Selection": leg.words, "Price": f"{leg.odds:.2f}"}
        else:
            words = f"Dutch of {len(pick.parts)}:" if pick.parts else leg.words
            cells = {"Fixture": fixture, "Selection": words + suffix, **terms}
        yield {"Kick-off": kickoff, **cells}


def _why(picks: Picks) -> Section:
    """What the names of each rule stood for in the matches that the rule picked."""
    rows = []
    for pick, values in zip(picks, picks.values, strict=True):
        # A dutch has one set of values for all its legs.
        for leg, its in zip(pick.legs, values, strict=False):
            bet = leg.words if len(values) == len(pick.legs) else "dutch"
            if its:
                rows.append((leg.fixture, bet, values_in_words(its)))
    return Section("Why", ("Fixture", "Selection", "Values"), rows, text_columns=3)


def _footnotes(picks: Picks) -> Iterator[str]:
    offered = counted(picks.fixtures, "fixture")
    if picks:
        staked = sum(pick.stake for pick in picks)
        yield f"{counted(len(picks), 'pick')} from {offered}, staking {staked:,.2f}."
    else:
        yield f"No picks from {offered}."
    for title, counts in (("Fixtures passed over", picks.passed_over), ("Bets", picks.counts)):
        if counts:
            yield f"{title}: {sections.tally(counts)}."
    if any(pick.min_odds is not None for pick in picks):
        net = " after commission" if any(pick.commission for pick in picks) else ""
        yield f"Lowest is the price at which a bet breaks even{net}, if its probability is right."
    if any(pick.side == "lay" for pick in picks):
        lays = "A lay's stake is the backer's, with your liability in brackets."
        if any(pick.max_odds for pick in picks):
            lays += " Lay at no more than the price after ≤."
        yield lays
    if any(pick.parts for pick in picks):
        yield "Place a dutch as the singles under it. Its own row has their total stake."
    if any(pick.close for pick in picks):
        yield "To trade out, take the other side just before kick-off."
    if _has_limits(picks) and any(_limit(pick) == DASH and not pick.close for pick in picks):
        yield f"{DASH} There is no probability to stake on, and so no lowest price."
    if poor := sum(map(_is_poor_value, picks)):
        yield (
            f"! {poor} of these are not worth their price, by the strategy's probability. "
            "A model's probability is first calibrated against the market."
        )
    if any(leg.market for pick in picks for leg in pick.legs):
        yield "A bet with no quote of its own is priced as a stake split over the 1X2 prices."


def _backtest(picks: Picks) -> list[Note]:
    run = picks.backtest
    subject = run.scope.describe()
    if len(picks.systems) > 1:
        every = "both" if len(picks.systems) == 2 else f"all {len(picks.systems):,}"
        subject = f"{every} on one bank, {subject}"
    # Any note on a file of predictions may be about this week's rows.
    has_file = any(isinstance(each, Predictions) for each in (run.strategy, *run.members))
    notes = run.notes if has_file else run.notes[-_LAST_NOTES:]
    remarks = [*run.remarks, *notes, *run.advice]
    if len(picks.systems) > 1:
        remarks += [f"{s.name}: {each}" for s in picks.systems for each in s.backtest.validations]
    if run.sealed:
        remarks.insert(
            0, f"The backtest leaves out the sealed seasons, {run.sealed}. The picks use them."
        )
    return [
        Note(f"Backtest of {subject}: {run.bets:,} bets", "bold"),
        Note(run.verdict),
        *(Note(text, "dim") for text in remarks),
    ]


def _backtest_of_each(picks: Picks) -> Section:
    rows: list[Row] = []
    for system in picks.systems:
        run = system.backtest
        rows.append((system.name, f"{run.bets:,}", *sections.roi_cells(run)))
    headers = ("Strategy", "Bets", "ROI", "CLV", "Outlook")
    return Section("Backtest of each by itself", headers, rows)


def _legs(pick: RecordedBet) -> list[dict[str, Any]]:
    """The legs of a dutch are placed apart, so each has terms of its own."""
    terms = ("stake", "min_odds", "bookmaker", "commission") if pick.parts else ()
    return [
        leg._asdict() | {name: getattr(bet, name) for name in terms}
        for bet in pick.to_place
        for leg in bet.legs
    ]


def picks_document(picks: Picks) -> dict[str, Any]:
    run = picks.backtest
    shown = ("as_of", "kind", "bank", "history_ends", "fixtures", "passed_over", "counts")
    return {
        "strategy": run.name,
        "stake": run.stake,
        **{name: getattr(picks, name) for name in (*shown, "unmatched", "notices")},
        "picks": [
            pick_row(pick) | {"legs": _legs(pick), "values": values}
            for pick, values in zip(picks, picks.values, strict=True)
        ],
        "backtest": run.to_dict(),
        "systems": [
            {"name": each.name}
            | {n: getattr(each.backtest, n) for n in ("bets", "roi", "clv", "outlook", "grade")}
            for each in picks.systems
        ],
    }


def picks_csv(picks: Picks) -> str:
    if not picks:
        return ",".join([*COLUMNS, "values"]) + "\n"
    return to_csv(picks.rows())
