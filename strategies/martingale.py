"""A progression, to see how it ends: backtest run draw --demo --stake strategies/martingale.py"""

from backtester import StakingPlan


class Martingale(StakingPlan):
    """Double the stake after every loss, and start again after a win."""

    first: float = 1
    most_doublings: int = 12
    compounds = False

    def stakes(self, slate, cash):
        losses = 0
        for profit in slate.settled.profit[::-1][: self.most_doublings]:
            if profit > 0:
                break
            losses += profit < 0
        return self.first * 2.0**losses
