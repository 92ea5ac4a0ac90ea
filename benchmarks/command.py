"""Whole processes: starting up, the main comparison, and what the verdict and saving add."""

import sys
import tempfile
from unittest.mock import patch

from benchmarks.measure import BIN, process, show, site

# The command with no verdict: the evidence is empty, and nothing is computed for it.
NO_VERDICT = """
import os; os.environ["OPENBLAS_NUM_THREADS"] = "1"
from backtester.analysis import evidence
from backtester.cli.main import main
evidence.weigh = lambda *_: evidence.Evidence()
main()
"""


def main():
    backtest, data = BIN / "backtest", ["--data", site()]
    peer = process(BIN / "sportsbet", "--help").seconds
    show("backtest --help", process(backtest, "--help").seconds, peer, "5×")

    peer = process(sys.executable, "-c", "import penaltyblog").seconds
    one = ["run", "favourite", *data, "--league", "E0"]
    show("A rule on one league, nothing cached", process(backtest, *one).seconds, peer, "1×")
    with tempfile.TemporaryDirectory() as home:
        show("  again", process(backtest, *one, home=home).seconds, peer, "1×")
        for name, command in (("one league", one), ("all leagues", one[:-2])):
            whole = process(backtest, *command, home=home, repeats=9).seconds
            bare = process(
                sys.executable, "-c", NO_VERDICT, *command, "--no-save", home=home, repeats=9
            ).seconds
            show(f"Verdict and saving add {whole / bare - 1:.0%} on {name}", whole, target="33%")

    papers = ["run", "ga", "cost-sensitive", "svm", "favourite", *data, "--league", "E0"]
    papers += ["--seasons", "2010-2016", "--stake", "fixed:1", "--stake", "kelly"]
    with tempfile.TemporaryDirectory() as code, patch.dict("os.environ", NUMBA_CACHE_DIR=code):
        for job in ("The papers' comparison, first ever run", "  again"):
            show(job, process(backtest, *papers, repeats=1).seconds, target="15 s")


if __name__ == "__main__":
    main()
