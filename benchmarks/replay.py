"""Replaying and sweeping a rule, beside backtestbuddy's `evaluate()` on the same bets."""

import tempfile
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
from backtestbuddy.backtest.sport_backtest import PredictionBacktest
from backtestbuddy.strategies.base import BaseStrategy

from backtester import Bet, Strategy, load, run, sweep
from backtester.market.offers import Offers
from benchmarks.measure import seconds, show, site

ODDS = ["odds_home", "odds_draw", "odds_away"]
METRICS = [
    "Total Bets",
    "Total Profit [$]",
    "Yield [%]",
    "Sharpe Ratio (obs/year) [-]",
    "Max Drawdown [%]",
]


class ShortHome(Strategy):
    max_odds: float = 2.0

    def on_fixture(self, fixture):
        if fixture.odds.home < self.max_odds:
            yield Bet("home")


class PeerShortHome(BaseStrategy):
    """The same rule, written the way that the peer runs fastest."""

    def __init__(self, max_odds):
        self.max_odds = max_odds

    def get_bet_details(self, odds, bankroll, model_probs=None, prediction=None, **_):
        return (1.0, 0, {}) if odds[0] < self.max_odds else (0.0, -1, {})

    def calculate_stake(self, odds, bankroll, **_):
        return self.get_bet_details(odds, bankroll)[0]

    def select_bet(self, odds, *_, **__):
        return self.get_bet_details(odds, 0)[1]


def ours(matches):
    result = run(ShortHome(), matches, odds="B365")
    figures = result.roi, result.rating, result.accuracy, result.max_drawdown, result.clv
    return len(result.ledger), result.profit, figures


def peer_frame(matches):
    frame = matches.to_frame()
    frame[ODDS] = Offers.of(replace(matches), "B365").book().prices
    frame["outcome"] = (1 - np.sign(frame["home_goals"] - frame["away_goals"])).astype(int)
    return frame[["date", "outcome", *ODDS]].assign(pick=0)


def peer(frame, max_odds=2.0):
    rule = PeerShortHome(max_odds)
    return PredictionBacktest(frame, ODDS, "outcome", "date", "pick", 1e6, rule)


def replay(matches, target, first_target):
    backtest = peer(peer_frame(matches))
    bets, profit, _ = ours(replace(matches))
    theirs = backtest.evaluate(METRICS)
    if bets != theirs["Total Bets"] or abs(profit - theirs["Total Profit [$]"]) > 1e-4:
        raise SystemExit(f"The two replays differ: {bets}, {profit} against {theirs}.")
    repeats = 5 if len(matches) > 10_000 else 40
    peers = seconds(lambda: backtest.evaluate(METRICS), repeats)
    show(f"Replay {len(matches):,} matches", seconds(lambda: ours(matches), repeats), peers, target)
    # A copy of the matches has none of the fixtures and prices that a run keeps for the next.
    copies = [replace(matches) for _ in range(repeats)]
    unused = iter(copies)
    first = seconds(lambda: ours(next(unused)), repeats)
    show("  the first call on them", first, peers, first_target)


def load_anew(pattern):
    with tempfile.TemporaryDirectory() as home, patch.dict("os.environ", BACKTESTER_HOME=home):
        return load(pattern)


def main():
    six_seasons = str(site() / "1[0-5]??/E0.csv")
    replay(load_anew(six_seasons), "10×", "6×")
    show("  loading them, uncached", seconds(lambda: load_anew(six_seasons)))
    everything = load_anew(site())
    priced = Offers.of(everything, "B365").book().priced & everything.played
    replay(everything.where(priced & (priced.cumsum() <= 100_000)), "20×", "10×")
    show(f"  loading all {len(everything):,}, uncached", seconds(lambda: load_anew(site()), 2))
    del everything

    matches, limits = load_anew(str(site() / "1???/E0.csv")), np.linspace(1.2, 6, 1000)
    frame = peer_frame(matches)
    peers = seconds(lambda: [peer(frame, limit).evaluate(METRICS) for limit in limits], 1)
    grid = {"max_odds": limits}
    for cores in (2, 1):
        took = seconds(partial(sweep, ShortHome, matches, grid, odds="B365", jobs=cores), 1)
        show(
            f"Sweep 1,000 settings with its tests, {cores} core(s)",
            took,
            peers,
            "5×" * (cores == 2),
        )


if __name__ == "__main__":
    main()
