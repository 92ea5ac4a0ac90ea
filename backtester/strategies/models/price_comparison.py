"""What the strategies that compare prices share."""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from backtester.engine.bets import Bet
from backtester.engine.strategy import Strategy
from backtester.errors import BacktestError
from backtester.market.fixtures import Fixture
from backtester.market.markets.match_result import Odds

Candidate = tuple[str, float | None, float]  # a selection, its line and its probability
_ROUNDING = 1e-12  # so that the last digit of a float does not decide an exact tie


class PriceStrategy(Strategy):
    """Backs every outcome whose price beats a probability that is read from other prices."""

    min_edge: float = 0.0
    arbitrage: bool = True  # false passes over the matches whose best prices sum to under 1
    needs: ClassVar[str]  # the prices that `reference` reads, in words

    def reference(self, fixture: Fixture) -> Sequence[float] | None:
        """The probabilities of home, draw and away that the run's prices are held against."""
        raise NotImplementedError

    def candidates(self, fixture: Fixture, chances: Sequence[float]) -> Iterable[Candidate]:
        """What to hold against its price, given the fixture's reference."""
        return zip(Odds._fields, (None,) * 3, chances, strict=True)

    def on_start(self) -> None:
        if not self.min_edge >= 0:
            raise BacktestError(
                f"min_edge is a share from 0 up, like 0.02, and {self.min_edge} is not."
            )
        self._offered = self._compared = self._backed = 0

    def on_fixture(self, fixture: Fixture) -> Iterator[Bet]:
        self._offered += 1
        if (chances := self.reference(fixture)) is None:
            return
        self._compared += 1
        least = 1 + self.min_edge + _ROUNDING
        for selection, line, chance in self.candidates(fixture, chances):
            if chance * fixture.net_price(selection, line) > least and (
                self.arbitrage or not _sure_win(fixture)
            ):
                self._backed += 1
                yield Bet(selection, chance, line=line)

    def on_end(self) -> None:
        if lacking := self._offered - self._compared:
            self.note(f"It passed over {lacking:,} of {self._offered:,} matches: no {self.needs}.")
        if self._backed:
            self.note("Bookmakers limit or close the accounts that bet this way.")
        elif self._compared:
            self.note("No price was high enough. It is meant for the best prices: --odds max.")


def _sure_win(fixture: Fixture) -> bool:
    best = fixture.prices("max") or fixture.odds
    return bool(best) and sum(1 / price for price in best) < 1 - _ROUNDING
