"""How often plans whose stakes follow results are called an edge, at break-even prices."""

import sys

import numpy as np
import pandas as pd

from backtester import StakingPlan, load
from backtester.analysis.evidence import weigh
from backtester.analysis.verdict import LEVEL
from backtester.runs.run import Backtest
from backtester.runs.settings import Settings
from backtester.strategies.loading.specs import load_plan, load_strategy


class QuitAhead(StakingPlan):
    """Level stakes, until the profit looks like skill."""

    compounds = False

    def stakes(self, slate, cash):
        profit = slate.settled.profit
        return float(profit.sum() <= 2 * np.sqrt(len(profit)))


PLANS = {"fixed": "fixed", "martingale": "martingale", "fibonacci": "fibonacci", "own": QuitAhead}


def history(random, bets):
    """A match a week, in which the home side wins as often as its price says."""
    odds = random.uniform(1.8, 2.6, bets).round(2)
    rest = (2.05 / (1 - 1 / odds)).round(2)
    won = random.random(bets) < 1 / odds
    days = pd.date_range("1985-08-03", periods=bets, freq="7D").strftime("%d/%m/%Y")
    sides = {"Div": "E0", "Date": days, "HomeTeam": "Ayr", "AwayTeam": "Bury"}
    prices = {"B365H": odds, "B365D": rest, "B365A": rest}
    goals = {"FTHG": 1 * won, "FTAG": ~won * (np.arange(bets) % 2)}
    return load(pd.DataFrame(sides | prices | goals))


def shares(histories, bets, seed=0):
    """For each plan, the shares of histories that end in profit, go bust, would pass the test of
    luck at their own stakes, and pass it as it is made. Each is taken as a first try.
    """
    random, found = np.random.default_rng(seed), {name: [] for name in PLANS}
    for _ in range(histories):
        backtest = Backtest.of(history(random, bets), Settings(), None)
        choices = backtest.choose(load_strategy("back home"))
        for name, plan in PLANS.items():
            run = backtest.stake(choices, load_plan(plan))
            as_staked = weigh(run.bet_table, compounds=False).p_value
            passes = (p < LEVEL and not run.bust for p in (as_staked, run.p_value))
            found[name].append((run.profit > 0, bool(run.bust), *passes))
    return {name: np.mean(rows, axis=0) for name, rows in found.items()}


def main(histories=1000):
    for bets in (30, 200, 1000):
        for name, (ahead, bust, as_staked, judged) in shares(histories, bets).items():
            print(
                f"{name}, {bets} bets: {ahead:.1%} in profit, {bust:.1%} bust, called an edge "
                f"{as_staked:.1%} at its own stakes and {judged:.1%} as judged",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
