"""The verbs of backtest journal that change it by hand."""

from dataclasses import asdict, dataclass
from math import isnan
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from backtester.cli.options import Format, FormatOption, Text, option, shared_options
from backtester.cli.output import emit
from backtester.errors import BacktestError

if TYPE_CHECKING:
    from backtester.runs.journal.entries import Entry


def _money(text: str) -> float:
    try:
        return float(text.strip("£$€ "))
    except ValueError:
        raise BacktestError(f'"{text}" is not an amount. Write one like 1000 or 12.50.') from None


def _odds(text: str) -> float:
    from backtester.datasets.parsing.values.numbers import typed_price

    if isnan(price := typed_price(text)):
        raise BacktestError(f'"{text}" is not a price. Write one like 1.8, 4/5 or evens.')
    return price


def _amount(text: str) -> Any:
    return Option(help=text, metavar="AMOUNT", parser=_money, show_default=False)


Number = Annotated[int, Argument(metavar="N", help="The bet's number in the journal.")]
Numbers = Annotated[list[int], Argument(metavar="N...", help="The bets' numbers in the journal.")]
Amount = Annotated[float, Argument(metavar="AMOUNT", parser=_money)]
Change = Annotated[int | None, Argument(metavar="[CHANGE]", help="Its number in the history.")]


@dataclass(frozen=True)
class TermOptions:
    """The fields of `runs.journal.editing.Terms`."""

    odds: Annotated[
        list[float] | None,
        Option(
            help="The price got. Repeat it for a multiple's legs.", metavar="PRICE", parser=_odds
        ),
    ] = None
    stake: Annotated[float | None, _amount("The stake; for a lay, the backer's.")] = None
    liability: Annotated[float | None, _amount("A lay's, in place of --stake.")] = None
    bookmaker: Annotated[Text, option("Who took the bet.", "NAME")] = None
    commission: Annotated[Text, option("On net winnings, like 2%.", "SHARE")] = None
    line: Annotated[float | None, option("The line got; a handicap's is home's.", "GOALS")] = None
    date: Annotated[Text, option("The day of the match, like 2024-03-02.", "DAY")] = None


def _say(*entries: "Entry") -> None:
    from backtester.reports.console import say
    from backtester.reports.journal import bet_line

    for entry in entries:
        say(bet_line(entry))


@shared_options
def add(
    legs: Annotated[
        list[str],
        Argument(
            metavar="MATCH SELECTION...",
            help='Like "Leeds v Hull" "over 2.5". More such pairs make a multiple.',
        ),
    ],
    terms: TermOptions,
    *,
    lay: Annotated[bool, option("Lay the selection.", None, "--lay")] = False,
    system: Annotated[str, option("What to count it under.", "NAME")] = "own",
) -> None:
    """Add a bet that no strategy picked."""
    from backtester.runs import journal

    if len(legs) % 2:
        raise BacktestError('Give a match and a selection, each in quotes: "Leeds v Hull" "draw".')
    pairs = zip(legs[::2], legs[1::2], strict=True)
    _say(journal.add_bet(*pairs, lay=lay, system=system, **asdict(terms)))


@shared_options
def confirm(numbers: Numbers, terms: TermOptions) -> None:
    """Say that you struck picks: as advised, or at the price, stake and bookmaker that you got."""
    from backtester.runs import journal

    _say(*journal.confirm(*numbers, **asdict(terms)))


@shared_options
def amend(
    number: Number,
    terms: TermOptions,
    *,
    profit: Annotated[float | None, _amount("Settle it at this, whatever the score.")] = None,
) -> None:
    """Correct a bet."""
    from backtester.runs import journal

    _say(journal.amend(number, profit=profit, **asdict(terms)))


def void(numbers: Numbers) -> None:
    """Say that bets were called off, and their stakes returned."""
    from backtester.runs import journal

    _say(*journal.void(*numbers))


def cash_out(
    number: Number,
    returned: Annotated[float | None, _amount("What you got, with your stake.")] = None,
    profit: Annotated[float | None, _amount("Or what you made, which may be under 0.")] = None,
) -> None:
    """End a bet that you cashed or traded out."""
    from backtester.runs import journal

    _say(journal.cash_out(number, returned=returned, profit=profit))


def _transfer(amount: float) -> None:
    from backtester.reports.console import say
    from backtester.reports.journal import bank_line
    from backtester.runs import journal

    if amount:
        journal.deposit(amount)
    if bank := journal.journal().bank:
        say(bank_line(bank))


def _above_zero(amount: float) -> float:
    if not amount > 0:
        raise BacktestError(f"The amount is above 0, and {amount:g} is not.")
    return amount


def deposit(amount: Amount) -> None:
    """Pay money into the bank."""
    _transfer(_above_zero(amount))


def withdraw(amount: Amount) -> None:
    """Take money out of the bank."""
    from backtester.runs import journal

    cash = bank.cash if (bank := journal.journal().bank) else 0
    if _above_zero(amount) > cash:
        raise BacktestError(f"The bank has {cash:,.2f} outside open bets, so not {amount:,.2f}.")
    _transfer(-amount)


def balance(amount: Amount) -> None:
    """Deposit or withdraw whatever leaves this much to bet with."""
    from backtester.runs import journal
    from backtester.runs.journal.outcomes import OPEN

    whole = journal.journal()
    held = whole.struck.total("profit") - whole.struck.total("stake", OPEN)
    _transfer(round(_above_zero(amount) - (whole.bank.cash if whole.bank else held), 2))


def history(format: FormatOption = Format.TABLE) -> None:
    """List every change to the journal."""
    from backtester.reports.journal import print_history
    from backtester.runs import journal

    emit(format, journal.history(), print_history, list, list)


def _step(change: int | None, forward: bool) -> None:
    from backtester.reports.console import out, plain
    from backtester.runs import journal

    done = journal.undo(change, redo=forward)
    out.print(plain(f"{'Redid' if forward else 'Undid'} change {done['id']}: {done['what']}."))


def undo(change: Change = None) -> None:
    """Take back a change, by default the latest."""
    _step(change, forward=False)


def redo(change: Change = None) -> None:
    """Bring back a change that was undone."""
    _step(change, forward=True)


VERBS = (add, confirm, amend, void, cash_out, deposit, withdraw, balance, history, undo, redo)
