"""Choosing within a slate, against another source's prices."""

from backtester import Bet, Strategy


class BestThree(Strategy):
    """Back each slate's three best prices, as the sharp market judges them."""

    count: int = 3
    min_edge: float = 0.0

    def on_slate(self, fixtures):
        offers = [
            (chance * price - 1, fixture, Bet(selection, probability=chance))
            for fixture in fixtures
            if (sharp := fixture.fair("sharp"))
            for selection, chance, price in zip(sharp._fields, sharp, fixture.odds, strict=True)
        ]
        offers.sort(key=lambda offer: -offer[0])
        for edge, fixture, bet in offers[: self.count]:
            if edge > self.min_edge:
                yield fixture, bet
