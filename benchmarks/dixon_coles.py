"""Dixon-Coles beside penaltyblog's."""

import time
import warnings
from collections import defaultdict, deque

import numpy as np
from threadpoolctl import threadpool_limits

from backtester import Forecast, Strategy, load, run
from backtester.strategies.builtin.dixon_coles import DixonColes
from benchmarks.measure import seconds, show, site


class Penaltyblog(Strategy):
    """The peer on the same clock, with the same decay. It cannot forecast a side new to it."""

    matches: int = DixonColes.matches
    since: int = 0  # the first season to forecast
    days_between_fits: int = 0

    def on_start(self):
        from penaltyblog.models import DixonColesGoalModel

        threadpool_limits(1)  # its small matrices are slower on several threads
        self.kind = DixonColesGoalModel
        self.results = defaultdict(lambda: deque(maxlen=self.matches))
        self.models, self.fitted, self.fits, self.seconds = {}, defaultdict(int), 0, 0.0

    def on_result(self, r):
        game = r.home_goals, r.away_goals, r.home, r.away, r.date.toordinal()
        self.results[r.league].append(game)

    def prepare(self, fixtures):
        days = {f.league: f.date.toordinal() for f in fixtures if int(f.season[:4]) >= self.since}
        for league, today in days.items():
            if today - self.fitted[league] >= self.days_between_fits:
                *games, day = map(np.array, zip(*self.results[league], strict=True))
                began = time.perf_counter()
                model = self.kind(*games, np.exp(DixonColes.decay * (day - today)))
                with warnings.catch_warnings(action="ignore"):
                    try:
                        model.fit()
                    except ValueError:  # it did not converge, so the last fit stays
                        continue
                self.seconds += time.perf_counter() - began
                self.models[league], self.fitted[league] = model, today
                self.fits += 1

    def forecast(self, fixture):
        if model := self.models.get(fixture.league):
            try:
                chances = model.predict(fixture.home, fixture.away).home_draw_away
            except ValueError:
                return None
            return Forecast(probabilities=chances)
        return None


def main():
    league = load(site(), league="E0")
    league = league.where((league.season >= 2006) & (league.season <= 2018))
    peer = Penaltyblog(matches=1140, since=2009, days_between_fits=6)
    peer = run(peer, league, seasons="2009-2019").strategy
    # Ours is the whole backtest: a fit for every slate of 13 seasons, forecasts, and bets.
    everything = np.ones(len(league), bool)
    ours = seconds(
        lambda: run("dixon-coles:matches=1140", league.where(everything), seasons="2009-2019")
    )
    show(f"Dixon-Coles, ten seasons (peer: {peer.fits} fits alone)", ours, peer.seconds, "10×")


if __name__ == "__main__":
    main()
