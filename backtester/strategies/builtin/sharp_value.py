import datetime as dt
from collections.abc import Sequence

from backtester.market.fixtures import Fixture
from backtester.market.sources import EXCHANGE, PINNACLE, PINNACLE_STALE_FROM
from backtester.strategies.models.price_comparison import PriceStrategy

_STALE_FROM = dt.date.fromisoformat(str(PINNACLE_STALE_FROM))
_GONE_AFTER = dt.timedelta(days=28)  # without a quote in a league


class SharpValue(PriceStrategy):
    """Backs prices above Pinnacle's margin-free ones, or the exchange's once Pinnacle is stale or
    gone (Buchdahl). Run it with --odds max or a bookmaker's code.

    While Pinnacle covers a league, a match that it leaves out is passed over.
    """

    min_edge: float = 0.02
    sharp: str | None = None  # another source to trust throughout, written as for --odds
    needs = "sharp price to compare with"

    def on_start(self) -> None:
        super().on_start()
        self._covered: dict[str, dt.date] = {}

    def prepare(self, fixtures: Sequence[Fixture]) -> None:
        leagues = set()
        for fixture in fixtures:
            if fixture.league not in leagues and fixture.prices(PINNACLE):
                leagues.add(fixture.league)
                self._covered[fixture.league] = fixture.date

    def reference(self, fixture: Fixture) -> Sequence[float] | None:
        gone = fixture.date - self._covered.get(fixture.league, dt.date.min) > _GONE_AFTER
        usual = EXCHANGE if gone or fixture.date >= _STALE_FROM else PINNACLE
        chances: Sequence[float] | None = fixture.fair(self.sharp or usual)
        return chances
