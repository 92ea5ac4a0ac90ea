"""The command as a process: how it starts, and each way in which it can end."""

import atexit
import errno
import gc
import io
import os
import re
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


def _not_utf8(text: str) -> str:
    return f"{text!a} is not UTF-8 text. Retype it, or set the terminal to UTF-8."


def _check_arguments() -> None:
    """Refuse an argument that is not UTF-8, unless it names a file: those may be any bytes."""
    for argument in sys.argv[1:]:
        if re.search("[\udc80-\udcff]", argument):
            has_extension = re.search(r"\.[A-Za-z]", argument)
            if not (has_extension or os.path.exists(argument.rpartition("=")[2])):  # noqa: PTH110
                raise BacktestError(_not_utf8(argument))


def _skip_last_collections() -> None:
    """As it exits, Python searches every object for cycles, which is slow once Numba is loaded.

    A user's code may rely on that search to close its files.
    """
    if not any(name.startswith("backtester_user_") for name in list(sys.modules)):
        gc.freeze()


def main() -> None:
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, _stop)
    # The arrays here are small, so BLAS threads cost more to start and to wake than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # By default it would search the imported modules for cycles over and over.
    gc.set_threshold(100_000)
    atexit.register(_skip_last_collections)
    if chosen := os.environ.get("BACKTESTER_HOME"):  # a strategy may change folder
        os.environ["BACKTESTER_HOME"] = str(Path(chosen).expanduser().absolute())
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        try:
            from backtester.cli.app import build

            _check_arguments()
            # Globs, ~ and $ in an argument are ours to read, on Windows as elsewhere.
            build(next(iter(sys.argv[1:]), None))(windows_expand_args=False)
        finally:
            sys.stdout.flush()
    except BacktestError as error:
        _fail(str(error))
    except UnicodeEncodeError as error:
        if error.encoding != "utf-8":
            raise
        _fail(_not_utf8(error.object))
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        # Python flushes once more as it exits, which must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        closed_pipe = errno.EINVAL if sys.platform == "win32" else errno.EPIPE
        if error.errno in (errno.EPIPE, closed_pipe) and not error.filename:
            sys.exit(1)
        place = error.filename2 or error.filename or "Output or a temporary file"
        _fail(f"{place}: {error.strerror or error}.")
    except MemoryError:
        _fail("Out of memory. Load fewer leagues or seasons.")
