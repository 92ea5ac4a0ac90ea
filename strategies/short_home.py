"""The smallest useful strategy: one parameter and one hook."""

from backtester import Bet, Strategy


class ShortHome(Strategy):
    """Back the home side at short prices."""

    max_odds: float = 2.0

    def on_fixture(self, fixture):
        if fixture.odds.home < self.max_odds:
            yield Bet("home")
