"""GA fitness, MetaCost over Naive Bayes, beside a plain loop over scikit-learn's GaussianNB."""

import time

import numpy as np
from sklearn.naive_bayes import GaussianNB
from threadpoolctl import threadpool_limits

from backtester.datasets.loading import load
from backtester.features.paper import SEVEN_FEATURES
from backtester.learning.candidates import Recipe
from backtester.learning.costs import balancing_costs, bootstrap_counts
from backtester.learning.evaluation import with_expressions
from backtester.learning.genetic import Evolution, evolve
from backtester.market.money import kelly, sharpe
from backtester.runs.run import Backtest
from backtester.runs.settings import Settings
from backtester.strategies.models.cost_design import Design
from backtester.strategies.models.fitness import BettingFitness, Goal
from backtester.studies.papers.cost_sensitive import LEAGUE, ODDS, SEASONS
from backtester.studies.search import every_match
from benchmarks.measure import BIN, process, show, site

SPLIT = 1596


def papers_matches():
    matches = load(site(), league=LEAGUE)
    backtest = Backtest.of(matches, Settings(ODDS, seasons=SEASONS), None)
    _, sample, whole = every_match(backtest.offers, SEVEN_FEATURES)
    return sample.take(np.flatnonzero(whole & backtest.scored))


def distinct_formulas(sample, runs=10):
    """What real runs ask their fitness for, each formula once."""
    fitness, memory = BettingFitness(Design(), Goal(), sample), {}
    for seed in range(runs):
        evolve(fitness, len(SEVEN_FEATURES), Evolution(), seed, memory)
    return [each for each, score in memory.items() if np.isfinite(score)]


def some_of(formulas, count):
    """An even spread of them, for what is too slow to be timed on all."""
    return formulas[:: len(formulas) // count][:count]


def best_rate(work, count, repeats):
    """Items a second of CPU time on one thread, at the best of several tries."""
    times = []
    with threadpool_limits(1):
        for _ in range(repeats):
            began = time.process_time()
            work()
            times.append(time.process_time() - began)
    return count / min(times)


def our_rate(sample, formulas, learner="nb", repeats=5):
    """From the formula to its √K·Sharpe, a population at a time, with nothing remembered."""

    def work():
        fitness = BettingFitness(Design(recipe=Recipe(learner=learner)), Goal(), sample)
        for start in range(0, len(formulas), 100):
            fitness(formulas[start : start + 100])

    return best_rate(work, len(formulas), repeats)


def plain_fitness(sample, formula, bags):
    table, won = with_expressions(sample.features, formula), (sample.lead > 0).astype(int)
    # Scaled, or GaussianNB's one variance floor would let a huge formula silence the rest.
    table = table / np.maximum(table[:SPLIT].std(axis=0), 1e-100)
    seen, labels, odds = table[:SPLIT], won[:SPLIT], sample.odds[SPLIT:, 0]
    votes = sum(GaussianNB().fit(seen[bag], labels[bag]).predict_proba(seen) for bag in bags)
    final = GaussianNB().fit(seen, (votes @ balancing_costs(labels, 2)).argmin(axis=1))
    chance = final.predict_proba(table[SPLIT:])[:, -1]
    stakes = kelly(chance, odds) * (chance > 0.5)
    returns = (stakes * (won[SPLIT:] * odds - 1))[stakes > 0]
    return sharpe(returns) * len(returns) ** 0.5


def print_row(job, ours, peer, target):
    verdict = "" if target is None else f"{target}× {'met' if ours >= target * peer else 'MISSED'}"
    print(f"{job:<34}{ours:>12,.2f}/s{peer:>9.2f}/s{ours / peer:>8.1f}×  {verdict}", flush=True)


def print_heading(peer):
    print(f"{'job':<34}{'ours':>14}{peer:>11}{'ratio':>9}  target")


def main():
    sample = papers_matches()
    formulas = distinct_formulas(sample)
    bags = [np.repeat(np.arange(SPLIT), counts) for counts in bootstrap_counts(SPLIT, 10, 0)]
    few = some_of(formulas, 100)

    def loop():
        return [plain_fitness(sample, formula, bags) for formula in few]

    same = np.isclose(loop(), BettingFitness(Design(), Goal(), sample)(few), atol=1e-4).sum()
    peer = best_rate(loop, len(few), 3)
    print_heading("GaussianNB")
    print_row(f"GA fitness, {len(formulas):,} formulas", our_rate(sample, formulas), peer, 100)
    whole = best_rate(lambda: distinct_formulas(sample), len(formulas), 3)
    print_row("The same, with the breeding", whole, peer, None)
    print(f"The two give the same fitness for {same} of {len(few)} formulas.")
    tables = ("reproduce", "cost-sensitive", "--data", site(), "--tables", "3-5", "--jobs", "2")
    cost = process(BIN / "backtest", *tables, repeats=1)
    show(f"Tables 3 to 5 on two cores, {cost.megabytes:.0f} MB", cost.seconds, target="60 s, 1 GB")


if __name__ == "__main__":
    main()
