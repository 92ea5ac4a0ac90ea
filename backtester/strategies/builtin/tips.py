from collections.abc import Iterator, Sequence

from backtester.datasets.merging.match_identity import MatchKey, match_key
from backtester.datasets.tips import Tip, read_tips
from backtester.engine.bets import Bet
from backtester.engine.strategy import Strategy
from backtester.errors import BacktestError, unknown
from backtester.market.fixtures import Fixture

_SHOWN = 3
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
        reading = {name: getattr(self, name) for name in ("aliases", "date_order", "odds_format")}
        columns = dict(str(pair).partition(":")[::2] for pair in self.columns)
        try:
            tips, left_out = read_tips(self.file, columns=columns, **reading)
        except BacktestError as error:
            raise BacktestError(f"{error}{_AS_PARAMETERS * ('--' in str(error))}") from None
        if left_out:
            examples = "; ".join(left_out[:_SHOWN])
            self.note(f"Rows without a date or two teams: {len(left_out):,} ({examples}).")
        self._tips: dict[MatchKey, list[Tip]] = {}
        for tip in tips:
            self._tips.setdefault(tip.match, []).append(tip)
        self._unmatched, self._unplaced = dict(self._tips), dict(self._tips)

    def prepare(self, fixtures: Sequence[Fixture]) -> None:
        for fixture in fixtures:
            self._unmatched.pop(match_key(fixture.date, fixture.home, fixture.away), None)

    def on_fixture(self, fixture: Fixture) -> Iterator[Bet]:
        for tip in self._unplaced.pop(match_key(fixture.date, fixture.home, fixture.away), ()):
            odds = tip.odds if self.prices == "own" else None
            yield Bet(tip.selection, tip.probability, tip.weight, odds, tip.line)

    def on_end(self) -> None:
        lost = [tip for tips in self._unmatched.values() for tip in tips]
        if lost:
            examples = "; ".join(tip.place for tip in lost[:_SHOWN])
            self.note(
                f"Tips that match no fixture in these seasons: {len(lost):,} ({examples}). "
                "Check their dates, or map team names with aliases=FILE."
            )
        if earlier := sum(map(len, self._unplaced.values())) - len(lost):
            self.note(f"Tips from before the seasons asked for: {earlier:,}.")
