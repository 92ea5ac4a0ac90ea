"""Asking the site for one file after another, through the user's proxy and at the site's pace."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import TYPE_CHECKING

from backtester.errors import BacktestError
from backtester.version import VERSION

if TYPE_CHECKING:
    import httpx

MOST_BYTES = 20 * 2**20


@dataclass(frozen=True)
class Patience:
    """How long to wait for the site, in seconds."""

    timeout: float = 20  # for any sign of life; a whole reply may take six times as long
    waits: tuple[float, ...] = (1, 4)  # before each further try
    pause: float = 0.3  # between files
    longest_wait: float = 30  # that the site may ask for; beyond it, the rest is left


class Missing(Exception):
    """The site has no such file."""


class _Passing(BacktestError):
    """A fault that another try may cure."""


class Connection:
    def __init__(self, address: str, patience: Patience) -> None:
        self._address, self._patience = address, patience
        self._client, self._route = _client(address, patience.timeout)
        self._quiet_until = 0.0  # as the site asked, which holds for every file

    def close(self) -> None:
        self._client.close()

    def get(self, path: str) -> bytes:
        for wait in self._patience.waits:
            with suppress(_Passing):
                return self._ask(path)
            self._quiet_until = max(self._quiet_until, time.monotonic() + wait)
        return self._ask(path)

    def _ask(self, path: str) -> bytes:
        import httpx
        from socksio import SOCKSError

        wait = self._quiet_until - time.monotonic()
        if wait > self._patience.longest_wait:
            raise BacktestError(f"The site asked for a pause. Try again in {wait:,.0f} seconds.")
        time.sleep(max(wait, 0))
        url = f"{self._address}/{path}"
        try:
            with self._client.stream("GET", url) as reply:
                self._check_status(reply)
                return self._content(reply)
        except (httpx.UnsupportedProtocol, httpx.InvalidURL):
            raise _not_an_address(url) from None
        except httpx.TimeoutException:
            raise _Passing(
                f"The site did not answer in time{self._route}. Try again later."
            ) from None
        except (httpx.ConnectError, httpx.ProxyError, SOCKSError) as error:
            raise _Passing(f"{self._address} cannot be reached{self._route} ({error}).") from None
        except httpx.HTTPError as error:
            raise _Passing(f"The reply broke off ({error}). Try again later.") from None

    def _check_status(self, reply: httpx.Response) -> None:
        if reply.status_code == 200:
            return
        wait = _retry_after(reply.headers.get("Retry-After", ""))
        self._quiet_until = time.monotonic() + wait
        if reply.status_code in (300, 404, 410):
            raise Missing("The site has no such file.")
        fault = _Passing if reply.is_server_error or wait else BacktestError
        raise fault(f"The site answered {reply.status_code}{self._route}. Try again later.")

    def _content(self, reply: httpx.Response) -> bytes:
        deadline, content = time.monotonic() + 6 * self._patience.timeout, bytearray()
        for chunk in reply.iter_bytes():
            content += chunk
            if len(content) > MOST_BYTES:
                raise BacktestError(f"The reply is larger than {MOST_BYTES >> 20} MB.")
            if time.monotonic() > deadline:
                raise _Passing("The site was too slow. Try again later.")
        return bytes(content)


def _retry_after(header: str) -> float:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(header)
        return max(0.0, mktime_tz(date) - time.time() if date else float(header))
    return 0


def _not_an_address(url: str) -> BacktestError:
    return BacktestError(f"{url} is not a web address. Check BACKTESTER_DATA_URL.")


def _client(address: str, timeout: float) -> tuple[httpx.Client, str]:
    """A client, and how its route reads in a message."""
    from urllib.request import getproxies, proxy_bypass

    import httpx

    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        raise _not_an_address(address) from None
    # httpx would pick the proxy itself, but fails on settings that do not even concern this site.
    proxies = {} if proxy_bypass(url.netloc.decode()) else getproxies()
    scheme = url.scheme if url.scheme in proxies else "all"
    proxy, variable = proxies.get(scheme), f"{scheme.upper()}_PROXY"
    try:
        transport = httpx.HTTPTransport(
            proxy=proxy and (proxy if "://" in proxy else f"http://{proxy}")
        )
    except (ValueError, httpx.InvalidURL):  # its value is not shown, as it may hold a password
        raise BacktestError(
            f"{variable} is not a proxy that can be used. Write it like http://HOST:PORT or "
            "socks5://HOST:PORT, or unset it."
        ) from None
    except OSError as error:
        raise BacktestError(
            f"The certificates cannot be read ({error}). Check SSL_CERT_FILE and SSL_CERT_DIR."
        ) from None
    client = httpx.Client(
        headers={"User-Agent": f"football-backtester/{VERSION}"},
        timeout=timeout,
        follow_redirects=True,
        max_redirects=4,
        transport=transport,
    )
    return client, f" through the proxy in {variable}" if proxy else ""
