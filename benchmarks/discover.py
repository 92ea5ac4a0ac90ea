"""Rules scored in a second of one core, beside pysubgroup and a loop of pandas queries.

All three score rules of up to three conditions, with the same thresholds, on the same matches.
"""

import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pysubgroup

from backtester import load
from backtester.runs.run import Backtest, Settings
from backtester.studies.discover.choices import feature_columns
from backtester.studies.discover.discovery import plan_search
from benchmarks.measure import BIN, process, site

PEER_FEATURES, QUERIES = 4, 500  # the peers would take hours over the whole search


def cpu(work):
    began = time.process_time()
    work()
    return time.process_time() - began


class Counting(pysubgroup.StandardQFNumeric):
    """The mean profit over the average, times the root of the bets."""

    scored = 0

    def evaluate(self, *arguments, **keywords):
        self.scored += 1
        return super().evaluate(*arguments, **keywords)


def by_pysubgroup(frame, space):
    selectors = []
    for name, axis in zip(space.features[:PEER_FEATURES], space.axes, strict=False):
        for _, sign, cut in map(str.split, axis.texts):
            bounds = (-np.inf, float(cut)) if sign == "<" else (float(cut), np.inf)
            selectors.append(pysubgroup.IntervalSelector(name, *bounds))
    quality, target = Counting(0.5), pysubgroup.NumericTarget("profit")
    task = pysubgroup.SubgroupDiscoveryTask(frame, target, selectors, quality, 10, depth=3)
    took = cpu(lambda: pysubgroup.DFS(pysubgroup.BitSetRepresentation).execute(task))
    return quality.scored / took


def by_pandas(frame, space):
    random = np.random.default_rng(0)
    triples = (random.choice(len(space.features), 3, replace=False) for _ in range(QUERIES))
    rules = [" and ".join(random.choice(space.axes[n].texts) for n in axes) for axes in triples]
    return QUERIES / cpu(lambda: [frame.profit[frame.eval(rule)].sum() for rule in rules])


def main():
    backtest = Backtest.of(load(site()), Settings(), None)
    search, bets, _ = plan_search(backtest)
    once = replace(search, period=np.zeros_like(search.period), periods=1)
    once.real(range(1))  # compiles
    rules = search.space.size * len(bets)
    ours = rules / cpu(lambda: once.real(range(len(search.space.blocks))))
    print(f"{rules:,} rules on {len(search.period):,} matches: {ours:,.0f} a second  target 1e7")

    offers = backtest.offers
    rows = offers.clock.result_order[offers.priced[offers.clock.result_order]]
    frame = pd.DataFrame({name: v[rows] for name, v in feature_columns(offers, None).items()})
    frame["profit"] = search.gains[0].gain.astype(float)
    for name, peer in (("pysubgroup", by_pysubgroup), ("pandas queries", by_pandas)):
        rate = peer(frame, search.space)
        print(f"  {name}: {rate:,.0f} a second  {ours / rate:,.0f}×", flush=True)

    for name, only, target in (("every league", (), 60), ("one league", ("--league", "E0"), 15)):
        cost = process(BIN / "backtest", "discover", "--data", site(), *only, repeats=1)
        print(f"backtest discover, {name}: {cost.seconds:.1f} s  target {target} s", flush=True)


if __name__ == "__main__":
    main()
