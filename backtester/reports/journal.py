"""The journal in the terminal, and as JSON and CSV."""

from collections.abc import Sequence
from typing import Any

from rich.console import Console

from backtester.analysis.verdict import verdict
from backtester.reports.console import DASH, out, plain, signed, table
from backtester.reports.picks import selection_text
from backtester.runs.journal import Account
from backtester.runs.live.pick_results import OPEN, SETTLED, VOID
from backtester.runs.live.picks import LIVE

LATEST = 20  # decided picks that an account lists, beside its open ones


def _row(pick: dict[str, Any]) -> list[object]:
    settled = pick["status"] == SETTLED
    return [
        pick["id"],
        pick["date"],
        f"{pick['home']} v {pick['away']}",
        selection_text(pick["selection"], pick["line"]),
        f"{pick['odds']:.2f}",
        f"{pick['stake']:,.2f}",
        f"{pick['home_goals']}-{pick['away_goals']}" if settled else pick["status"],
        signed(pick["profit"] if settled else None, ",.2f"),
    ]


def _beside_backtest(account: Account) -> list[list[object]]:
    own, past, staked = account.evidence, account.backtest, account.total("stake")
    expected = past["roi"] * staked if past["roi"] is not None and own.bets else None

    def span(low: float | None, high: float | None) -> str:
        return DASH if low is None else f"{low:+.1%} to {high:+.1%}"

    return [
        ["Bets settled", f"{own.bets:,}", f"{past['bets']:,}"],
        [
            f"Profit on {staked:,.2f} staked",
            signed(account.total("profit") if own.bets else None, ",.2f"),
            signed(expected, ",.2f"),
        ],
        ["ROI", signed(own.roi, ".1%"), signed(past["roi"], ".1%")],
        ["95% interval", span(own.roi_low, own.roi_high), span(past["roi_low"], past["roi_high"])],
        ["CLV", signed(own.clv, ".1%"), signed(past["clv"], ".1%")],
    ]


def _print_account(account: Account, everything: bool, console: Console) -> None:
    kind = "" if account.kind == LIVE else f" ({account.kind})"
    title = f"{account.strategy} at {account.plan}, {account.prices} prices{kind}"
    decided = [pick["id"] for pick in account.picks if pick["status"] != OPEN]
    hidden = set() if everything else set(decided[:-LATEST])
    lines = [_row(pick) for pick in account.picks if pick["id"] not in hidden]
    headers = ("#", "Date", "Fixture", "Selection", "Price", "Stake", "Score", "Profit")
    listed = table(headers, lines, title, left=4)
    listed.columns[0].no_wrap = listed.columns[1].no_wrap = True
    console.print(listed)
    console.print(
        f"Open: {len(account.having(OPEN)):,}, with {account.total('stake', OPEN):,.2f} at stake. "
        f"Void: {len(account.having(VOID)):,}."
        + f" --all lists {len(hidden):,} earlier picks too."
        * bool(hidden)
    )
    console.print()
    console.print(table(("", "Journal", "Backtest"), _beside_backtest(account)))
    console.print(plain(f"The backtest is of {account.backtest['data']}.", "dim"))
    console.print(plain(verdict(account.evidence)))


def print_journal(
    accounts: Sequence[Account], everything: bool = False, console: Console = out
) -> None:
    if not accounts:
        console.print("The journal is empty. Add to it with: backtest picks STRATEGY --record")
    for place, account in enumerate(accounts):
        if place:
            console.print()
        _print_account(account, everything, console)


def document(accounts: Sequence[Account]) -> dict[str, Any]:
    return {"accounts": [account.to_dict() for account in accounts]}


def rows(accounts: Sequence[Account]) -> list[dict[str, Any]]:
    names = ("strategy", "kind", "plan")
    return [
        {name: getattr(account, name) for name in names} | pick
        for account in accounts
        for pick in account.picks
    ]
