"""Serves the bridge's protocol over HTTP.

Every tool call and model step waits for one of these routes. They need nothing of the web framework, so
they are answered ahead of it, which saves its share of each round trip.
"""

from collections.abc import Awaitable, Callable
from typing import Any, get_type_hints

import msgspec
from litestar.enums import ScopeType
from litestar.types import ASGIApp, Receive, Scope, Send

from commands.hosts import protocol
from commands.hosts.routes import Host
from projections.language import _

MAX_BODY_BYTES = 16 << 20

# The status and the message with which to answer an error that a request to a path raised.
Explain = Callable[[str, Exception], tuple[int, str]]

_decode_carried = msgspec.json.Decoder(protocol.Carried).decode


class HostRoutes:
    """Middleware that answers `POST /host/<route>`, and passes every other request on to `app`."""

    def __init__(self, app: ASGIApp, host: Host, explain: Explain) -> None:
        self._app, self._explain = app, explain
        self._routes = {f"/host/{name}": _served(host, name) for name in host.routes}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_post = scope["type"] == ScopeType.HTTP and scope["method"] == "POST"
        if not is_post or (route := self._routes.get(scope["path"])) is None:
            return await self._app(scope, receive, send)
        body, more = bytearray(), True
        while more and len(body) <= MAX_BODY_BYTES:
            message = await receive()
            if message["type"] != "http.request":
                return None  # The bridge hung up.
            body += message["body"]
            more = message.get("more_body", False)
        if len(body) > MAX_BODY_BYTES:
            too_large = _("The body is over the limit of {most} bytes.").format(most=MAX_BODY_BYTES)
            return await _respond(send, 413, {"error": too_large})
        try:
            return await _respond(send, 200, await route(body))
        except Exception as error:  # noqa: BLE001 - it is the answer
            status, cause = self._explain(scope["path"], error)
            return await _respond(send, status, {"error": cause})


def _served(host: Host, name: str) -> Callable[[bytearray], Awaitable[Any]]:
    """A route that takes a body, which is decoded as the type of the route's parameter."""
    route = host.routes[name]
    decode = msgspec.json.Decoder(next(iter(get_type_hints(route).values()))).decode

    async def serve(body: bytearray) -> Any:
        request = decode(body)
        if name in protocol.CARRYING_ROUTES and (events := _decode_carried(body).events):
            await host.routes["observe"](protocol.Observe(events))
        return await route(request)

    return serve


async def _respond(send: Send, status: int, answer: object) -> None:
    body = msgspec.json.encode(answer)
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body, "more_body": False})
