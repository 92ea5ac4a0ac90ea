"""The verbs of backtest journal for single bets, the bank and the history."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from math import isnan
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from backtester.cli.options import DataOptions, Format, FormatOption, Text, option, shared_options
from backtester.cli.output import emit
from backtester.errors import BacktestError

if TYPE_CHECKING:
    from backtester.datasets.bets.recorded_bet import RecordedBet
    from backtester.market.matches import Matches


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


Number = Annotated[str, Argument(metavar="N", help="The bet's number in the journal, or last.")]
Numbers = Annotated[list[str], Argument(metavar="N...", help="Bets' numbers, like 3, 5-8 or last.")]
AsTyped = Annotated[bool, option("Keep a match that the data spells otherwise.", None, "--force")]
Day = Annotated[Text, option("When the money moved. By default today.", "DAY")]
Amount = Annotated[float, Argument(metavar="AMOUNT", parser=_money)]
Change = Annotated[int | None, Argument(metavar="[CHANGE]", help="Its number in the history.")]


@dataclass(frozen=True)
class TermOptions:
    """The fields of `runs.journal.terms.Terms`."""

    odds: Annotated[
        list[float] | None,
        Option(
            help="The price got: the slip's, or each leg's in turn.", metavar="PRICE", parser=_odds
        ),
    ] = None
    stake: Annotated[float | None, _amount("The stake; for a lay, the backer's.")] = None
    liability: Annotated[float | None, _amount("A lay's, in place of --stake.")] = None
    bookmaker: Annotated[Text, option("Who took the bet.", "NAME")] = None
    commission: Annotated[Text, option("On net winnings, like 2%.", "SHARE")] = None
    line: Annotated[float | None, option("The line got; a handicap's is home's.", "GOALS")] = None
    date: Annotated[Text, option("The day of the match, like 2024-03-02.", "DAY")] = None
    free: Annotated[
        bool | None, option("A free bet: the stake is not yours.", None, "--free/--no-free")
    ] = None


def results_of(data: DataOptions) -> "Matches | None":
    from backtester.datasets.files import fetched_seasons

    return data.load() if data.data or data.demo or fetched_seasons() else None


def _known_matches(data: DataOptions) -> "list[Matches]":
    """The results and the fetched fixtures. Between rounds, the file of fixtures may list none."""
    from backtester.datasets.files import fetched_fixtures
    from backtester.datasets.loading import load

    known = [results] if (results := results_of(data)) else []
    if not (data.data or data.demo) and (files := fetched_fixtures()):
        with suppress(BacktestError):
            known.append(load(files, aliases=data.aliases))
    return known


def _print_bets(*bets: "RecordedBet") -> None:
    from backtester.reports.console import say
    from backtester.reports.journal_bets import bet_line

    for bet in bets:
        say(bet_line(bet))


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
    data: DataOptions,
    force: AsTyped = False,
) -> None:
    """Add a bet that no strategy picked."""
    from backtester.recorded.team_names import not_in_data
    from backtester.reports.console import notice
    from backtester.runs import journal

    if len(legs) % 2:
        raise BacktestError('Give a match and a selection, each in quotes: "Leeds v Hull" "draw".')
    pairs = zip(legs[::2], legs[1::2], strict=True)
    known = _known_matches(data)
    bet = journal.add_bet(
        *pairs, lay=lay, system=system, matches=() if force else known, **asdict(terms)
    )
    _print_bets(bet)
    for text in not_in_data(bet, known):
        notice(text)


@shared_options
def confirm(numbers: Numbers, terms: TermOptions) -> None:
    """Say that you struck picks, or all the latest: as advised, or on the terms that you got."""
    from backtester.runs import journal

    _print_bets(*journal.confirm(*numbers, **asdict(terms)))


@shared_options
def amend(
    number: Number,
    terms: TermOptions,
    *,
    match: Annotated[Text, option('The right match, like "Leeds v Hull".', "MATCH")] = None,
    selection: Annotated[Text, option('The right selection, like "over 2.5".', "TEXT")] = None,
    profit: Annotated[float | None, _amount("Settle it at this, whatever the score.")] = None,
    data: DataOptions,
    force: AsTyped = False,
) -> None:
    """Correct a bet."""
    from backtester.runs import journal

    known = _known_matches(data) if match and not force else ()
    _print_bets(
        journal.amend(
            number, match=match, selection=selection, profit=profit, matches=known, **asdict(terms)
        )
    )


def void(numbers: Numbers) -> None:
    """Say that bets were called off, and their stakes returned."""
    from backtester.runs import journal

    _print_bets(*journal.void(*numbers))


def cash_out(
    number: Number,
    returned: Annotated[float | None, _amount("What you got, with your stake.")] = None,
    profit: Annotated[float | None, _amount("Or what you made, which may be under 0.")] = None,
) -> None:
    """End a bet that you cashed or traded out."""
    from backtester.runs import journal

    _print_bets(journal.cash_out(number, returned=returned, profit=profit))


def _transfer(amount: float, date: Text = None) -> None:
    from backtester.reports.console import say
    from backtester.reports.journal import bank_line
    from backtester.runs import journal

    if amount:
        journal.deposit(amount, date=date)
    if bank := journal.journal().bank:
        say(bank_line(bank))


def _above_zero(amount: float) -> float:
    if not amount > 0:
        raise BacktestError(f"The amount is above 0, and {amount:g} is not.")
    return amount


def deposit(amount: Amount, date: Day = None) -> None:
    """Pay money into the bank."""
    _transfer(_above_zero(amount), date)


def withdraw(amount: Amount, date: Day = None) -> None:
    """Take money out of the bank."""
    from backtester.runs import journal

    cash = bank.cash if (bank := journal.journal().bank) else 0
    if _above_zero(amount) > cash:
        raise BacktestError(f"The bank has {cash:,.2f} outside open bets, so not {amount:,.2f}.")
    _transfer(-amount, date)


def balance(amount: Amount) -> None:
    """Deposit or withdraw whatever leaves this much to bet with."""
    from backtester.runs import journal

    _transfer(round(_above_zero(amount) - journal.journal().moved.cash, 2))


def show(numbers: Numbers) -> None:
    """Show all that is stored of some bets."""
    from backtester.reports.journal_bets import bet_facts
    from backtester.reports.terminal import print_block
    from backtester.runs import journal
    from backtester.runs.journal.editing import numbered

    wanted, outcomes = numbered(*numbers), {o.bet.id: o for o in journal.journal().outcomes}
    for number in wanted:
        _print_bets(outcomes[number].bet)
        print_block(bet_facts(outcomes[number]))


def history(format: FormatOption = Format.TABLE) -> None:
    """List every change to the journal."""
    from backtester.reports.journal import history_report
    from backtester.runs import journal

    emit(format, journal.history(), history_report, list, list)


def _undo_or_redo(change: int | None, forward: bool) -> None:
    from backtester.reports.console import out, plain
    from backtester.runs import journal

    done = journal.undo(change, redo=forward)
    out.print(plain(f"{'Redid' if forward else 'Undid'} change {done['id']}: {done['what']}."))


def undo(change: Change = None) -> None:
    """Take back a change, by default the latest."""
    _undo_or_redo(change, forward=False)


def redo(change: Change = None) -> None:
    """Bring back a change that was undone."""
    _undo_or_redo(change, forward=True)


VERBS = (add, confirm, amend, void, cash_out, show, deposit, withdraw, balance, history, undo, redo)
