"""backtest strategies, features and new"""

import shlex
from typing import Annotated

from typer import Argument


def strategies() -> None:
    """List the built-in strategies, with their parameters."""
    from backtester.reports.listings import strategies_report
    from backtester.reports.terminal import print_report

    print_report(strategies_report())


def features() -> None:
    """List the built-in features, which any strategy can use."""
    from backtester.reports.listings import features_report
    from backtester.reports.terminal import print_report

    print_report(features_report())


def new(name: Annotated[str, Argument(metavar="NAME", help="Like my_idea.")]) -> None:
    """Write a starter strategy that runs."""
    from backtester.reports.console import out, plain
    from backtester.strategies.loading.starter import write_starter

    path = shlex.quote(str(write_starter(name)))
    out.print(plain(f"Wrote {path}. Try it: backtest run {path} favourite --demo"), soft_wrap=True)
