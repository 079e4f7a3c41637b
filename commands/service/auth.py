"""Who may call what. The agent's shell can reach loopback, and so can any page in the user's browser."""

import hmac
from typing import cast

import msgspec
from litestar.enums import ScopeType
from litestar.types import ASGIApp, Receive, Scope, Send

from commands.home import Home, Role
from projections.language import _

_OPEN_PATHS = ("/healthz",)
# A webhook's address is its secret, and a tunnel brings it in under another host name.
_WEBHOOK_PREFIX = "/hooks/"


class Auth:
    """Wraps the whole application, so that no route can forget it."""

    def __init__(self, app: ASGIApp, home: Home, port: int) -> None:
        self._app = app
        roles: tuple[Role, ...] = ("host", "operator", "viewer")
        self._tokens = {role: f"Bearer {home.secret(role)}".encode() for role in roles}
        self._hosts = {f"{name}:{port}".encode() for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != ScopeType.HTTP or (refusal := self._refusal(scope)) is None:
            return await self._app(scope, receive, send)
        status, message = refusal
        headers = [(b"content-type", b"application/json")]
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send(
            {
                "type": "http.response.body",
                "body": msgspec.json.encode({"error": message}),
                "more_body": False,
            }
        )
        return None

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        path, headers = scope["path"], dict(scope["headers"])
        if path.startswith(_WEBHOOK_PREFIX):
            return None
        host = headers.get(b"host", b"")
        if host not in self._hosts:
            return 403, _("Host: address the service as 127.0.0.1 or localhost, with its port.")
        if headers.get(b"origin", b"http://" + host) != b"http://" + host:
            return 403, _("Origin: only the service's own pages may call it from a browser.")
        if path in _OPEN_PATHS:
            return None
        offered = headers.get(b"authorization", b"")
        role = next(
            (role for role, token in self._tokens.items() if hmac.compare_digest(token, offered)), None
        )
        if role is None:
            return 401, _(
                "Authorization: send `Bearer` and a token from the tokens folder of wakeledger's home."
            )
        if role not in _roles_for(path, cast(str, scope.get("method"))):
            return 403, _("Authorization: the {role} token may not do this.").format(role=role)
        return None


def _roles_for(path: str, method: str) -> tuple[Role, ...]:
    # As the router does, so that no spelling of a path reaches a route under another role.
    if path.strip().strip("/").startswith("host"):
        return ("host",)
    return ("operator", "viewer") if method in ("GET", "HEAD") else ("operator",)
