"""How often the whole way of working says yes: wrongly with no edge, and rightly with one."""

import os
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from backtester import compare, discover, load, run, seal, simulate, validate
from backtester.analysis import repeated_looks
from backtester.analysis.evidence import chance_of_clv
from backtester.analysis.ledger import Ledger
from backtester.analysis.verdict import LEVEL
from backtester.market.quotes import QuoteKey, Quotes, When
from benchmarks.calibration import bet_table
from benchmarks.measure import site

EDGES = ("beyond luck", "edge? few bets", "beats the close")
# Each feature, and the range of the thresholds that a random rule may set on it.
FEATURES = {
    "odds_home": (1.4, 4),
    "odds_draw": (3.2, 4.5),
    "form_points_home": (0.8, 2),
    "form_points_away": (0.8, 2),
    "form_scored_home": (0.8, 2),
    "form_conceded_away": (0.8, 2),
    "place_home": (3, 17),
    "place_away": (3, 17),
    "losing_run_home": (0.5, 2.5),
    "winning_run_away": (0.5, 2.5),
}
WEEKS, MATCHES_A_WEEK = 104, 10


@contextmanager
def empty_home():
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, BACKTESTER_HOME=home):
        yield


def random_rules(count, random, conditions=2):
    def condition(name):
        return f"{name} {random.choice(['<', '>'])} {random.uniform(*FEATURES[name]):.2f}"

    return [
        f"back {random.choice(['home', 'draw', 'away'])} if "
        + " and ".join(map(condition, random.choice([*FEATURES], conditions, replace=False)))
        for _ in range(count)
    ]


def break_even_league(seed):
    """Every bet breaks even, and the closing line is the truth with a little noise."""
    matches, random = simulate(seed=seed), np.random.default_rng(seed)
    closing = matches.truth * np.exp(random.normal(0, 0.05, matches.truth.shape))
    prices = {When.PRE_MATCH: 1 / matches.truth, When.CLOSING: closing.sum(1)[:, None] / closing}
    rows = np.arange(len(matches))
    quotes = {QuoteKey("avg", "1x2", when): Quotes(rows, each) for when, each in prices.items()}
    return replace(matches, quotes=quotes)


def explored_then_validated(matches, seed):
    """Whether the best of some rules, a breakdown's best team and a search is called an edge."""
    with empty_home():
        seal("2022-", demo=True)
        results = list(compare(random_rules(20, np.random.default_rng(seed)), matches))
        team = run("home", matches).by("team").index[0]
        results.append(run(f'back home if home == "{team}" or away == "{team}"', matches))
        search = {"features": [*FEATURES][:6], "selections": ["home", "away"], "conditions": 2}
        results.append(discover(matches, top=1, jobs=1, **search).best)
        best = max(results, key=lambda result: result.rating or 0)
        return validate(best.name, matches).grade in EDGES


def journal_ever_called_an_edge(seed, edge=0.0):
    """A journal at prices from 1.02 to 10, with one to three like bets on each match."""
    random, count = np.random.default_rng(seed), WEEKS * MATCHES_A_WEEK
    # Each bettor keeps to a range of prices, as bettors do.
    bounds = np.sort(random.uniform(np.log(0.02), np.log(9), 2))
    odds = 1 + np.exp(random.uniform(*bounds, count))
    profit = (random.random(count) < (1 + edge) / odds) * odds - 1
    clv = edge + random.normal(0, 0.05, count) * np.sqrt(odds - 1)
    match = np.repeat(np.arange(count), random.integers(1, 4, count))
    bets = Ledger({**bet_table(match, odds[match]).columns, "profit": profit[match]}, {})
    week, placebo = match // MATCHES_A_WEEK, np.zeros(len(match))
    for now in range(WEEKS):
        so_far = week <= now
        p_clv = chance_of_clv(week[so_far], clv[match][so_far], placebo[so_far], growing=True)
        if min(repeated_looks.of_profit(bets.take(so_far)), p_clv or 1) < LEVEL:
            return True
    return False


def planted_edge_after_tries(seed, tries=30):
    """The run that backs the planted outcomes, which are a fifth of 6,080 matches."""
    matches = simulate(leagues=2, seed=seed, edge=0.03)
    with empty_home():
        compare(random_rules(tries, np.random.default_rng(seed)), matches)
        result = run("sharp-value:min_edge=0", matches)
        return result.grade, result.bets


def hindsight_rules(matches, seed, odds):
    """The mean ROI, outlook and later ROI of the best 30 of 510 rules, chosen up to 2018/19."""
    with empty_home():
        seal("2019-")
        rules = random_rules(510, np.random.default_rng(seed), conditions=3)
        runs = (run(rule, matches, odds=odds) for rule in rules)
        rois = {result.name: result.roi for result in runs if result.bets >= 300}
        best = [run(rule, matches, odds=odds) for rule in sorted(rois, key=rois.get)[-30:]]
        best = [result for result in best if result.outlook is not None]
        later = [validate(result.name, matches, odds=odds).roi for result in best]
        figures = [(each.roi, each.outlook, roi) for each, roi in zip(best, later, strict=True)]
        return np.mean(figures, axis=0)


def explore():
    for name, make, worlds in (
        ("break-even prices", break_even_league, 1000),
        ("bookmakers' prices", lambda seed: simulate(seed=seed), 200),
    ):
        share = np.mean([explored_then_validated(make(seed), seed) for seed in range(worlds)])
        print(f"Explored, then validated, at {name}: {share:.1%} of {worlds}  target 6% at most")


def journal():
    for edge, target in (0, "  target 6% at most"), (0.03, ""):
        share = np.mean([journal_ever_called_an_edge(seed, edge) for seed in range(1000)])
        print(f"A journal with an edge of {edge:.0%}, ever called one: {share:.1%}{target}")


def planted():
    grades, bets = zip(*map(planted_edge_after_tries, range(100)), strict=True)
    found = sum(grade in EDGES for grade in grades)
    print(
        f"An edge of 3% on {np.mean(bets):,.0f} bets, after 30 tries: found in {found} of 100, "
        f"and by profit in {grades.count('beyond luck')}  target 90"
    )


def outlook():
    matches = load(site())
    for odds in ("avg", "max"):
        roi, expected, later = np.mean([hindsight_rules(matches, n, odds) for n in range(3)], 0)
        print(
            f"Rules chosen in hindsight, at {odds}: ROI {roi:+.1%}, outlook {expected:+.1%}, "
            f"later {later:+.1%}  target within 2 points"
        )


if __name__ == "__main__":
    for measure in (explore, journal, planted, outlook):
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            measure()
