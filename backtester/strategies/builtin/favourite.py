from collections.abc import Iterator

from backtester.engine.bets import Bet
from backtester.engine.strategy import Strategy
from backtester.market.fixtures import Fixture
from backtester.market.markets.match_result import Odds


class Favourite(Strategy):
    """Baseline: back the lowest price, the first of home, draw and away in a tie."""

    def on_fixture(self, fixture: Fixture) -> Iterator[Bet]:
        if fixture.odds:
            yield Bet(Odds._fields[fixture.odds.index(min(fixture.odds))])
