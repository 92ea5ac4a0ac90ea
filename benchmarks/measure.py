"""What the benchmarks share: the real data, timing, and the line that each prints."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent


def site():
    if not os.environ.get("BACKTESTER_TEST_DATA"):
        raise SystemExit("Set BACKTESTER_TEST_DATA to a folder that holds data/site/mmz4281.")
    return Path(os.environ["BACKTESTER_TEST_DATA"]).resolve() / "data/site/mmz4281"


def seconds(work, repeats=5):
    """The best of several calls."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def process(*command, home=None, repeats=5):
    """The best of several whole processes. Without `home`, each starts with nothing stored."""
    costs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile() as printed:
            settings = os.environ | {"BACKTESTER_HOME": str(home or empty)}
            began = time.perf_counter()
            child = subprocess.Popen(command, env=settings, stdout=printed, stderr=printed)
            _, status, usage = os.wait4(child.pid, 0)
            took = time.perf_counter() - began
            if status:
                printed.seek(0)
                raise SystemExit(f"{command} failed:\n{printed.read().decode()}")
        costs.append(Cost(took, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)))
    return min(costs)


def show(job, ours, peer=None, target=""):
    """Print two times in seconds, and how many times sooner ours is."""
    beside = f"  peer {peer * 1e3:10,.1f} ms  {peer / ours:7.1f}×" if peer else ""
    print(
        f"{job:<52} {ours * 1e3:9,.1f} ms{beside}" + f"  target {target}" * bool(target), flush=True
    )
