"""Running backtest explore as a user does."""

import os
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def exploring(*options):
    """The address that the command prints, and its process."""
    command = [sys.executable, "-m", "backtester", "explore", "--no-browser", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ) as process:
        try:
            yield process.stdout.readline().strip(), process
        finally:
            process.terminate()
