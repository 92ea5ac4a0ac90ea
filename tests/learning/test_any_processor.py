"""One seed gives one result, however the processor rounds."""

import json
import os
import platform
import subprocess
import sys
import zlib

import numpy as np
import pytest

from backtester.learning.evaluation import Evaluator
from backtester.learning.expressions import parse_all
from backtester.learning.genetic import Evolution, evolve

PRICES = np.arange(101, 3001)[:, None] / 100
CHAOTIC = parse_all("sin(exp(x)); cos(exp(x) * ln(x)); ln(exp(x)) - x; sin(x / sqrt(x))", ["x"])
RUNS = """
import json
from backtester import evolve, run, simulate
matches, found = simulate(seasons=4), {}
for name in ("ga", "gp", "cost-sensitive", "neural", "fuzzy", "svm"):
    for seed in range(3 if name == "ga" else 1):
        result = run(name, matches, seed=seed)
        found[f"{name} {seed}"] = result.bets, round(result.profit, 6), result.notes
found["evolve"] = [winner.formula for winner in evolve(matches, runs=4).winners]
print(json.dumps(found))
"""


def test_formulas_have_the_same_bits_on_every_machine():
    assert zlib.crc32(Evaluator(PRICES).values(CHAOTIC).astype("<f8").tobytes()) == 3849197224


def test_the_last_bit_of_a_feature_changes_no_formula():
    nudged = np.nextafter(PRICES, np.inf)
    assert (Evaluator(nudged).values(CHAOTIC) == Evaluator(PRICES).values(CHAOTIC)).all()


@pytest.mark.parametrize("seed", range(5))
def test_the_last_bits_of_scores_choose_no_winner(seed):
    def winner(noise):
        def fitness(individuals):
            scores = np.array([each[0][0] % 3 for each in individuals])
            return scores + noise.normal(0, 1e-13, len(scores))

        return evolve(fitness, 4, Evolution(20, 5), seed).best

    assert winner(np.random.default_rng(0)) == winner(np.random.default_rng(1))


def test_an_old_processor_gives_the_same_bets():
    extensions = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    old = {"NPY_DISABLE_CPU_FEATURES": " ".join(extensions), "NUMBA_CPU_NAME": "generic"}
    if platform.machine().lower() in ("x86_64", "amd64"):
        old["OPENBLAS_CORETYPE"] = "Nehalem"
    here, there = (
        json.loads(subprocess.check_output([sys.executable, "-c", RUNS], env=os.environ | changed))
        for changed in ({}, old)
    )
    assert here == there
    assert here["ga 0"] != here["ga 1"]
