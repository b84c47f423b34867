"""The web server of `lifeplane view`.

Any page that the user has open can send requests to loopback, and so can other users of the
machine. So every request needs the secret token, must name loopback as its Host (against DNS
rebinding) and, if it has an Origin, must come from our own page.
"""

from __future__ import annotations

import asyncio
import re
import secrets
import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from string import Template
from tempfile import TemporaryDirectory

import uvicorn
from starlette.applications import Starlette
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.websockets import WebSocket, WebSocketDisconnect

from lifeplane.errors import InputError, LifeError
from lifeplane.view.studio import browser_files
from lifeplane.view.studio.messages import MAX_HEADER_BYTES
from lifeplane.view.studio.session import Session

UPLOAD_LIMIT = 64 << 20

_LOOPBACK = "127.0.0.1"
# Any port will do, so that the studio can be reached through an SSH tunnel.
_OUR_HOSTS = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?")
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

_REDIRECT = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={url}">
<title>lifeplane</title>
<a href="{url}">Open the studio</a>
"""


class Server:
    """Listens as soon as it is made, so `url` can be opened before `run` is called."""

    def __init__(self, session: Session, port: int = 0) -> None:
        self._session = session
        self._files = browser_files()
        self._token = secrets.token_hex(24)
        self._socket = _listen(port)
        self.url = f"http://{_LOOPBACK}:{self._socket.getsockname()[1]}/?token={self._token}"
        routes = [
            Route("/", self._page),
            # The token is part of the path, since an ES module's relative imports drop the query.
            Route("/static/{token}/{name}", self._static_file),
            WebSocketRoute("/socket", self._websocket),
        ]
        config = uvicorn.Config(
            Starlette(routes=routes),
            log_config=None,
            log_level="error",
            lifespan="off",
            proxy_headers=False,
            workers=1,  # Or else WEB_CONCURRENCY decides.
            ws_max_size=session.upload_limit + MAX_HEADER_BYTES,
            ws_per_message_deflate=False,
            ws_ping_timeout=None,  # Through a slow tunnel, the answer waits behind a large file.
            timeout_graceful_shutdown=1,
        )
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until Ctrl-C or `stop`."""
        try:
            self._uvicorn.run([self._socket])
        finally:
            self._socket.close()
            self._session.close()

    @contextmanager
    def shown_in_browser(self) -> Iterator[None]:
        """Open the page by way of a private file, since every user can read a command line."""
        with TemporaryDirectory(prefix="lifeplane-") as folder:
            path = Path(folder, "studio.html")
            path.write_text(_REDIRECT.format(url=self.url), encoding="utf-8")
            # Some browsers don't return until they are closed.
            threading.Thread(target=webbrowser.open, args=(path.as_uri(),), daemon=True).start()
            yield

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    def _refusal(self, request: HTTPConnection) -> str | None:
        host = request.headers.get("host", "")
        if not _OUR_HOSTS.fullmatch(host):
            return f"The studio answers only as {_LOOPBACK} or localhost."
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "The studio answers only its own page."
        token = request.path_params.get("token") or request.query_params.get("token", "")
        if not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            return "The token is missing or wrong. Open the address that 'lifeplane view' printed."
        return None

    async def _page(self, request: Request) -> Response:
        if refusal := self._refusal(request):
            return PlainTextResponse(refusal, 403, _HEADERS)
        page = Template(self._files["index.html"]).substitute(token=self._token)
        return HTMLResponse(page, headers=_HEADERS)

    async def _static_file(self, request: Request) -> Response:
        if refusal := self._refusal(request):
            return PlainTextResponse(refusal, 403, _HEADERS)
        name = request.path_params["name"]
        media_type = _MEDIA_TYPES.get(PurePath(name).suffix)
        if name not in self._files or media_type is None:
            return PlainTextResponse("Not Found", 404, _HEADERS)
        return Response(self._files[name], headers=_HEADERS, media_type=media_type)

    async def _websocket(self, websocket: WebSocket) -> None:
        if self._refusal(websocket):
            await websocket.close(WS_1008_POLICY_VIOLATION)
            return
        await websocket.accept()
        loop = asyncio.get_running_loop()
        outbox: asyncio.Queue[bytes] = asyncio.Queue()

        def send(data: bytes) -> None:
            with suppress(RuntimeError):  # The server has stopped.
                loop.call_soon_threadsafe(outbox.put_nowait, data)

        feed = self._session.connect(send)
        sender = asyncio.create_task(_deliver(outbox, websocket))
        try:
            while (event := await websocket.receive())["type"] == "websocket.receive":
                self._session.receive(feed, event.get("bytes") or b"")
        except InputError as error:
            await websocket.close(WS_1008_POLICY_VIOLATION, ascii(str(error))[1:-1][:120])
        finally:
            sender.cancel()
            self._session.disconnect(feed)


async def _deliver(outbox: asyncio.Queue[bytes], websocket: WebSocket) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):
        while True:
            await websocket.send_bytes(await outbox.get())


def _listen(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"a port is a number up to 65535, not {port}")
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0].lower()
        raise LifeError(
            f"can't listen on port {port}: {cause}; choose another, or leave out --port"
        ) from None
    # Connections inherit this. Without it, Nagle's algorithm delays small frames by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
