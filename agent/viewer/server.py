"""Serves the viewer on loopback, to this machine's own pages only."""

import logging
import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...sensors.errors import HippocamError
from ..agent import Agent
from .api import Api

log = logging.getLogger(__name__)

USUAL_PORT = 8765
LARGEST_REQUEST = 64 * 1024
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """Any web page can send a browser to localhost, or point a name of its own there. Those requests end here."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = {f"{name}:{port}" for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        host, length = headers.get("host"), headers.get("content-length", "0")
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            app = _refusal(403, "only this machine's own page may ask")
        elif "transfer-encoding" in headers or not length.isdecimal() or int(length) > LARGEST_REQUEST:
            app = _refusal(413, f"a request needs a Content-Length of at most {LARGEST_REQUEST} bytes")
        else:
            app = self._app
        await app(scope, receive, send_with_headers)


@contextmanager
def serving(agent: Agent, port: int | None = None, browser: bool = False) -> Iterator[str]:
    """Yields the page's address. Port 0 is any free one."""
    listener = _listener(port)
    port = int(listener.getsockname()[1])
    page = Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    api = Api(agent)
    app = Starlette(
        routes=[*api.routes(), page],
        middleware=[Middleware(Guard, port=port)],
        exception_handlers={HippocamError: _on_fault},
    )
    options = uvicorn.Config(
        app, log_config=None, access_log=False, lifespan="off", ws="none", timeout_graceful_shutdown=2
    )
    server = uvicorn.Server(options)
    thread = threading.Thread(target=server.run, args=([listener],), name="hippocam viewer", daemon=True)
    thread.start()
    address = f"http://127.0.0.1:{port}/"
    log.info("The viewer is at %s", address)
    if browser:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    try:
        # While the browser starts.
        api.current()
        yield address
    finally:
        server.should_exit = True
        thread.join()
        listener.close()


def _listener(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return _listener(0)
        raise HippocamError(f"can't listen on port {port}: {getattr(error, 'strerror', error)}") from error


def _on_fault(_: Request, error: Exception) -> JSONResponse:
    return _refusal(400, str(error))


def _refusal(status: int, cause: str) -> JSONResponse:
    return JSONResponse({"error": cause}, status)
