import datetime as dt
from collections.abc import Iterator, Sequence

from backtester.datasets.bets.bet_cells import CASHED_OUT, VOID
from backtester.datasets.bets.legs import MISTYPED, WINDOWS, Leg, mistyped
from backtester.datasets.bets.reader import ListedBet, read_bets, some
from backtester.datasets.bets.unmatched import suggestions
from backtester.datasets.merging.aliases import read_aliases
from backtester.engine.bets import Bet, BetOnRecord
from backtester.engine.strategy import Strategy
from backtester.errors import BacktestError, unknown
from backtester.market.fixtures import Fixture
from backtester.market.selections import NAMES, selection_named

_AS_PARAMETERS = (
    " For tips, these options are parameters, like "
    "tips:file=FILE,date_order=dmy,odds_format=american,columns=home:Heim+away:Gast."
)


class Tips(Strategy):
    """Replay a list of bets, such as a tipster's record or your own history."""

    file: str = ""
    prices: str = "own"  # own: the file's price where it gives one; market: always the market's
    columns: tuple[str, ...] = ()  # each NAME:HEADER
    aliases: str | None = None
    date_order: str | None = None
    odds_format: str | None = None
    takes_unpriced = True

    def on_start(self) -> None:
        if not self.file:
            raise BacktestError("It needs a file of bets: tips:file=FILE.")
        if self.prices not in ("own", "market"):
            raise unknown("kind of prices called", self.prices, ("own", "market"))
        reading = {name: getattr(self, name) for name in ("date_order", "odds_format")}
        columns = dict(str(pair).partition(":")[::2] for pair in self.columns)
        aliases = {**self._aliases, **read_aliases(self.aliases)}
        try:
            listed = read_bets(self.file, columns=columns, aliases=aliases, **reading)
        except BacktestError as error:
            raise BacktestError(f"{error}{_AS_PARAMETERS * ('--' in str(error))}") from None
        for notice in listed.notices:
            self.note(notice)
        tips = [tip for tip in listed.bets if tip.leg.selection or self._own_profit(tip)]
        if not tips:
            first = listed.bets[0]
            raise BacktestError(
                f'{first.place}: "{first.words}" is not a selection that can be settled. '
                f"Use a team's name or: {', '.join(NAMES)}."
            )
        if void := sum(tip.result == VOID for tip in tips):
            self.note(f"Bets that the file says were void: {void:,}.")
        self._waiting: dict[tuple[str, str], list[ListedBet]] = {}
        for tip in tips:
            if tip.result != VOID:
                self._waiting.setdefault(_sides(tip.leg), []).append(tip)
        self._due: dict[int, list[ListedBet]] = {}
        self._teams: set[str] = set()
        self._slips: list[str] = []

    def prepare(self, fixtures: Sequence[Fixture]) -> None:
        for fixture in fixtures:
            self._teams |= {fixture.home, fixture.away}
            if tips := self._waiting.get(sides := _sides(fixture)):
                self._due[fixture.id] = [tip for tip in tips if _is_on(tip.leg, fixture)]
                self._waiting[sides] = [tip for tip in tips if not _is_on(tip.leg, fixture)]

    def on_fixture(self, fixture: Fixture) -> Iterator[Bet]:
        for tip in self._due.pop(fixture.id, ()):
            if tip.stake:
                yield self._bet(tip, fixture)

    def _own_profit(self, tip: ListedBet) -> bool:
        """Whether the file's profit settles it, and not the match."""
        unsettled = tip.leg.selection is None or tip.result == CASHED_OUT
        return unsettled and tip.profit is not None and self.prices == "own"

    def _bet(self, tip: ListedBet, fixture: Fixture) -> Bet:
        leg, profit = tip.leg, None
        odds = leg.odds if self.prices == "own" else None
        if self._own_profit(tip):
            profit = (tip.profit or 0) / tip.stake
            odds = odds or max(1 + profit, 2)
        elif (
            tip.profit is None
            and leg.side == "back"
            and mistyped(odds, market := _price(leg, fixture))
        ):
            self._slips.append(f"{tip.place}: {odds:g} against the market's {market:.2f}")
            odds = None
        selection = leg.selection or NAMES[0]
        bet = BetOnRecord(selection, tip.probability, tip.stake, odds, leg.line, leg.side)
        bet.commission, bet.profit, bet.understood = tip.commission, profit, bool(leg.selection)
        return bet

    def on_end(self) -> None:
        if lost := [tip for tips in self._waiting.values() for tip in tips]:
            examples = [f"{tip.place}, {tip.leg.fixture} on {tip.leg.date}" for tip in lost]
            self.note(
                f"Tips that match no fixture in these seasons: {some(examples)}. "
                + suggestions([tip.leg for tip in lost], self._teams)
            )
        if earlier := sum(map(len, self._due.values())):
            self.note(f"Tips from before the seasons asked for: {earlier:,}.")
        if self._slips:
            self._doubts = [MISTYPED.format(some(self._slips))]


def _sides(match: Leg | Fixture) -> tuple[str, str]:
    return match.home.casefold(), match.away.casefold()


def _is_on(leg: Leg, fixture: Fixture) -> bool:
    before, after = WINDOWS[leg.dated]
    days = fixture.date.toordinal() - dt.date.fromisoformat(leg.date).toordinal()
    return -before <= days <= after


def _price(leg: Leg, fixture: Fixture) -> float | None:
    market, outcome, _ = selection_named(str(leg.selection))
    if (quote := fixture.prices(None, market.name, leg.line)) is None:
        return None
    prices = list(quote.values() if isinstance(quote, dict) else quote)
    return float(prices[outcome + bool(market.lines)])
