"""The journal's own lists, in the terminal and as JSON and CSV. Its total is reported as a run."""

from collections.abc import Sequence
from typing import Any

from rich.console import Console

from backtester.analysis.verdict import FEW_BETS, headline, verdict
from backtester.datasets.bets.bet_cells import VOID
from backtester.datasets.bets.legs import backers_stake
from backtester.reports.console import DASH, number, out, plain, signed, table
from backtester.reports.picks import stake_text
from backtester.runs.journal.accounts import Account
from backtester.runs.journal.entries import LIVE, Entry
from backtester.runs.journal.outcomes import OPEN, SETTLED, Outcome
from backtester.runs.journal.totals import Bank, Journal
from backtester.runs.live.pick import legs_in_words

LATEST = 20  # decided bets that an account lists, beside its open ones
_MOST_OPEN = 200


def _selections(entry: Entry) -> str:
    lay = "lay " * entry.is_lay
    return "\n".join(leg.words if leg.selection else lay + entry.words for leg in entry.legs)


def _stake(entry: Entry) -> str:
    odds = entry.odds
    return stake_text(
        entry.stake, backers_stake(entry.stake, odds) if entry.is_lay and odds else None
    )


def bet_line(entry: Entry) -> str:
    """A bet in a sentence, so that a user can check what was stored."""
    on = legs_in_words(entry.legs) if len(entry.legs) > 1 else _selections(entry)
    match = f"{entry.legs[0].fixture}, " * (len(entry.legs) == 1)
    stake = _stake(entry).replace("\n(", " (liability ")
    said = [f"Bet {entry.id}: {match}{on}, {stake} at {number(entry.odds, '.2f')}"]
    said += [f"with {entry.bookmaker}"] * bool(entry.bookmaker)
    if entry.commission or entry.is_lay:
        said.append(
            f"less {entry.commission:.1%} commission" if entry.commission else "no commission"
        )
    if entry.ending:
        said.append(
            VOID if entry.ending == VOID else f"{entry.ending} at {entry.stated_profit:+,.2f}"
        )
    elif not entry.legs[0].selection:
        amend = f'"backtest journal amend {entry.id} --profit AMOUNT"'
        said.append(
            f"which no result can settle. If it is mistyped, undo it. Or end it with {amend}"
        )
    return ", ".join(said) + "."


def _score(outcome: Outcome) -> str:
    if outcome.status != SETTLED:
        return outcome.status
    if outcome.stated:
        return (outcome.entry.ending or "stated").replace(" ", "\n")
    return "\n".join(
        OPEN if r is None else VOID if r.share is None else f"{r.home_goals}-{r.away_goals}"
        for r in outcome.results
    )


def _row(outcome: Outcome) -> list[object]:
    entry = outcome.entry
    return [
        entry.id,
        "\n".join(leg.date for leg in entry.legs),
        "\n".join(leg.fixture for leg in entry.legs),
        _selections(entry),
        number(entry.odds, ".2f"),
        _stake(entry),
        _score(outcome),
        signed(outcome.profit if outcome.status == SETTLED else None, ",.2f"),
    ]


def _print_bets(title: str, rows: list[list[object]], console: Console, *more: str) -> None:
    headers = ("#", "Date", "Fixture", "Selection", "Price", "Stake", "Score", "Profit", *more)
    listed = table(headers, rows, title, left=4)
    listed.columns[0].no_wrap = listed.columns[1].no_wrap = True
    console.print(listed)


def _span(low: float | None, high: float | None) -> str:
    return DASH if low is None else f"{low:+.1%} to {high:+.1%}"


def _beside_backtest(account: Account) -> list[list[object]]:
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
    ]


def _print_backtest(account: Account, console: Console) -> None:
    console.print()
    console.print(table(("", "Journal", "Backtest"), _beside_backtest(account)))
    console.print(plain(f"The backtest is of {account.backtest['data']}.", "dim"))
    if account.expected:
        where = "within" if account.within_backtest else "outside"
        console.print(
            f"The ROI is {where} what the backtest leads one to expect of these bets: "
            f"{_span(*account.expected)}, 19 times in 20."
        )
    own = account.evidence
    console.print(plain(headline(own).sentence if own.bets < FEW_BETS else verdict(own)))


