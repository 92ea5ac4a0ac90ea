from collections.abc import Iterator

from backtester.engine.bets import Bet
from backtester.engine.strategy import Strategy
from backtester.market.fixtures import Fixture


class Away(Strategy):
    """Baseline: back the away side every time."""

    def on_fixture(self, fixture: Fixture) -> Iterator[Bet]:
        yield Bet("away")
