"""Loading every main-division file, beside pandas reading and joining them with no checks.

Each figure is the best of several fresh processes, with their imports.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

REPEATS = 5
# Plain read_csv fails on the ragged files. Choosing the columns makes it read every row.
PANDAS = """
import pathlib, sys, warnings, pandas
warnings.simplefilter("ignore")
named = lambda column: not column.startswith("Unnamed")
paths = sorted(pathlib.Path(sys.argv[1]).glob(sys.argv[2]))
pandas.concat([pandas.read_csv(path, encoding="latin-1", usecols=named) for path in paths])
"""
OURS = """
import sys
from backtester.datasets.loading import load
load(sys.argv[1], league=sys.argv[2:])
"""


class Cost(NamedTuple):
    seconds: float  # of CPU
    megabytes: float


def measure(code: str, *arguments: str, home: str | None = None) -> Cost:
    """Without `home`, each process starts with an empty cache."""
    costs = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as empty:
            settings = {"BACKTESTER_HOME": home or empty, "OPENBLAS_NUM_THREADS": "1"}
            process = subprocess.Popen(
                [sys.executable, "-c", code, *arguments], env=os.environ | settings
            )
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit("A measured process failed.")
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        costs.append(Cost(usage.ru_utime + usage.ru_stime, megabytes))
    return min(costs)


def main() -> None:
    if not os.environ.get("BACKTESTER_TEST_DATA"):
        raise SystemExit("Set BACKTESTER_TEST_DATA to the folder of real data.")
    folder = str(Path(os.environ["BACKTESTER_TEST_DATA"], "data/site/mmz4281"))
    peer, first = measure(PANDAS, folder, "*/*.csv"), measure(OURS, folder)
    peer_of_one, one = measure(PANDAS, folder, "*/E0.csv"), measure(OURS, folder, "E0")
    with tempfile.TemporaryDirectory() as home:
        again = measure(OURS, folder, home=home)
    print(f"{'job':36}{'ours':>9}{'pandas':>9}{'ratio':>8}{'target':>8}")
    for job, ours, theirs, target in (
        ("all files, first load (s)", first.seconds, peer.seconds, "1×"),
        ("all files, peak memory (MB)", first.megabytes, peer.megabytes, "2×"),
        ("all files, repeated load (s)", again.seconds, peer.seconds, "5×"),
        ("E0 out of all files, first load (s)", one.seconds, peer_of_one.seconds, "–"),
    ):
        print(f"{job:36}{ours:9.2f}{theirs:9.2f}{theirs / ours:7.1f}×{target:>8}")


if __name__ == "__main__":
    main()