def _print_account(account: Account, everything: bool, console: Console) -> None:
    title = account.label + f" at {account.plan}, {account.prices} prices" * bool(account.plan)
    title += f" ({account.kind})" * (account.kind != LIVE) + ": not confirmed" * (
        not account.struck
    )
    decided = [each.entry.id for each in account.outcomes if each.status != OPEN]
    waiting = [each.entry.id for each in account.having(OPEN)]
    hidden = set() if everything else {*decided[:-LATEST], *waiting[:-_MOST_OPEN]}
    _print_bets(title, [_row(o) for o in account.outcomes if o.entry.id not in hidden], console)
    void = len(account.having(VOID))
    said = [f"Open: {len(waiting):,}, with {account.total('stake', OPEN):,.2f} at stake."]
    said = said * bool(waiting) + [f"Void: {void:,}."] * bool(void)
    if said := said + [f"--all lists {len(hidden):,} earlier bets too."] * bool(hidden):
        console.print(" ".join(said))
    if (gap := account.price_against_advice) is not None:
        console.print(f"The prices got pay {gap:+.1%} against those advised.")
    if account.plan and account.having(SETTLED):
        _print_backtest(account, console)
    console.print()


def bank_line(bank: Bank) -> str:
    parts = {
        "deposited": bank.deposits,
        "withdrawn": bank.withdrawals,
        "won" if bank.profit > 0 else "lost": round(abs(bank.profit), 2),
    }
    made = ", ".join(f"{amount:,.2f} {how}" for how, amount in parts.items() if amount)
    left = f" Less {bank.open_stakes:,.2f} in open bets, that is {bank.cash:,.2f} to bet with."
    return f"Bank: {bank.balance:,.2f} ({made}).{left * bool(bank.open_stakes)}"


def print_accounts(journal: Journal, everything: bool = False, console: Console = out) -> None:
    if not journal:
        console.print("The journal is empty. Add to it with: backtest picks STRATEGY --record")
    for account in journal:
        _print_account(account, everything, console)
    if differences := journal.differences:
        shown = differences if everything else differences[-LATEST:]
        rows = [[*_row(each), signed(each.entry.stated_profit, ",.2f")] for each in shown]
        _print_bets(
            f"Settled differently in their file: {len(differences):,}", rows, console, "File"
        )
        console.print("Ours counts. To take the file's: backtest journal amend N --profit AMOUNT\n")


def print_totals(journal: Journal, console: Console = out) -> None:
    total, paper, lines = journal.struck.sums(), journal.unconfirmed.sums(), []
    if journal.struck.outcomes:
        lines.append(
            f"Total: {total['bets']:,} settled, {total['staked']:,.2f} staked, "
            f"profit {total['profit']:+,.2f}. Open: {total['open']:,}."
        )
    if trial := sum(len(each.outcomes) for each in journal if each.struck and each.kind != LIVE):
        lines.append(f"Backdated or simulated picks that count, as you confirmed them: {trial:,}.")
    if (gap := total["price_against_advice"]) is not None:
        lines.append(
            f"Over all confirmed picks, the prices got pay {gap:+.1%} against the advised."
        )
    if count := len(journal.unconfirmed.outcomes):
        made = f", making {paper['profit']:+,.2f} on paper" * bool(paper["bets"])
        lines.append(
            f"Picks never confirmed, which are in no total or bank: {count:,}{made}. "
            "If you struck one: backtest journal confirm N"
        )
    if journal.bank:
        lines.append(bank_line(journal.bank))
    for line in lines:
        console.print(plain(line, "bold" * line.startswith("Total")))


def document(journal: Journal) -> dict[str, Any]:
    return {
        "total": journal.total,
        "unconfirmed": journal.unconfirmed.sums(),
        "bank": journal.bank and journal.bank.to_dict(),
        "differences": [
            {"id": each.entry.id, "profit": each.profit, "stated_profit": each.entry.stated_profit}
            for each in journal.differences
        ],
        "accounts": [account.to_dict() for account in journal],
    }


def rows(accounts: Sequence[Account]) -> list[dict[str, Any]]:
    return [
        {name: getattr(account, name) for name in ("strategy", "kind", "plan")}
        | pick
        | {"legs": pick["legs"] and legs_in_words(outcome.entry.legs)}
        for account in accounts
        for outcome, pick in zip(account.outcomes, account.picks, strict=True)
    ]


def print_history(changes: Sequence[dict[str, Any]], console: Console = out) -> None:
    rows = [
        (c["id"], c["made"][:16].replace("T", " "), c["what"], "undone" * c["undone"])
        for c in changes
    ]
    console.print(table(("#", "Made (UTC)", "Change", ""), rows, left=4))
