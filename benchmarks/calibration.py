"""Simulated betting histories with a known edge, which the calibration figures are made from."""

from statistics import NormalDist

import numpy as np

from backtester.analysis.luck import p_value
from backtester.studies.sweep import judge

SHORT, LONG = (1.1, 1.6), (4, 15)


def called_beyond_luck(histories, bets, prices, edge=0.0, seed=0, lower=False):
    """The share of histories whose p-value is under 5%, as winners or else as losers."""
    random, found = np.random.default_rng(seed), 0
    for history in range(histories):
        odds = random.uniform(*prices, bets).round(2)
        profit = ((random.random(bets) < (1 + edge) / odds) * odds - 1).sum()
        found += (
            p_value(
                np.arange(bets), np.zeros(bets, int), odds, np.ones(bets), profit, history, lower
            )
            < 0.05
        )
    return found / histories


def power_in_theory(bets, prices, edge):
    odds = np.linspace(*prices, 1000)
    at_break_even, with_edge = (np.sqrt(((1 + e) * (odds - 1 - e)).mean()) for e in (0, edge))
    return NormalDist().cdf((edge * np.sqrt(bets) - 1.645 * at_break_even) / with_edge)


def sweeps_called_an_edge(histories, planted_t=0.0, seed=0, settings=200, slates=200, bets=3):
    """The share of sweeps over worthless settings, but for one with a true t, that pass SPA."""
    random, found = np.random.default_rng(seed), 0
    for history in range(histories):
        odds = random.uniform(1.2, 6, settings)
        spread = np.sqrt((odds - 1) * slates * bets)
        chance = 1 / odds
        chance[0] *= 1 + planted_t * spread[0] / (slates * bets)
        returns = random.binomial(bets, chance, (slates, settings)) * odds - bets
        found += judge(returns, spread, history).spa_p_value < 0.05
    return found / histories


def main():
    for name, prices in (("short", SHORT), ("long", LONG)):
        for bets in (50, 200, 2000):
            print(
                f"No edge, {name} prices, {bets} bets: {called_beyond_luck(1000, bets, prices):.1%}"
            )
            losers = called_beyond_luck(1000, bets, prices, lower=True)
            print(f"  and called a loser: {losers:.1%}")
    for name, prices, edge in (("short", SHORT, 0.03), ("long", LONG, 0.15)):
        found, theory = (
            called_beyond_luck(1000, 2000, prices, edge),
            power_in_theory(2000, prices, edge),
        )
        print(f"Edge {edge:.0%}, {name} prices, 2000 bets: {found:.1%}, in theory {theory:.1%}")
    print(f"Best of 200 worthless settings called luck: {1 - sweeps_called_an_edge(1000):.1%}")
    print(f"One with a true t of 5 among them found: {sweeps_called_an_edge(1000, 5):.1%}")


if __name__ == "__main__":
    main()
