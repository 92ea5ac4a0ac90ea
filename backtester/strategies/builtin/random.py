from collections.abc import Iterator
from hashlib import blake2b

from backtester.engine.bets import Bet
from backtester.engine.strategy import Strategy
from backtester.market.fixtures import Fixture
from backtester.market.markets.match_result import Odds


class Random(Strategy):
    """Baseline: back home, draw or away by lot."""

    def on_fixture(self, fixture: Fixture) -> Iterator[Bet]:
        # Each fixture has its own lot, so that loading other matches changes no bet.
        lot = blake2b(f"{self.seed} {fixture}".encode(), digest_size=8).digest()
        yield Bet(Odds._fields[int.from_bytes(lot) % 3])
