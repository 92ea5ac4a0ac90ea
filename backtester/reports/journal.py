"""The journal as a report, and as JSON and CSV."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from backtester.analysis.verdict import span
from backtester.errors import some
from backtester.recorded.checking import OPEN, SETTLED, difference
from backtester.reports import breakdowns
from backtester.reports.console import number, signed
from backtester.reports.journal_accounts import LATEST_SHOWN, account_passages
from backtester.reports.journal_bets import BET_HEADERS, bet_listing, bet_rows, bet_table
from backtester.reports.report import (
    BetListing,
    Curve,
    MoneyChart,
    Note,
    Passage,
    Report,
    Section,
    Topic,
)
from backtester.reports.runs import Contents, grid_passages, run_report
from backtester.runs.comparison import Comparison
from backtester.runs.journal.accounts import Account
from backtester.runs.journal.stored import LIVE
from backtester.runs.journal.totals import Bank, Journal, Period
from backtester.runs.live.picks import Picks

# The summary lists the open bets, and in any room left the open picks and latest results.
_SUMMARY_OPEN, _SUMMARY_ROWS = 10, 6


def journal_report(journal: Journal, contents: Contents, every_bet: bool = False) -> Report:
    """By default the bank, the open bets and the verdict, on one screen.

    `every_bet` lists all the bets, account by account. A page has a list of its own.
    """
    lists_accounts = (every_bet or contents.details) and not contents.for_page
    lists_latest = not (every_bet or contents.details or contents.by or contents.grid)
    as_a_run = bool(contents.details or contents.risk or contents.chart)

    passages: list[Passage] = []
    if not journal and journal.period == Period():
        hint = "The journal is empty. Add to it with: backtest picks STRATEGY --record"
        passages.append(Passage([Note(hint)], Topic.HEADLINE))
    if lists_accounts:
        for account in journal:
            passages += account_passages(account, every_bet)
        passages.append(Passage([_differences(journal, every_bet)]))
    if contents.for_page:
        passages.append(Passage(_balance_chart(journal), Topic.BANK))
        passages += _page_lists(journal)
    if as_a_run and journal.result.bets:
        # The journal's own listing replaces the run's, which has only the settled bets.
        passages += [
            passage
            for passage in run_report(Comparison.of(journal.result), contents).passages
            if not any(isinstance(block, BetListing) for block in passage.blocks)
        ]
    else:
        passages += [
            Passage([breakdowns.by(journal.result, "Struck bets", what)]) for what in contents.by
        ]
        if contents.grid:
            passages += grid_passages(journal.result, "Struck bets", contents)
    if lists_latest:
        passages.append(Passage([_latest(journal)]))

    summary = list(_totals(journal))
    if journal.result.bets and not as_a_run:
        summary.append(Note(_verdict(journal)))
    summary += map(Note, _remarks(journal))
    if journal and lists_latest and not as_a_run:
        more = "More: --all, --details, --by bookmaker, --since 2024-03, --html FILE"
        summary.append(Note(more, "dim"))
    # The terminal ends with the bank, and a page begins with it.
    totals = Passage(summary, Topic.HEADLINE if contents.for_page else Topic.SUMMARY)
    passages.insert(0 if contents.for_page else len(passages), totals)
    return Report("Betting journal", passages, [account.strategy for account in journal])


def _page_lists(journal: Journal) -> Iterator[Passage]:
    """The money paid in and out, and every bet and pick."""
    transfers = [
        (day, "deposit" if amount > 0 else "withdrawal", f"{amount:+,.2f}")
        for day, amount in journal.transfers
    ]
    table = Section("Deposits and withdrawals", ("Date", "", "Amount"), transfers, text_columns=2)
    yield Passage([table], Topic.BANK)
    yield Passage([bet_table("Open bets", journal.struck.having(OPEN))], Topic.SUMMARY)
    yield Passage([_differences(journal, every_bet=True)])
    for struck, title in ((True, "Your bets"), (False, "Picks not confirmed, on paper")):
        if accounts := [each for each in journal if each.struck == struck and each.outcomes]:
            yield Passage([bet_listing(accounts)], Topic.BREAKDOWNS, title)


def _balance_chart(journal: Journal) -> list[MoneyChart | Note]:
    start, balances = journal.balances()
    if not (journal.bank and balances):
        return []
    days, amounts = np.array(list(balances), "datetime64[D]"), np.array(list(balances.values()))
    curve = Curve("balance", 0, start, days, amounts)
    chart = MoneyChart("Bank, with deposits and withdrawals", [curve])
    if not journal.has_bets_before_deposits:
        return [chart]
    early = "Some bets were settled before the first deposit, so this chart starts from nothing."
    return [chart, Note(f"{early} Date a deposit with: backtest journal deposit AMOUNT --date DAY")]


def bank_line(bank: Bank) -> str:
    amounts = {
        "deposited": bank.deposits,
        "withdrawn": bank.withdrawals,
        "won" if bank.profit > 0 else "lost": round(abs(bank.profit), 2),
    }
    made = ", ".join(f"{amount:,.2f} {how}" for how, amount in amounts.items() if amount)
    line = f"Bank: {bank.balance:,.2f} ({made})."
    if bank.open_stakes:
        line += f" Less {bank.open_stakes:,.2f} in open bets, that is {bank.cash:,.2f} to bet with."
    return line


def changed_backtests(journal: Journal, picks: Picks) -> Iterator[str]:
    """A notice for systems whose backtest in the journal differs in ROI from the picks' own."""
    now = {(s.backtest.name, s.file, s.backtest.stake): s.backtest for s in picks.systems}
    other = {
        account.label: f"{account.label}, {then['roi']:+.1%} on {then['bets']:,} bets"
        for account in journal
        if (run := now.get((account.strategy, account.file or "", account.plan)))
        and (account.kind, account.prices) == (picks.kind, str(run.settings.source))
        and (then := account.backtest)["roi"] is not None
        and number(then["roi"], ".1%") != number(run.roi, ".1%")
    }
    if other:
        yield (
            "The backtest above runs to today. The journal keeps each system's as it was at its "
            f"first picks, to set their bets against. Those that differ: {some([*other.values()])}."
        )


