"""A staking plan of one's own. Use it with --stake strategies/square_root.py."""

from backtester import StakingPlan


class SquareRoot(StakingPlan):
    """Stake in proportion to the square root of the cash, and less at longer prices."""

    scale: float = 0.5

    def stakes(self, slate, cash):
        return self.scale * cash**0.5 / slate.odds
