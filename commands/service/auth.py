"""The check of who may call which route.

Listening only on loopback is not enough: the agent's shell can reach loopback, and so can any page in the
user's browser.
"""

import hmac
from typing import cast, get_args

import msgspec
from litestar.enums import ScopeType
from litestar.types import ASGIApp, Receive, Scope, Send

from commands.clock import wall_clock
from commands.home import Home, Role
from commands.service.tickets import PanelTokens
from projections.language import _

# Paths that need no token. The panel's own files hold no data, and its sign-in checks a one-time code.
_OPEN_AREAS = ("healthz", "", "panel")
# A webhook's address is its secret, and a tunnel brings it in under another host name.
_WEBHOOK_PREFIX = "/hooks/"


class Auth:
    """Middleware that checks Host, Origin and token. It wraps the whole app, so no route can skip it."""

    def __init__(self, app: ASGIApp, home: Home, port: int) -> None:
        self._app = app
        self._tokens: dict[Role, bytes] = {role: home.secret(role).encode() for role in get_args(Role)}
        self._panel_tokens = PanelTokens(home)
        self._hosts = {f"{name}:{port}".encode() for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != ScopeType.HTTP or (refusal := self._refusal(scope)) is None:
            return await self._app(scope, receive, send)
        status, message = refusal
        headers = [(b"content-type", b"application/json")]
        if status == 401:
            headers.append((b"www-authenticate", b"Bearer"))
        await send({"type": "http.response.start", "status": status, "headers": headers})
        body = msgspec.json.encode({"error": message})
        await send({"type": "http.response.body", "body": body, "more_body": False})
        return None

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        if scope["path"].startswith(_WEBHOOK_PREFIX):
            return None
        headers = dict(scope["headers"])
        host = headers.get(b"host", b"")
        if host not in self._hosts:
            return 403, _("Host: address the service as 127.0.0.1 or localhost, with its port.")
        if headers.get(b"origin", b"http://" + host) != b"http://" + host:
            return 403, _("Origin: only the service's own pages may call it from a browser.")
        # Split as the router does, so that no spelling of a path reaches a route under another role.
        path = [part for part in scope["path"].strip().split("/") if part] or [""]
        if path[0] in _OPEN_AREAS:
            return None
        scheme, _space, offered = headers.get(b"authorization", b"").partition(b" ")
        return self._token_refusal(
            offered if scheme.lower() == b"bearer" else b"", cast(str, scope.get("method")), path
        )

    def _token_refusal(self, offered: bytes, method: str, path: list[str]) -> tuple[int, str] | None:
        role = next((role for role, own in self._tokens.items() if hmac.compare_digest(own, offered)), None)
        if role is None:
            role = self._panel_tokens.role_of(offered, wall_clock())
            # A panel token may not ask for a new link, or its holder could stay signed in for ever.
            if role and (path[0] != "v1" or path[1:] == ["actions", "panel"]):
                return 403, _("Authorization: the panel's token may not do this.")
        if role is None:
            return 401, _(
                "Authorization: send `Bearer` and a token from the tokens folder of wakeledger's home."
            )
        if role not in _roles_for(path[0], method):
            return 403, _("Authorization: the {role} token may not do this.").format(role=role)
        return None


def _roles_for(area: str, method: str) -> tuple[Role, ...]:
    if area == "host":
        return ("host",)
    return ("operator", "viewer") if method in ("GET", "HEAD") else ("operator",)
