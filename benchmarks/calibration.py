"""Simulated betting histories with a known edge, which the calibration figures are made from."""

from statistics import NormalDist

import numpy as np

from backtester.analysis.break_even import BreakEven
from backtester.analysis.ledger import Ledger
from backtester.datasets.simulated.rates import RATES, chances, on_grid
from backtester.market.selections import CODES, selection_named
from backtester.market.settlement import settle
from backtester.market.table import Table
from backtester.market.tallies import FIRST_HALF_SHARE, GOALS
from backtester.studies.hindsight import judge

SHORT, LONG = (1.1, 1.6), (4, 15)


# Legs as (selection, line, whether laid), and how many matches a bet spans.
KINDS = {
    "lays of the draw": ([("draw", None, True)], 1),
    "lays of 1-1": ([("score-1-1", None, True)], 1),
    "five markets on a match": (
        [
            ("home", None, False),
            ("over", 2.5, False),
            ("btts-yes", None, False),
            ("handicap-home", -1.25, False),
            ("ht-draw", None, True),
        ],
        1,
    ),
    "trebles": ([("home", None, False)], 3),
}


def bet_table(match, odds, selection=0, line=np.nan, lay=False, bet=None):
    """Bets of one unit with these legs, by default singles on the home side."""
    given = {"match": match, "odds": odds, "selection": selection, "line": line, "side": lay}
    given |= {"exit_odds": np.nan, "share": 1.0, "commission": 0.0, "stake": 1.0, "profit": 0.0}
    given |= {"stated": False}
    legs = {name: np.resize(values, len(match)) for name, values in given.items()}
    if bet is None:
        return Ledger(legs, {})
    bets = {name: values[: bet[-1] + 1] for name, values in legs.items()}
    return Ledger(bets, {}, Table(legs | {"bet": bet}, {}))


def p_value(bets, profit, seed=0, lower=False):
    return BreakEven(bets, np.ones(len(bets)), seed).tail(profit, lower)


def kind_called_an_edge(histories, matches, kind, seed=0):
    """The same share for one of KINDS, at the fair prices of matches with Poisson scores.

    Multiples overlap: each match begins one, so it is a leg of several.
    """
    (wanted, span), random, found = KINDS[kind], np.random.default_rng(seed), 0
    for history in range(histories):
        lean = random.normal(0.15, 0.35, matches)
        rates = on_grid(np.log(1.3) + np.column_stack([lean, -lean]))
        goals = random.poisson(RATES[rates])
        half_time = random.binomial(goals, FIRST_HALF_SHARE)
        legs = []
        for name, line, lay in wanted:
            each = selection_named(name, line)
            lines = None if line is None else np.full(matches, line)
            odds = 1 / chances(each.market, rates, lines)[:, each.outcome]
            share = each.share(*(goals if each.market.tally is GOALS else half_time).T)
            same = (np.resize(v, matches) for v in (CODES[name], line or np.nan, lay))
            legs.append((np.arange(matches), odds, *same, -share if lay else share))
        rows = (np.arange(matches * len(legs))[:, None] + np.arange(span)).ravel() % (
            matches * len(legs)
        )
        match, odds, code, line, lay, share = (
            np.concatenate(c)[rows] for c in zip(*legs, strict=True)
        )
        starts = np.arange(0, len(rows), span)
        profit = settle(starts, share, odds, lay, np.full(len(rows), np.nan)).sum()
        bets = bet_table(
            match, odds, code, line, lay, np.arange(len(rows)) // span if span > 1 else None
        )
        found += p_value(bets, profit, history) < 0.05
    return found / histories


def called_beyond_luck(histories, bets, prices, edge=0.0, seed=0, lower=False):
    """The share of histories whose p-value is under 5%, as winners or else as losers."""
    random, found = np.random.default_rng(seed), 0
    for history in range(histories):
        odds = random.uniform(*prices, bets).round(2)
        profit = ((random.random(bets) < (1 + edge) / odds) * odds - 1).sum()
        found += p_value(bet_table(np.arange(bets), odds), profit, history, lower) < 0.05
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
    for kind in KINDS:
        shares = (f"{kind_called_an_edge(1000, n, kind):.1%} on {n}" for n in (50, 500))
        print(f"No edge, {kind}: {', '.join(shares)} matches")
    print(f"Best of 200 worthless settings called luck: {1 - sweeps_called_an_edge(1000):.1%}")
    print(f"One with a true t of 5 among them found: {sweeps_called_an_edge(1000, 5):.1%}")


if __name__ == "__main__":
    main()