def _differences(journal: Journal, every_bet: bool) -> Section:
    differences = journal.differences
    shown = differences if every_bet else differences[-LATEST_SHOWN:]
    rows = [[*bet_rows(each)[0], signed(each.checked.our_profit, ",.2f")] for each in shown]
    title = f"Settled differently by the score: {len(differences):,}"
    return Section(title, (*BET_HEADERS, "Ours"), rows, text_columns=4, unwrapped_columns=2)


def _latest(journal: Journal) -> Section:
    waiting = journal.struck.having(OPEN)
    others = [
        *sorted(journal.unconfirmed.having(SETTLED), key=lambda each: each.row),
        *sorted(journal.struck.having(SETTLED), key=lambda each: each.row),
        *journal.unconfirmed.having(OPEN),
    ]
    room = min(max(_SUMMARY_ROWS - len(waiting), 0), len(others))
    shown = [*others[len(others) - room :], *waiting[-_SUMMARY_OPEN:]]
    hidden = len(waiting[:-_SUMMARY_OPEN])
    return bet_table("", shown, f"And {hidden:,} earlier open bets." if hidden else "")


def _period(journal: Journal) -> str:
    (since, until), moved, always = journal.period, journal.moved, Period()
    ends = [f"from {since}"] if since != always.since else []
    ends += [f"to {until}"] if until != always.until else []
    money = f": {moved.deposits:,.2f} deposited, {moved.withdrawals:,.2f} withdrawn"
    return f"The period {' '.join(ends)}{money if journal.bank else ''}."


def _verdict(journal: Journal) -> str:
    run = journal.result
    said = [run.headline]
    if run.roi is not None:
        said.append(f"ROI {run.roi:+.1%}{span(run.roi_low, run.roi_high)}.")
    if run.clv is not None:
        interval = span(run.clv_low, run.clv_high)
        said.append(f"CLV {run.clv:+.1%}{interval} on {run.clv_coverage:.0%} of bets.")
    if run.outlook is not None:
        said.append(f"Outlook {run.outlook:+.1%}.")
    return " ".join(said)


def _remarks(journal: Journal) -> Iterator[str]:
    if differences := [difference(each.checked) for each in journal.differences]:
        yield f"Settled differently by the score: {some(differences, 2)}. The file's figure counts."
    if trial := sum(len(each.outcomes) for each in journal if each.struck and each.kind != LIVE):
        yield f"Backdated or simulated picks that count, as you confirmed them: {trial:,}."
    if (gap := journal.struck.price_against_advice) is not None:
        yield f"Your prices against those advised: {gap:+.1%} on average."
    if count := len(journal.unconfirmed.outcomes):
        paper = journal.unconfirmed.sums()
        made = f", making {paper['profit']:+,.2f} on paper" if paper["bets"] else ""
        kinds = {each.kind for each in journal if not each.struck}
        kind = f" ({kinds.pop()})" if len(kinds) == 1 and LIVE not in kinds else ""
        yield (
            f"Picks not confirmed{kind}, marked ? and in no total or bank: {count:,}{made}. "
            f"Open: {paper['open']:,}."
        )


def _totals(journal: Journal) -> Iterator[Note]:
    has_period = journal.period != Period()
    if journal.bank:
        yield Note(bank_line(journal.bank), "bold")
    if has_period:
        yield Note(_period(journal))
    if journal.struck.outcomes or has_period:
        total = journal.struck.sums()
        yield Note(
            f"Total: {total['bets']:,} settled, {total['staked']:,.2f} staked, "
            f"profit {total['profit']:+,.2f}. Open: {total['open']:,}.",
            "bold",
        )


def document(journal: Journal) -> dict[str, Any]:
    return {
        "total": journal.total,
        "unconfirmed": journal.unconfirmed.sums(),
        "bank": journal.bank and journal.bank.to_dict(),
        "differences": [
            {
                "id": each.bet.id,
                "profit": each.checked.our_profit,
                "stated_profit": each.bet.stated_profit,
            }
            for each in journal.differences
        ],
        "accounts": [account.to_dict() for account in journal],
    }


def rows(accounts: Sequence[Account]) -> list[dict[str, Any]]:
    return [
        {name: getattr(account, name) for name in ("strategy", "kind", "plan")}
        | pick
        | {"legs": pick["legs"] and outcome.bet.legs_in_words}
        for account in accounts
        for outcome, pick in zip(account.outcomes, account.picks, strict=True)
    ]


def history_report(changes: Sequence[dict[str, Any]]) -> Report:
    if not changes:
        return Report(
            "History of the journal", [Passage([Note("The journal has no changes yet.")])]
        )
    rows = [
        (
            str(change["id"]),
            change["made"][:16].replace("T", " "),
            change["what"],
            "undone" if change["undone"] else "",
        )
        for change in changes
    ]
    table = Section("", ("#", "Made (UTC)", "Change", ""), rows, text_columns=4)
    return Report("History of the journal", [Passage([table])])
