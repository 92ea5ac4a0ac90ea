"""A feature of one's own, and a bet on totals."""

from collections import defaultdict, deque
from statistics import fmean

from backtester import Bet, Feature, Strategy


class RecentGoals(Feature):
    """The goals per match in both sides' last six matches."""

    def on_start(self):
        self.goals = defaultdict(lambda: deque(maxlen=6))

    def on_result(self, result):
        for team in (result.home, result.away):
            self.goals[team].append(result.home_goals + result.away_goals)

    def value(self, fixture):
        recent = [*self.goals[fixture.home], *self.goals[fixture.away]]
        return fmean(recent) if recent else None


class GoalFest(Strategy):
    """Back the over when recent matches have had far more goals than the line."""

    surplus: float = 0.75
    features = [RecentGoals]

    def on_fixture(self, fixture):
        if fixture.totals and fixture.features["recent_goals"] > fixture.totals.line + self.surplus:
            yield Bet("over")
