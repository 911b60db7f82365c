"""The page's few files over HTTP. Everything else travels on one WebSocket."""

import json
import logging
from collections.abc import Awaitable, Callable
from functools import cache
from http import HTTPStatus
from importlib.resources import files

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from surfaces.display.gate import Gate
from surfaces.display.view import View

MAX_MESSAGE_BYTES = 16_000
MAX_SCREENS = 32

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_NOTHING_ELSE = "default-src 'none'; base-uri 'none'; form-action 'none'"
# `frame-src` also stops a custom widget from taking its data away by navigating.
_PAGE_POLICY = (
    f"{_NOTHING_ELSE}; script-src 'self'; style-src 'self'; img-src 'self' data:;"
    " connect-src 'self'; frame-src 'self'; frame-ancestors 'none'"
)
_FRAME_POLICY = (
    f"{_NOTHING_ELSE}; sandbox allow-scripts; script-src 'unsafe-inline';"
    " style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
)

# The library logs each port scan and dropped tablet as an error.
_quiet = logging.getLogger(f"{__name__}.connections")
_quiet.disabled = True


async def open_site(
    host: str,
    port: int,
    gate: Gate,
    first_view: Callable[[], View],
    attend: Callable[[ServerConnection], Awaitable[None]],
) -> Server:
    def answer(connection: ServerConnection, request: Request) -> Response | None:
        path, objection = request.path.partition("?")[0], gate.objection(request)
        if objection and (objection[0] != HTTPStatus.UNAUTHORIZED or path == "/live"):
            return connection.respond(*objection)
        if path == "/live":
            full = len(server.connections) >= MAX_SCREENS
            busy = HTTPStatus.SERVICE_UNAVAILABLE, f"Nora serves {MAX_SCREENS} screens at most."
            return connection.respond(*busy) if full else None
        if path != "/":  # Scripts and styles, which are the same in every Nora.
            return _file(path[1:]) or connection.respond(HTTPStatus.NOT_FOUND, "No such page.")
        if objection:
            return _response("door.html", _pages()["door.html"], HTTPStatus.UNAUTHORIZED)
        if token := gate.token_in_old_cookie(request):
            response = connection.respond(HTTPStatus.SEE_OTHER, "")
            response.headers["Location"] = f"/?token={token}"
            response.headers["Set-Cookie"] = f"{gate.old_cookie_name}=; Max-Age=0; Path=/"
            return response
        page = _pages()["index.html"].replace("</head>", '<script src="door.js"></script></head>')
        view = json.dumps(first_view()).replace("<", "\\u003c")
        return _response("index.html", page.replace("FIRST_VIEW", view))

    server = await serve(
        attend,
        host,
        port,
        process_request=answer,
        server_header=None,
        compression=None,
        max_size=MAX_MESSAGE_BYTES,
        close_timeout=2,
        logger=_quiet,
    )
    return server


def port_of(server: Server) -> int:
    return int(server.sockets[0].getsockname()[1])


@cache
def _pages() -> dict[str, str]:
    folders = (files(__package__) / name for name in ("page", "door"))
    return {file.name: file.read_text("utf-8") for folder in folders for file in folder.iterdir()}


def _file(name: str) -> Response | None:
    served = _pages().keys() - {"index.html", "door.html"}
    return _response(name, _pages()[name]) if name in served else None


def _response(name: str, text: str, status: HTTPStatus = HTTPStatus.OK) -> Response:
    body = text.encode()
    headers = {
        "Content-Type": f"{_TYPES[name.rpartition('.')[2]]}; charset=utf-8",
        "Content-Length": str(len(body)),
        "Content-Security-Policy": _FRAME_POLICY if name == "frame.html" else _PAGE_POLICY,
        "X-Content-Type-Options": "nosniff",
        "X-DNS-Prefetch-Control": "off",
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-store",
        "Connection": "close",
    }
    return Response(status, status.phrase, Headers(headers), body)
