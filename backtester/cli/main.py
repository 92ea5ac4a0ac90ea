"""The command as a process: how it starts, and each way in which it can end."""

import gc
import io
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from backtester.errors import BacktestError


def _fail(message: str) -> NoReturn:
    from backtester.reports.console import notice

    notice(message, style="red")
    sys.exit(1)


def _stop(*_: object) -> NoReturn:
    print("\nStopped.", file=sys.stderr)
    raise KeyboardInterrupt


def main() -> None:
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, _stop)
    # The arrays here are small, so BLAS threads cost more to start and to wake than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # By default it would search the imported modules for cycles over and over.
    gc.set_threshold(100_000)
    if chosen := os.environ.get("BACKTESTER_HOME"):  # a strategy may change folder
        os.environ["BACKTESTER_HOME"] = str(Path(chosen).expanduser().absolute())
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        try:
            from backtester.cli.app import build

            # Globs, ~ and $ in an argument are ours to read, on Windows as elsewhere.
            build(next(iter(sys.argv[1:]), None))(windows_expand_args=False)
        finally:
            sys.stdout.flush()
    except BacktestError as error:
        _fail(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        # Python flushes once more as it exits, which must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        place = error.filename2 or error.filename or "Output or a temporary file"
        _fail(f"{place}: {error.strerror or error}.")
    except MemoryError:
        _fail("Out of memory. Load fewer leagues or seasons.")
