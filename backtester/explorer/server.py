"""Serving the explorer on loopback, to the one browser that has its token."""

from __future__ import annotations

import asyncio
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request as HttpRequest
from starlette.responses import Response
from starlette.routing import Route

from backtester.errors import BacktestError
from backtester.explorer import panels
from backtester.explorer.explorer import Explorer, Request
from backtester.runs import tries
from backtester.runs.storage.saved_tries import save_tries, saved_tries

LOOPBACK = "127.0.0.1"
ACTIONS = (
    *("demo", "seal", "figures", "conditions", "versions", "keep", "remove", "file"),
    *("cost", "validate", "picks"),
)
MOST_BYTES = 2**17  # in a request
_PAUSE = 1.0  # seconds without a request, after which the tries are saved
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _reply(content: str | bytes, kind: str = "text/plain", status: int = 200) -> Response:
    return Response(content, status, _HEADERS, kind)


@dataclass
class Server:
    """Requests are answered one at a time, on one thread, so the explorer needs no locks."""

    explorer: Explorer
    port: int
    token: str = field(default_factory=secrets.token_urlsafe)
    _saving: asyncio.TimerHandle | None = None
    _saved: int = 0  # the version of the tries that was last saved
    _trouble: str = ""  # why they could not be

    @property
    def address(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/?token={self.token}"

    @property
    def app(self) -> Starlette:
        return Starlette(routes=[Route("/{name:path}", self._answer, methods=["GET", "POST"])])

    def _is_allowed(self, request: HttpRequest) -> bool:
        """Host keeps out a site whose name leads to loopback, and Origin any other site's page."""
        host, token = request.headers.get("host"), request.query_params.get("token", "")
        return (
            host in (f"{LOOPBACK}:{self.port}", f"localhost:{self.port}")
            and request.headers.get("origin") in (None, f"http://{host}")
            and secrets.compare_digest(token.encode(), self.token.encode())
        )

    async def _answer(self, request: HttpRequest) -> Response:
        if not self._is_allowed(request):
            return _reply("Open the whole address that backtest explore printed.", status=403)
        name = request.path_params["name"]
        if request.method == "POST" and name in ACTIONS:
            body = b""
            async for part in request.stream():
                if len(body := body + part) > MOST_BYTES:
                    return _reply("The request is too large.", status=413)
            return self._act(name, body)
        if name == "script.js":
            return _reply(panels.script(), "text/javascript")
        if name:
            return _reply("There is no such page.", status=404)
        try:
            return _reply(self.explorer.page(f"?token={self.token}"), "text/html")
        except BacktestError as error:
            return _reply(str(error), status=500)

    def _act(self, name: str, body: bytes) -> Response:
        try:
            answer = getattr(self.explorer, name)(msgspec.json.decode(body, type=Request))
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            return _reply(f"The request cannot be read: {error}", status=400)
        except BacktestError as error:
            answer = {"error": str(error)}
        if self._saving:
            self._saving.cancel()
        self._saving = asyncio.get_running_loop().call_later(_PAUSE, self.save_tries)
        return _reply(msgspec.json.encode(answer | {"warning": self._trouble}), "application/json")

    def save_tries(self) -> None:
        """What the page has shown counts against later runs. A drag must not wait for the disk."""
        if (noted := tries.noted()).version == self._saved:
            return
        try:
            save_tries(list(noted.by_subject))
            saved_tries()  # read them back now, and not in the next drag
            self._saved, self._trouble = noted.version, ""
        except BacktestError as error:
            self._trouble = f"What you see here is not counted among your tries. {error}"


def serve(explorer: Explorer, port: int, on_ready: Callable[[str], None]) -> None:
    """Serve until the process is stopped. `on_ready` gets the address. Port 0 is any free one."""
    try:
        listening = socket.create_server((LOOPBACK, port))
    except OSError as error:
        fix = "Give another --port, or leave it out."
        raise BacktestError(f"Cannot listen on port {port}: {error.strerror}. {fix}") from None
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = Server(explorer, listening.getsockname()[1])
    config = uvicorn.Config(server.app, log_level="error", lifespan="off", proxy_headers=False)
    try:
        on_ready(server.address)
        with suppress(KeyboardInterrupt):  # the usual way to end it
            uvicorn.Server(config).run([listening])
    finally:
        listening.close()
        server.save_tries()
