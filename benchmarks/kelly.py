"""What default Kelly makes of 1,000, on models that know nothing and on a planted edge.

Name any of leagues and planted; by default, both.
"""

import sys

import numpy as np
from scipy.special import expit

from backtester import ModelStrategy, load, run, simulate
from benchmarks.measure import site

LEAGUES = ("B1", "D1", "D2", "E0", "E1", "E2", "F1", "I1", "N1", "P1", "SC0", "SP1")
MODELS = ("strategies/logit.py", "cost-sensitive", "svm")


class Sharp(ModelStrategy):
    """Forecasts as the sharp bookmaker does, whose prices alone are free of the planted edge."""

    features = ["sharp_lean", "sharp_draw"]
    min_edge = 0.0

    def fit(self, past):
        return "nothing to learn"

    def predict(self, model, features, odds):
        lean, width = features[:, 0], np.exp(features[:, 1])
        home, away = expit(lean - width), expit(-lean - width)
        chances = np.column_stack([home, 1 - home - away, away])
        return chances.argmax(axis=1), chances


def bank(model, matches, **settings):
    return f"{run(model, matches, stake='kelly', odds='avg', **settings).final_bank:,.0f}"


def leagues():
    print("League", *MODELS)
    for league in LEAGUES:
        matches = load(site(), league=league)
        print(league, *(bank(model, matches, seasons="2005-") for model in MODELS), flush=True)


def planted():
    print("Edge, and the bank for each seed")
    for edge in (0, 0.1, 0.2):
        worlds = (simulate(leagues=2, seed=seed, edge=edge) for seed in range(3))
        print(edge, *(bank(Sharp(), matches) for matches in worlds), flush=True)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (leagues, planted)}
    for wanted in sys.argv[1:] or tables:
        tables[wanted]()
