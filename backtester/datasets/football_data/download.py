"""Downloads from football-data.co.uk: one file at a time, and checked before it is kept."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

from backtester.datasets.files import fetched_folder
from backtester.datasets.football_data.connection import Connection, Missing
from backtester.datasets.football_data.connection import Patience as Patience
from backtester.datasets.football_data.site_files import SiteFile, site_files
from backtester.datasets.home import replacing
from backtester.errors import BacktestError

SITE = "https://football-data.co.uk"
TERMS = (
    f"The data is the work of Joseph Buchdahl, {SITE}. Its terms keep it for private "
    "individuals: no commercial use, no redistribution, and no bots that gather it for "
    "data-training products. Read the current terms on that site."
)
_GIVE_UP_AFTER = 3  # files in a row that could not be had

State = Literal["saved", "unchanged", "finished", "missing", "failed"]


@dataclass(frozen=True)
class Fetched:
    """What became of one file. A `finished` season was on disk already, and was not asked for."""

    name: str
    path: Path
    state: State
    detail: str = ""


def address() -> str:
    return (os.environ.get("BACKTESTER_DATA_URL") or SITE).rstrip("/")


def fetch(
    leagues: str | Iterable[str] = (),
    seasons: str | int | None = None,
    *,
    fixtures: bool = False,
    refresh: bool = False,
    force: bool = False,
    progress: Callable[[int, int], None] | None = None,
    patience: Patience | None = None,
) -> list[Fetched]:
    """Download leagues' results and prices to where `load` finds them.

    Args:
        leagues: The leagues' codes, like "E0".
        seasons: The seasons, like "2010-2016". By default, the last ten and the current season.
        fixtures: Whether to download the coming matches too.
        refresh: Whether to ask again for finished seasons.
        force: As `refresh`, and a reply is kept even if it holds less than the saved file.
        progress: A function that is called with the work done and the total.
        patience: How long to wait for the site, and how often to try again.

    Returns:
        What became of each file.
    """
    files = site_files(
        [leagues] if isinstance(leagues, str) else leagues, seasons, fixtures, date.today()
    )
    patience = patience or Patience()
    outcomes: list[Fetched] = []
    failures = 0
    with closing(Connection(address(), patience)) as site:
        for file in files:
            path = fetched_folder() / file.path
            state: State
            if not (refresh or force) and file.is_finished(path):
                state, detail = "finished", ""
            elif failures >= _GIVE_UP_AFTER:
                state, detail = "failed", f"Not tried, after {failures} failures in a row."
            else:
                time.sleep(patience.pause if outcomes else 0)
                state, detail = _fetch_one(site, file, path, force)
                failures = failures + 1 if state == "failed" else 0
            outcomes.append(Fetched(file.name, path, state, detail))
            if progress:
                progress(len(outcomes), len(files))
    return outcomes


def _fetch_one(site: Connection, file: SiteFile, path: Path, force: bool) -> tuple[State, str]:
    try:
        content = site.get(file.path)
        saved = path.read_bytes() if path.is_file() else None
        if other := file.mistaken_for(content):
            raise Missing(f"The site sent {other} instead.")
        detail = file.check(content, None if force else saved)
        with replacing(path) as stream:  # even if unchanged: its date shows when it was confirmed
            stream.write(content)
    except Missing as fault:
        return "missing", str(fault)
    except BacktestError as fault:
        return "failed", str(fault)
    except OSError as error:
        raise BacktestError(
            f"{path} cannot be saved: {error.strerror}. Set BACKTESTER_HOME to another folder."
        ) from None
    return "unchanged" if content == saved else "saved", detail
