"""Downloads from football-data.co.uk: one file at a time, and checked before it is kept."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from backtester.datasets.files import fetched_folder
from backtester.datasets.football_data.site_files import SiteFile, site_files
from backtester.datasets.home import replacing
from backtester.errors import BacktestError
from backtester.version import VERSION

if TYPE_CHECKING:
    import httpx

SITE = "https://football-data.co.uk"
TERMS = (
    f"The data is the work of Joseph Buchdahl, {SITE}. Its terms keep it for private "
    "individuals: no commercial use, no redistribution, and no bots that gather it for "
    "data-training products. Read the current terms on that site."
)
MOST_BYTES = 20 * 2**20
_GIVE_UP_AFTER = 3  # files in a row that could not be had

State = Literal["saved", "unchanged", "finished", "missing", "failed"]


@dataclass(frozen=True)
class Fetched:
    """What became of one file. A `finished` season was on disk already, and was not asked for."""

    name: str
    path: Path
    state: State
    detail: str = ""


@dataclass(frozen=True)
class Patience:
    """In seconds."""

    timeout: float = 20  # for any sign of life; a whole reply may take six times as long
    waits: tuple[float, ...] = (1, 4)  # before each further try
    pause: float = 0.3  # between files


class _Missing(Exception):
    """The site has no such file."""


class _Passing(Exception):
    """A fault that another try may cure."""


def address() -> str:
    return (os.environ.get("BACKTESTER_DATA_URL") or SITE).rstrip("/")


def fetch(
    leagues: str | Iterable[str] = (),
    seasons: str | int | None = None,
    *,
    fixtures: bool = False,
    refresh: bool = False,
    progress: Callable[[int, int], None] | None = None,
    patience: Patience = Patience(),
) -> list[Fetched]:
    """Save leagues' files where `load` finds them: by default, their last ten seasons and this one.

    `fixtures` adds the coming matches, and `refresh` asks again for finished seasons.
    """
    import httpx

    files = site_files(
        [leagues] if isinstance(leagues, str) else leagues, seasons, fixtures, date.today()
    )
    agent = {"User-Agent": f"football-backtester/{VERSION}"}
    outcomes: list[Fetched] = []
    failures = 0
    with httpx.Client(
        headers=agent, timeout=patience.timeout, follow_redirects=True, max_redirects=4
    ) as client:
        for file in files:
            path = fetched_folder() / file.path
            state: State
            if not refresh and file.is_finished(path):
                state, detail = "finished", ""
            elif failures >= _GIVE_UP_AFTER:
                state, detail = "failed", f"Not tried, after {failures} failures in a row."
            else:
                time.sleep(patience.pause if outcomes else 0)
                state, detail = _fetch_one(client, file, path, patience)
                failures = failures + 1 if state == "failed" else 0
            outcomes.append(Fetched(file.name, path, state, detail))
            if progress:
                progress(len(outcomes), len(files))
    return outcomes


def _fetch_one(
    client: httpx.Client, file: SiteFile, path: Path, patience: Patience
) -> tuple[State, str]:
    try:
        for wait in (*patience.waits, None):
            try:
                content = _download(client, f"{address()}/{file.path}", patience.timeout)
                break
            except _Passing:
                if wait is None:
                    raise
                time.sleep(wait)
        saved = path.read_bytes() if path.is_file() else None
        if other := file.mistaken_for(content):
            raise _Missing(f"The site sent {other} instead.")
        detail = file.check(content, saved)
        with replacing(path) as stream:  # even if unchanged: its date shows when it was confirmed
            stream.write(content)
    except _Missing as fault:
        return "missing", str(fault)
    except (_Passing, BacktestError) as fault:
        return "failed", str(fault)
    except OSError as error:
        raise BacktestError(
            f"{path} cannot be saved: {error.strerror}. Set BACKTESTER_HOME to another folder."
        ) from None
    return "unchanged" if content == saved else "saved", detail


def _download(client: httpx.Client, url: str, timeout: float) -> bytes:
    import httpx

    deadline = time.monotonic() + 6 * timeout
    try:
        with client.stream("GET", url) as reply:
            if reply.status_code in (300, 404, 410):
                raise _Missing("The site has no such file.")
            if reply.status_code != 200:
                # A site that asks for patience gets more of it than a quick retry would give.
                wait = reply.headers.get("Retry-After", "0")
                passing = reply.is_server_error and wait in ("0", "1")
                fault = _Passing if passing else BacktestError
                raise fault(f"The site answered {reply.status_code}. Try again later.")
            content = bytearray()
            for chunk in reply.iter_bytes():
                content += chunk
                if len(content) > MOST_BYTES:
                    raise BacktestError(f"The reply is larger than {MOST_BYTES >> 20} MB.")
                if time.monotonic() > deadline:
                    raise _Passing("The site was too slow. Try again later.")
            return bytes(content)
    except (httpx.UnsupportedProtocol, httpx.InvalidURL):
        raise BacktestError(f"{url} is not a web address. Check BACKTESTER_DATA_URL.") from None
    except httpx.TimeoutException:
        raise _Passing("The site did not answer in time. Try again later.") from None
    except httpx.ConnectError as error:
        raise _Passing(f"{address()} cannot be reached ({error}).") from None
    except httpx.HTTPError as error:
        raise _Passing(f"The reply broke off ({error}). Try again later.") from None
