"""backtest seal"""

from contextlib import suppress
from typing import Annotated

from typer import Argument

from backtester.cli.options import Format, FormatOption, option
from backtester.cli.output import emit
from backtester.errors import BacktestError


def seal(
    seasons: Annotated[
        str | None, Argument(metavar="[YEARS]", help="The seasons to set aside, like 2022-.")
    ] = None,
    open: Annotated[bool, option("End the seal.", None, "--open")] = False,
    demo: Annotated[bool, option("The seal of the simulated league.", None, "--demo")] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Set seasons aside for validate, or show what is sealed."""
    from backtester.reports.listings import seal_report
    from backtester.runs.seal import seal

    before = None
    with suppress(BacktestError):  # a damaged seal can be replaced
        before = seal(demo=demo)
    sealed = seal(seasons, open=open, demo=demo)
    found = {"sealed": sealed}
    emit(format, found, lambda _: seal_report(sealed, before, demo), dict, lambda row: [row])
