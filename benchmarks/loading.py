"""Loading every main-division file, beside pandas reading and joining them with no checks.

Each figure is the best of several fresh processes, with their imports.
"""

import sys
import tempfile

from benchmarks.measure import process, show, site

# Plain read_csv fails on the ragged files. Choosing the columns makes it read every row.
PANDAS = """
import pathlib, sys, warnings, pandas
warnings.simplefilter("ignore")
named = lambda column: not column.startswith("Unnamed")
paths = sorted(pathlib.Path(sys.argv[1]).glob("*/*.csv"))
pandas.concat([pandas.read_csv(path, encoding="latin-1", usecols=named) for path in paths])
"""
LOAD = """
import sys
from backtester import load
matches = load(sys.argv[1])
"""
READY_TO_REPLAY = f"""{LOAD}
from backtester.runs.run import Backtest, Settings
Backtest.of(matches, Settings(), None)
"""


def main():
    peer, ours = (process(sys.executable, "-c", code, site()) for code in (PANDAS, LOAD))
    show("Load every main-division file, nothing cached", ours.seconds, peer.seconds, "1×")
    print(f"  in {ours.megabytes:,.0f} MB, against {peer.megabytes:,.0f} MB  target half")
    with tempfile.TemporaryDirectory() as home:
        again = process(sys.executable, "-c", READY_TO_REPLAY, site(), home=home)
    show("  again, until ready to replay", again.seconds, peer.seconds, "5×")


if __name__ == "__main__":
    main()
