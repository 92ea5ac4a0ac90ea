import datetime as dt
from collections.abc import Iterator, Sequence

from backtester.market.fixtures import Fixture
from backtester.market.markets.match_result import MATCH_RESULT
from backtester.market.selections import markets_named
from backtester.market.sources import PINNACLE, PINNACLE_STALE_FROM
from backtester.strategies.models.price_comparison import Candidate, PriceStrategy

_STALE_FROM = dt.date.fromisoformat(str(PINNACLE_STALE_FROM))
_GONE_AFTER = dt.timedelta(days=28)  # without a quote in a league


class SharpValue(PriceStrategy):
    """Backs prices above Pinnacle's margin-free ones, or the exchange's once Pinnacle is stale or
    gone (Buchdahl). Run it with --odds max or a bookmaker's code.

    While Pinnacle covers a league, a match that it leaves out is passed over.
    """

    min_edge: float = 0.02
    sharp: str | None = None  # another source to trust throughout, written as for --odds
    markets: Sequence[str] = ("1x2",)  # any that are quoted, or all
    needs = "sharp price to compare with"

    def on_start(self) -> None:
        super().on_start()
        self._markets = markets_named(self.markets)
        self._covered: dict[str, dt.date] = {}

    def prepare(self, fixtures: Sequence[Fixture]) -> None:
        leagues = set()
        for fixture in fixtures:
            if fixture.league not in leagues and fixture.prices(PINNACLE):
                leagues.add(fixture.league)
                self._covered[fixture.league] = fixture.date

    def _trusted(self, fixture: Fixture) -> str:
        gone = fixture.date - self._covered.get(fixture.league, dt.date.min) > _GONE_AFTER
        return self.sharp or ("sharp" if gone or fixture.date >= _STALE_FROM else PINNACLE)

    def reference(self, fixture: Fixture) -> Sequence[float] | None:
        chances: Sequence[float] | None = fixture.fair(self._trusted(fixture))
        return chances

    def candidates(self, fixture: Fixture, chances: Sequence[float]) -> Iterator[Candidate]:
        for market in self._markets:
            if market is MATCH_RESULT:
                yield from super().candidates(fixture, chances)
            elif fixture.prices(None, market.name):
                source = self._trusted(fixture)
                for line in fixture.lines(market.name) or [None]:
                    yield from ((n, line, fixture.chance(n, line, source)) for n in market.outcomes)
