"""The HTTP client that reads from a Technocore server, using only a share of the server's read budget.

On a Technocore server a GET can write: `/r/demo/say/bot/hello` posts, even with the slashes escaped.
So every room name is checked whole before it enters a path, and no redirect is followed.
"""

import asyncio
import logging
import secrets
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import httpx
import msgspec
from msgspec.structs import replace

from commands.config.watching import RoomName, TechnocoreSettings
from commands.decide.base import Rejected
from commands.proxies import route_to
from commands.triggers.rooms.protocol import (
    PAGE_LIMIT,
    AgentCard,
    Config,
    Export,
    Message,
    Page,
    ServerSettings,
    mended,
)
from projections.language import _

T = TypeVar("T")

READ_SECONDS = 30
EXPORT_SECONDS = 120
MAX_PAGE_BYTES = 4 << 20
FULL_PAGE_BYTES = 1 << 19  # The server stops scanning a room at about twice this.
MAX_RETRY_AFTER_SECONDS = 600

# httpx logs each URL at INFO, and an unlisted room's name is its only secret.
logging.getLogger("httpx").setLevel(logging.WARNING)


class TechnocoreError(Exception):
    """A read failed. The message holds no room name and nothing that the server wrote."""


class NotFound(TechnocoreError):
    """This version of the server has no such route."""


class _Reply(NamedTuple):
    body: bytes
    headers: httpx.Headers
    capped: bool


def room_name(text: str) -> str:
    try:
        return str(msgspec.convert(text, RoomName))
    except msgspec.ValidationError:
        raise Rejected(
            _(
                "room: {name} is not a room name. Use 1 to 48 lower-case letters, digits, - and _, "
                "starting with a letter or digit."
            ).format(name=ascii(text[:60]))
        ) from None


class Client:
    def __init__(
        self, settings: TechnocoreSettings, transport: httpx.AsyncBaseTransport | None = None
    ) -> None:
        self.server_settings = ServerSettings()
        self._settings = settings
        try:
            self._http = httpx.AsyncClient(
                base_url=settings.origin,
                transport=transport or route_to(settings.origin).transport,
                timeout=None,  # Each request has one deadline, which a trickling reply cannot renew.
                headers={"accept-encoding": "gzip", "user-agent": "wakeledger"},
            )
        except (httpx.InvalidURL, ValueError, ImportError) as error:
            raise TechnocoreError(
                _("technocore.origin, or the proxy for it, cannot be used: {why}").format(why=error)
            ) from error
        self._now = asyncio.get_running_loop().time
        self._budget_lock = asyncio.Lock()
        self._one_export = asyncio.Lock()
        self._spent_until = self._paused_until = self._now()

    @property
    def reads_per_minute(self) -> float:
        return self.server_settings.rate_read * self._settings.read_budget_fraction

    async def aclose(self) -> None:
        await self._http.aclose()

    async def learn_server_settings(self) -> None:
        """Fetch the settings that the server publishes. Servers before 0.9.7 give them in `agent.json`."""
        try:
            self.server_settings = _decode((await self._get("/config")).body, Config).settings
        except NotFound:
            stated = _decode((await self._get("/.well-known/agent.json")).body, AgentCard).limits
            self.server_settings = ServerSettings(stated.reads_per_minute_per_ip, stated.long_poll_seconds)

    async def read(self, room: str, since: int | None, *, limit: int = PAGE_LIMIT, wait: float = 0) -> Page:
        path = f"/r/{room_name(room)}"
        query = {"format": "json", "limit": str(limit)}
        if since is not None:
            query["since"] = str(since)
        # Only a read that does not wait can be cached. A random `n` makes its URL new to every cache.
        query |= {"wait": f"{wait:g}"} if wait else {"n": secrets.token_hex(6)}
        await self._wait_for_budget()
        asked_at = self._now()
        reply = await self._get(path, query, seconds=READ_SECONDS + wait)
        page = _decode_page(reply.body)
        if page.room != room:
            raise TechnocoreError(_("the server answered for another room"))
        _check_order(page.messages)
        # An old server does not say that it refused to wait. An early answer is the only sign.
        held = page.wait_held is not False and self._now() - asked_at >= wait / 2
        full = len(page.messages) >= limit or len(reply.body) > FULL_PAGE_BYTES
        return replace(page, since=since, full=full, wait_held=held)

    async def export(self, room: str) -> Export:
        path = f"/r/{room_name(room)}/export"
        async with self._one_export:
            await self._wait_for_budget()
            reply = await self._get(path, seconds=EXPORT_SECONDS, max_bytes=self._settings.backfill_bytes)
        *lines, _unfinished = reply.body.split(b"\n")
        messages = _decode_lines(lines)
        _check_order(messages)
        generation = reply.headers.get("x-room-generation")
        return Export(messages, _decode(generation.encode(), int) if generation else None, reply.capped)

    async def _wait_for_budget(self) -> None:
        """Wait until our share of the read budget allows a read. Up to a minute's share can be saved."""
        async with self._budget_lock:
            cost = 60 / self.reads_per_minute
            self._spent_until = max(self._spent_until, self._now()) + cost
            while (delay := max(self._spent_until - max(60, cost), self._paused_until) - self._now()) > 0.001:
                await asyncio.sleep(delay)

    async def _get(
        self,
        path: str,
        query: dict[str, str] | None = None,
        *,
        seconds: float = READ_SECONDS,
        max_bytes: int = MAX_PAGE_BYTES,
    ) -> _Reply:
        if self._http.is_closed:
            raise TechnocoreError(_("the watches or their settings changed during the read"))
        body = bytearray()
        try:
            async with asyncio.timeout(seconds), self._http.stream("GET", path, params=query) as response:
                self._check_status(response)
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > max_bytes:
                        break
        except (httpx.HTTPError, TimeoutError) as error:
            raise TechnocoreError(
                _("the server cannot be reached ({cause})").format(cause=type(error).__name__)
            ) from error
        return _Reply(bytes(body[:max_bytes]), response.headers, capped=len(body) > max_bytes)

    def _check_status(self, response: httpx.Response) -> None:
        if response.status_code == 429:
            stated = response.headers.get("retry-after", "")
            seconds = min(float(stated), MAX_RETRY_AFTER_SECONDS) if stated.isdecimal() else 60
            self._paused_until = self._now() + seconds + 0.5  # The server rounds to the nearest second.
        if response.status_code != 200:
            error = NotFound if response.status_code == 404 else TechnocoreError
            raise error(_("the server answered HTTP {status}").format(status=response.status_code))


def _decode(body: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise TechnocoreError(_("the server's answer is not Technocore's JSON")) from error


def _decode_page(body: bytes) -> Page:
    try:
        return _decode(body, Page)
    except TechnocoreError:
        page = _decode(body, dict[str, Any])
        if not (isinstance(records := page.get("messages"), list) and (messages := mended(records))):
            raise
        return _decode(msgspec.json.encode(page | {"messages": messages}), Page)


def _decode_lines(lines: Sequence[bytes]) -> tuple[Message, ...]:
    try:
        return _decode(b"[%b]" % b",".join(lines), tuple[Message, ...])
    except TechnocoreError:
        records = []
        for line in lines:
            with suppress(TechnocoreError):
                records.append(_decode(line, dict))
        if messages := mended(records):
            return messages
        raise


def _check_order(messages: Sequence[Message]) -> None:
    if any(before.seq >= after.seq for before, after in pairwise(messages)):
        raise TechnocoreError(_("the server's messages are out of order"))
