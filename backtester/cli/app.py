"""The backtest command: its verbs."""

from importlib import import_module
from itertools import pairwise
from typing import Annotated, Any

import typer

from backtester.cli.grouped_help import GroupedCommands, GroupedOptions
from backtester.errors import BacktestError
from backtester.version import VERSION

# Each command, and the module that defines it.
COMMANDS = {
    "explore": "explore",
    "run": "run",
    "new": "catalogue",
    "strategies": "catalogue",
    "features": "catalogue",
    "feature-table": "feature_table",
    "fetch": "fetch",
    "data": "data",
    "aliases": "aliases",
    "sweep": "sweep",
    "discover": "discover",
    "evolve": "evolve",
    "reproduce": "reproduce",
    "seal": "seal",
    "validate": "run",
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


class _NoRepeatedOptions(GroupedOptions):
    """Refuses an option that is given twice, of which only the last would count."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words: list[str] = []
        for word in args:
            words += word.split("=", 1) if word.startswith("--") else [word]
        for option in self.params:
            values = {value for flag, value in pairwise(words) if flag in option.opts}
            takes_one = option.opts[0].startswith("--") and not option.multiple
            if takes_one and not getattr(option, "is_flag", False) and len(values) > 1:
                raise BacktestError(f"{option.opts[0]} takes one value here. Give it once.")
        return super().parse_args(ctx, args)


def build(only: str | None = None) -> typer.Typer:
    """The app. Building just the command that was asked for saves start-up time."""
    app = typer.Typer(
        name="backtest",
        cls=GroupedCommands,
        callback=_about,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )
    for name in [only] if only in COMMANDS else COMMANDS:
        command = getattr(import_module(f"backtester.cli.{COMMANDS[name]}"), name.replace("-", "_"))
        if isinstance(command, typer.Typer):
            for verb in command.registered_commands:
                verb.cls = _NoRepeatedOptions
            app.add_typer(command, name=name)
        else:
            app.command(name, cls=_NoRepeatedOptions)(command)
    return app
