"""The backtest command: its verbs, and how it ends."""

import io
import os
import signal
import sys
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from backtester.errors import BacktestError
from backtester.version import VERSION

# Each command, and the module that defines it.
COMMANDS = {
    "run": "run",
    "new": "catalogue",
    "strategies": "catalogue",
    "features": "catalogue",
    "fetch": "fetch",
    "data": "data",
    "sweep": "sweep",
    "evolve": "evolve",
    "reproduce": "reproduce",
    "runs": "saved",
    "show": "saved",
    "compare": "saved",
    "picks": "picks",
    "journal": "journal",
}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"football-backtester {VERSION}")
        raise typer.Exit


def _about(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_print_version)
    ] = False,
) -> None:
    """Backtest football betting strategies, and learn whether a profit is luck.

    Start with: backtest run favourite home --demo
    """


def build(only: str | None = None) -> typer.Typer:
    """The app. Building just the command that was asked for saves start-up time."""
    app = typer.Typer(
        name="backtest",
        callback=_about,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )
    for name in [only] if only in COMMANDS else COMMANDS:
        command = getattr(import_module(f"backtester.cli.{COMMANDS[name]}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _fail(message: str, status: int = 1) -> NoReturn:
    from backtester.reports.console import notice

    notice(message, style="red")
    sys.exit(status)


def _interrupted(*_: object) -> NoReturn:
    print("\nStopped.", file=sys.stderr)
    raise KeyboardInterrupt


def main() -> None:
    # The arrays here are small, so BLAS threads cost more to start and to wake than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGINT, _interrupted)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        try:
            build(next(iter(sys.argv[1:]), None))()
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
        _fail(f"{error.filename2 or error.filename or 'Output'}: {error.strerror or error}.")
    except MemoryError:
        _fail("Out of memory. Load fewer leagues or seasons.")
