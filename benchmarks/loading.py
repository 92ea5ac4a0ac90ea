"""Loading every main-division file, beside pandas and polars reading them with no checks.

Each figure is the best of several fresh processes, with their imports and nothing cached. Each
process may use every core.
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
# Plain read_csv fails where a column's later rows do not fit the type of its first hundred.
POLARS = """
import pathlib, sys, polars
paths = sorted(pathlib.Path(sys.argv[1]).glob("*/*.csv"))
options = dict(encoding="utf8-lossy", truncate_ragged_lines=True, {})
polars.concat([polars.read_csv(path, **options) for path in paths], how="diagonal_relaxed")
"""
POLARS_OPTIONS = {
    "types from every row": "infer_schema_length=None",
    "dropping values that do not fit": "ignore_errors=True",
}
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
    show("Load every main-division file, beside pandas", ours.seconds, peer.seconds, "1×")
    print(f"  in {ours.megabytes:,.0f} MB, against {peer.megabytes:,.0f} MB  target half")
    for words, option in POLARS_OPTIONS.items():
        polars = process(sys.executable, "-c", POLARS.format(option), site())
        show(f"  beside polars, {words}", ours.seconds, polars.seconds, "1×")
        print(f"    which takes {polars.megabytes:,.0f} MB")
    with tempfile.TemporaryDirectory() as home:
        again = process(sys.executable, "-c", READY_TO_REPLAY, site(), home=home)
    show("  again, until ready to replay, beside pandas", again.seconds, peer.seconds, "5×")


if __name__ == "__main__":
    main()
