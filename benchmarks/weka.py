"""MetaCost over each learner beside real WEKA, on the first paper's binary task.

Needs a JDK and Debian's weka package, or the path of a WEKA jar in WEKA_JAR. Both sides get the
same matches, costs and formulas, and are timed in CPU seconds of one thread after a warm-up.
WEKA is given each formula's values, and its time stops at the probabilities.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from backtester.learning.costs import balancing_costs
from backtester.learning.evaluation import with_expressions
from benchmarks.fitness import (
    SPLIT,
    distinct_formulas,
    our_rate,
    papers_matches,
    print_heading,
    print_row,
    some_of,
)

# Our name, WEKA's class, how many formulas to time, and the ratio to reach.
LEARNERS = (
    ("nb", "bayes.NaiveBayes", 200, 1000),
    ("j48", "trees.J48", 40, 2),
    ("smo", "functions.SMO", 30, 2),
    ("ibk", "lazy.IBk", 12, 2),
    ("jrip", "rules.JRip", 12, 2),
    ("rf", "trees.RandomForest", 2, 1),
)


def weka_rates(sample, formulas):
    won = (sample.lead > 0).astype(int)
    costs = balancing_costs(won[:SPLIT], 2)
    added = [each[0] for _, _, count, _ in LEARNERS for each in some_of(formulas, count)]
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table.txt")
        np.savetxt(table, np.column_stack([won, with_expressions(sample.features, added)]))
        command = [
            *("java", "-XX:+UseSerialGC", "-cp"),
            os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"),
            *(Path(__file__).with_suffix(".java"), table, SPLIT, costs[0, 1], costs[1, 0]),
            *(f"{name}={count}" for _, name, count, _ in LEARNERS),
        ]
        printed = subprocess.check_output(list(map(str, command)), text=True)
    return list(map(float, printed.split()))


def main():
    sample = papers_matches()
    formulas = distinct_formulas(sample)
    rates = weka_rates(sample, formulas)
    print_heading("WEKA")
    for (learner, _, count, target), peer in zip(LEARNERS, rates, strict=True):
        timed, repeats = (formulas, 5) if learner == "nb" else (some_of(formulas, count), 2)
        print_row(
            f"MetaCost over {learner}", our_rate(sample, timed, learner, repeats), peer, target
        )


if __name__ == "__main__":
    main()
