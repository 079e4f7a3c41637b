"""Checks for a newer release of wakeledger, if the user has set `updates.url`."""

import asyncio
import json
import logging
import re

import httpx

from commands.proxies import route_to
from commands.runtime import Runtime
from eventstore.events.base import HOUR, MINUTE

MAX_ANSWER_BYTES = 5_000_000
_RELEASE = re.compile(r"[0-9]{1,9}(\.[0-9]{1,9}){0,3}")

logger = logging.getLogger(__name__)


class Updates:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._url, self._due, self._latest = "", 0, ""

    def news(self) -> str | None:
        """The latest release, if it is newer than both the running version and the last one announced."""
        state = self._runtime.state
        known = (state.nodes[self._runtime.node].product_version, state.companion.announced or "")
        return self._latest if _numbers(self._latest) > max(map(_numbers, known)) else None

    async def watch(self) -> None:
        while True:
            await self.check()
            await asyncio.sleep(5)

    async def check(self) -> None:
        url, now = self._runtime.settings.updates.url, self._runtime.now()
        if url != self._url:
            self._url, self._due, self._latest = url, now, ""
        if not url or now < self._due:
            return
        try:
            self._latest, self._due = await _latest_at(url), now + 6 * HOUR
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError, ValueError) as error:
            logger.info("Could not check for a new version: %r", error)  # Being offline is normal.
            self._due = now + 30 * MINUTE


async def _latest_at(url: str) -> str:
    body = b""
    async with (
        asyncio.timeout(20),
        httpx.AsyncClient(transport=route_to(url).transport, follow_redirects=True) as client,
        client.stream("GET", url) as response,
    ):
        async for chunk in response.raise_for_status().aiter_bytes():
            if len(body := body + chunk) > MAX_ANSWER_BYTES:
                raise ValueError("the answer is too long")
    match json.loads(body):
        # Accept only digits and dots: the model is shown the version, and pre-releases are not announced.
        case {"version": str(version)} | {"info": {"version": str(version)}} if _RELEASE.fullmatch(version):
            return version
    raise ValueError("the answer names no release")


def _numbers(version: str) -> tuple[int, ...]:
    release = _RELEASE.match(version)
    return (*map(int, release[0].split(".")), 0, 0, 0)[:4] if release else ()
