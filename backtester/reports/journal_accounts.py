"""An account of the journal as a report: its bets, and how they stand beside its backtest."""

from collections.abc import Iterator

from backtester.analysis.verdict import FEW_BETS
from backtester.datasets.bets.recorded_bet import VOID
from backtester.recorded.checking import OPEN, SETTLED
from backtester.reports.console import DASH, signed
from backtester.reports.journal_bets import bet_table
from backtester.reports.report import Block, Cell, Note, Passage, Section
from backtester.runs.journal.accounts import Account
from backtester.runs.journal.stored import LIVE

LATEST_SHOWN = 20  # decided bets that a table lists
_MOST_OPEN = 200


def _span(low: float | None, high: float | None) -> str:
    return DASH if low is None else f"{low:+.1%} to {high:+.1%}"


def _beside_backtest(account: Account) -> list[list[Cell]]:
    own, past, staked = account.evidence, account.backtest, account.total("stake")
    expected = past["roi"] * staked if past["roi"] is not None and own.bets else None
    return [
        ["Bets settled", f"{own.bets:,}", f"{past['bets']:,}"],
        [
            f"Profit on {staked:,.2f} staked",
            signed(account.total("profit") if own.bets else None, ",.2f"),
            signed(expected, ",.2f"),
        ],
        ["ROI", signed(own.roi, ".1%"), signed(past["roi"], ".1%")],
        [
            "95% interval",
            _span(own.roi_low, own.roi_high),
            _span(past["roi_low"], past["roi_high"]),
        ],
        ["CLV", signed(own.clv, ".1%"), signed(past["clv"], ".1%")],
        ["Outlook", signed(own.outlook, ".1%"), ""],
    ]


def _against_backtest(account: Account) -> Iterator[Block]:
    caption = (
        f"The backtest is of {account.backtest['data']}, as picks showed it when this account "
        "began, so that it has none of these bets."
    )
    yield Section("", ("", "Journal", "Backtest"), _beside_backtest(account), caption)
    if account.expected:
        where = "within" if account.within_backtest else "outside"
        yield Note(
            f"The ROI is {where} what the backtest leads one to expect of these bets: "
            f"{_span(*account.expected)}, 19 times in 20."
        )
    verdict = account.verdict
    yield Note(verdict.headline.sentence if account.evidence.bets < FEW_BETS else str(verdict))


def _account_title(account: Account) -> str:
    title = account.label
    if account.plan:
        title += f" at {account.plan}, {account.prices} prices"
    if account.kind != LIVE:
        title += f" ({account.kind})"
    if not account.struck:
        title += ": not confirmed"
    return title


def account_passages(account: Account, every_bet: bool) -> Iterator[Passage]:
    decided = [each.bet.id for each in account.outcomes if each.status != OPEN]
    waiting = [each.bet.id for each in account.having(OPEN)]
    hidden = set() if every_bet else {*decided[:-LATEST_SHOWN], *waiting[:-_MOST_OPEN]}
    shown = (each for each in account.outcomes if each.bet.id not in hidden)
    blocks: list[Block] = [bet_table(_account_title(account), shown)]
    counts = []
    if waiting:
        counts.append(f"Open: {len(waiting):,}, with {account.total('stake', OPEN):,.2f} at stake.")
    if void := account.having(VOID):
        counts.append(f"Void: {len(void):,}.")
    if hidden:
        counts.append(f"--all lists {len(hidden):,} earlier bets too.")
    if counts:
        blocks.append(Note(" ".join(counts)))
    if (gap := account.price_against_advice) is not None:
        blocks.append(Note(f"Your prices against those advised: {gap:+.1%} on average."))
    yield Passage(blocks)
    if account.plan and account.having(SETTLED):
        yield Passage(list(_against_backtest(account)))
