"""The journal's bets as lines, facts and rows of a table."""

from collections.abc import Iterable
from itertools import zip_longest
from math import isnan
from typing import Any

from backtester.analysis.metrics import closing_line_values
from backtester.datasets.bets.recorded_bet import ADVISED, CASHED_OUT, UNREAD, VOID, RecordedBet
from backtester.recorded.checking import OPEN, SETTLED
from backtester.reports.console import number, signed
from backtester.reports.picks import stake_text
from backtester.reports.report import BetListing, Cell, Facts, Section
from backtester.runs.journal.accounts import Account
from backtester.runs.journal.outcomes import Outcome

BET_HEADERS = ("#", "Date", "Fixture", "Selection", "Price", "Stake", "Score", "Profit")


def bet_line(bet: RecordedBet) -> str:
    """A bet in a sentence, so that a user can check what was stored."""
    on = (
        bet.legs_in_words if bet.is_multiple else f"{bet.legs[0].fixture}, {bet.selection_in_words}"
    )
    stake = stake_text(bet).replace("\n(", " (liability ").replace("\n", " ")
    said = [f"Bet {bet.id}: {on}, {stake} at {number(bet.odds, '.2f')}"]
    if bet.bookmaker:
        said.append(f"with {bet.bookmaker}")
    if bet.commission or bet.is_lay:
        said.append(f"less {bet.commission:.1%} commission" if bet.commission else "no commission")
    if bet.ending == VOID:
        said.append(VOID)
    elif bet.stated_profit is not None:
        said.append(f"{bet.ending or 'by its file'} at {bet.stated_profit:+,.2f}")
    elif not bet.legs[0].selection:
        amend = f'"backtest journal amend {bet.id} --profit AMOUNT"'
        said.append(
            f"which no result can settle. If it is mistyped, undo it. Or end it with {amend}"
        )
    return ", ".join(said) + "."


def bet_facts(outcome: Outcome) -> Facts:
    """What is stored of a bet, beyond its `bet_line`."""
    bet, ours = outcome.bet, outcome.checked.our_profit
    facts = {
        "Date": ", ".join(dict.fromkeys(outcome.days)),
        "System": bet.strategy,
        "State": f"{bet.state}, {outcome.status}",
        "Score": outcome.status == SETTLED and _score(outcome).replace("\n", " "),
        "Profit": outcome.profit is not None and f"{outcome.profit:+,.2f}",
        "By the score": outcome.checked.differs and f"{ours:+,.2f}, before commission",
        "Advised at": bet.advised_odds and f"{bet.advised_odds:.2f}",
        "Placed": bet.placed and bet.placed.replace("T", " "),
        "Id": bet.reference,
        "From": bet.place and f'{bet.place}: "{bet.words}"',
    }
    return Facts([(name, str(fact)) for name, fact in facts.items() if fact])


def _score(outcome: Outcome) -> str:
    if outcome.status != SETTLED:
        return UNREAD if outcome.bet.ending == UNREAD else outcome.status
    if not outcome.by_score:
        return (outcome.bet.ending or "stated").replace(" ", "\n")
    return "\n".join(
        OPEN if r is None else VOID if r.share is None else f"{r.home_goals}-{r.away_goals}"
        for r in outcome.checked.results
    )


def bet_rows(outcome: Outcome) -> list[list[Cell]]:
    """A multiple has a row for each leg, so that a long name cannot put its legs out of line."""
    bet, scores = outcome.bet, _score(outcome).split("\n")
    if not bet.is_multiple:
        scores = ["\n".join(scores)]
    selections = [leg.words for leg in bet.legs] if bet.is_multiple else [bet.selection_in_words]
    on = zip(outcome.days, (leg.fixture for leg in bet.legs), selections, strict=True)
    rows: list[list[Cell]] = [
        ["+", *leg, "", "", score, ""] for leg, score in zip_longest(on, scores, fillvalue="")
    ]
    rows[0][0] = f"{bet.id}?" if bet.state == ADVISED else str(bet.id)
    rows[0][4:6] = number(bet.odds, ".2f"), stake_text(bet)
    rows[0][7] = signed(outcome.profit if outcome.status == SETTLED else None, ",.2f")
    return rows


def bet_table(title: str, outcomes: Iterable[Outcome], caption: str = "") -> Section:
    rows = [row for outcome in outcomes for row in bet_rows(outcome)]
    return Section(title, BET_HEADERS, rows, caption, text_columns=4, unwrapped_columns=2)


def bet_listing(accounts: Iterable[Account]) -> BetListing:
    """Every bet of these accounts by date, with its number and its own words."""
    rows = []
    for account in accounts:
        values = closing_line_values(account.table).round(4).tolist()
        clv = dict(zip((each.row for each in account.having(SETTLED)), values, strict=True))
        for outcome in account.outcomes:
            value = clv.get(outcome.row)
            rows.append(
                _listed(outcome, account.strategy, None if value is None or isnan(value) else value)
            )
    rows.sort(key=lambda row: (row["Date"], row["#"]))
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return BetListing("", columns)


def _listed(outcome: Outcome, system: str, clv: float | None) -> dict[str, Any]:
    bet, results = outcome.bet, outcome.checked.results
    fixtures = (
        f"{result.home} v {result.away}" if result and result.home else leg.fixture
        for leg, result in zip(bet.legs, results, strict=True)
    )
    scores = (f"{r.home_goals}–{r.away_goals}" for r in results if r and r.home_goals is not None)
    profit = outcome.profit if outcome.status == SETTLED else None
    return {
        "#": bet.id,
        "Date": max(outcome.days),
        "System": system,
        "League": (results[0] and results[0].league) or bet.legs[0].league or "",
        "Season": (results[0] and results[0].season) or "",
        "Match": "; ".join(fixtures),
        "Score": "; ".join(scores),
        "Bet": bet.legs_in_words if bet.is_multiple else bet.selection_in_words,
        "State": bet.ending if bet.ending in (CASHED_OUT, UNREAD) else outcome.status,
        "Price": bet.odds,
        "Bookmaker": bet.bookmaker or "",
        "CLV": clv,
        "Stake": bet.stake,
        "Profit": None if profit is None else round(profit, 6),
    }
