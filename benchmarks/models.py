"""Each model as a whole command, beside an earlier release's.

BACKTESTER_RELEASED is the path of that release's `backtest`. The times are CPU times, with the data
and the compiled code cached. Name some models to measure only those.
"""

import os
import subprocess
import sys
import tempfile

from benchmarks.measure import BIN, show, site

TARGETS = {"elo": 3, "hybrid": 3, "blend": 3, "dixon-coles": 3, "svm": 3}
TARGETS |= {"cost-sensitive": 2, "ga": 2}


def cpu(*command, **settings):
    """The seconds and megabytes that a process takes."""
    one_thread = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryFile() as printed:
        env = {k: v for k, v in (os.environ | one_thread | settings).items() if v is not None}
        child = subprocess.Popen(command, env=env, stdout=printed, stderr=printed)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            printed.seek(0)
            raise SystemExit(f"{command} failed:\n{printed.read().decode()}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return usage.ru_utime + usage.ru_stime, megabytes


def main():
    if not (released := os.environ.get("BACKTESTER_RELEASED")):
        raise SystemExit("Set BACKTESTER_RELEASED to the path of the other release's command.")
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        commands = {
            BIN / "backtest": {"BACKTESTER_HOME": ours},
            released: {"BACKTESTER_HOME": theirs, "PYTHONPATH": None},
        }
        for command, settings in commands.items():
            cpu(command, "data", "--data", site(), **settings)
        for name in sys.argv[1:] or TARGETS:
            times = [cpu(c, "run", name, "--data", site(), **s)[0] for c, s in commands.items()]
            show(name, *times, f"{TARGETS[name]}×")


if __name__ == "__main__":
    main()
