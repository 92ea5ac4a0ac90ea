from collections.abc import Sequence

from backtester.errors import BacktestError
from backtester.market.fixtures import Fixture
from backtester.strategies.models.price_comparison import PriceStrategy


class Consensus(PriceStrategy):
    """Backs prices far above the bookmakers' average (Kaunitz et al.). Run it with --odds max."""

    margin: float = 0.05  # taken off the probability that each average price implies
    needs = "average price"

    def on_start(self) -> None:
        super().on_start()
        if not 0 <= self.margin < 1:
            raise BacktestError(f"margin is a share, like 0.05, and {self.margin} is not one.")

    def reference(self, fixture: Fixture) -> Sequence[float] | None:
        average = fixture.prices("avg")
        return average and [1 / price - self.margin for price in average]
