"""Speaking to an ntfy server. Every connection is outgoing, so no port has to be open.

httpx puts the URL, and so the topic, into its errors. None of them may leave this module.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

import httpx
import msgspec
from msgspec import Struct

from commands.decide.base import Rejected
from commands.notify.addresses import Phone, SendFailed
from commands.proxies import route_to
from projections.language import _
from projections.views.notify.messages import Message

DEADLINE_SECONDS = 20
SILENCE_SECONDS = 120  # The server sends a keepalive every 45 seconds.
_PRIORITIES = {"silent": 2, "usual": 3, "urgent": 4}


class _Line(Struct):
    event: str
    message: str = ""


def server_named(text: str) -> str:
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text.strip())
        plain = not (url.userinfo or url.query or url.fragment) and (url.port or 0) < 2**16
        if url.scheme in ("http", "https") and url.host and plain:
            return str(url).rstrip("/")
    raise Rejected(_("server: give an address like https://ntfy.example.org, with no password or query."))


async def publish(phone: Phone, message: Message, name: str | None, buttons: Mapping[str, str]) -> None:
    """`buttons` has each label with its code. A message replaces an earlier one of the same `name`."""
    # A button leaves its message in place. We withdraw it, and so show that the tap has arrived.
    actions = [
        {
            "action": "http",
            "label": label,
            "method": "POST",
            "url": f"{phone.server}/{phone.answers}",
            "body": code,
        }
        for label, code in buttons.items()
    ]
    body = {
        "topic": phone.topic,
        "title": message.title,
        "message": message.body,
        "priority": _PRIORITIES[message.urgency],
        "actions": actions,
        **({"sequence_id": name} if name else {}),
    }
    async with _client(phone, DEADLINE_SECONDS) as client:
        response = (await client.post(f"{phone.server}/", json=body)).raise_for_status()
        _LINES.decode(response.content)  # A server that is not ntfy may answer anything with 200.


async def withdraw(phone: Phone, name: str) -> None:
    async with _client(phone, DEADLINE_SECONDS) as client:
        response = await client.delete(f"{phone.server}/{phone.topic}/{name}")
        if response.status_code not in (404, 405):  # An older server cannot withdraw, and never will.
            response.raise_for_status()


async def answers(phone: Phone) -> AsyncGenerator[str, None]:
    """What is posted to the topic for answers, beginning with all that the server has kept.

    An empty text is a sign of life.
    """
    url = f"{phone.server}/{phone.answers}/json?since=all"
    async with _client(phone, None) as client, client.stream("GET", url) as response:
        async for line in response.raise_for_status().aiter_lines():
            yield _LINES.decode(line).message


_LINES = msgspec.json.Decoder(_Line)


@asynccontextmanager
async def _client(phone: Phone, deadline: float | None) -> AsyncIterator[httpx.AsyncClient]:
    try:
        route = route_to(phone.server)
    except ValueError as error:
        raise SendFailed("unreachable", detail=str(error)) from None
    timeout = httpx.Timeout(DEADLINE_SECONDS, read=SILENCE_SECONDS)
    try:
        async with (
            asyncio.timeout(deadline),
            httpx.AsyncClient(transport=route.transport, timeout=timeout) as client,
        ):
            yield client
    except httpx.HTTPStatusError as error:
        raise SendFailed("refused", error.response.status_code) from None
    except (TimeoutError, httpx.TimeoutException):
        raise SendFailed("timeout") from None
    except httpx.HTTPError as error:
        detail = str(error).replace(phone.topic, "…").replace(phone.answers, "…")
        raise SendFailed("unreachable", detail=detail) from None
    except msgspec.DecodeError:
        raise SendFailed("failed", detail=_("The answer was not that of an ntfy server.")) from None
