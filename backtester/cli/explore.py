"""backtest explore"""

import webbrowser
from functools import partial
from threading import Thread
from typing import TYPE_CHECKING, Annotated

from typer import Option

from backtester.cli.options import (
    AsOf,
    At,
    BettingOptions,
    DataOptions,
    Fixtures,
    NewTeams,
    SeasonsOption,
    option,
    shared_options,
)

if TYPE_CHECKING:
    from backtester.market.matches import Matches


@shared_options
def explore(
    *,
    port: Annotated[
        int, Option(help="The port. By default, any free one.", metavar="N", min=0, max=65535)
    ] = 0,
    no_browser: Annotated[bool, option("Only print the address.", None, "--no-browser")] = False,
    data: DataOptions,
    fixtures: Fixtures = None,
    as_of: AsOf = None,
    new_team: NewTeams = None,
    seasons: SeasonsOption = None,
    at: At = None,
    betting: BettingOptions,
) -> None:
    """Build a rule in your browser, and see at once where it wins."""
    from backtester.explorer.explorer import Explorer
    from backtester.explorer.server import serve
    from backtester.runs.live.picks import picks
    from backtester.runs.settings import Settings

    settings = Settings.of(betting.settings() | {"seasons": seasons, "at": at})
    reading = {name: value for name, value in data.reading().items() if name != "league"}
    pick = partial(
        picks, fixtures=fixtures or None, as_of=as_of, new_teams=new_team or (), **reading
    )
    serve(Explorer(partial(_load, data), settings, pick), port, partial(_announce, no_browser))


def _load(data: DataOptions) -> "Matches | None":
    from backtester.datasets.files import fetched_seasons

    return data.load() if data != DataOptions() or fetched_seasons() else None


def _announce(no_browser: bool, address: str) -> None:
    from backtester.reports.console import notice

    print(address, flush=True)
    notice("The explorer is at that address. Press Ctrl+C to end it.", style="dim")
    if not no_browser:  # a browser in the terminal would wait for a page that is not served yet
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
