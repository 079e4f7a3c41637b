"""Runs the real service for the demo: on a simulated clock for the night, and then on the real clock."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_type_hints

import httpx
import msgspec

from commands.checkpoints.feature import feature as checkpoints
from commands.clock import wall_clock
from commands.config.reading import read_settings
from commands.demo import night
from commands.demo.host import SimulatedHost
from commands.demo.project import create_shop
from commands.demo.room import Room
from commands.dispatch import Dispatcher
from commands.home import Home
from commands.hosts.routes import Host
from commands.runtime import Runtime
from commands.service.assembly import FEATURES, Service
from commands.service.hosts import TOOLS_BY_HOST
from eventstore.events.base import DAY, HOUR, MINUTE, SECOND
from eventstore.urls import file_url
from eventstore.writer import open_writer

# Whatever keys and settings the user has, the demo contacts no outside service.
_CONFIG = """
language = "{language}"
time_zone = "Etc/GMT{west:+d}"
judge.enabled = false
technocore.preview_chars = 200
technocore.origin = "http://127.0.0.1:9"
"""
_COMPARING_SECONDS = 120


@dataclass(frozen=True)
class ScratchHome(Home):
    kept_log: Path | None = None

    @property
    def log_url(self) -> str:
        """The demo's own log. WAKELEDGER_DB is ignored, so the demo never touches the user's log."""
        return file_url(self.kept_log or self.path / "log.db")


class Stage:
    """Sets the demo's clock and plays the night.

    The night ends at the latest full hour. The configured time zone is whichever one has morning at that
    hour.
    """

    def __init__(self, home: ScratchHome, shop: Path, language: str = "auto") -> None:
        self._home, self._shop = home, shop
        self._ends = wall_clock() // HOUR * HOUR
        self._now = self._instant(night.BEGINS)
        self.host = SimulatedHost(self._send, self._work)
        west = (self._ends - _time_of_day(night.ENDS) + 12 * HOUR) % DAY // HOUR - 12
        home.write(home.config, _CONFIG.format(west=west, language=language))

    async def play_night(self) -> None:
        with open_writer(self._home.log_url) as writer:
            self._service = Service(
                Runtime(self._home, Dispatcher(writer, "laptop", lambda: self._now), TOOLS_BY_HOST)
            )
            self._routes = Host(self._service).routes
            await self._service.load(read_settings(self._home.config))
            await self.host.hello()
            # Only the checkpoints work in the background. A watcher would look for the room's server.
            copies = self._service.features[FEATURES.index(checkpoints)]
            assert copies.background
            comparing = asyncio.ensure_future(copies.background())
            try:
                room = Room(self._service.runtime, "shop-support")
                await night.play(self.host, room, create_shop(self._shop), self._until)
            finally:
                comparing.cancel()
                copies.close()

    async def play_on(self, url: str) -> None:
        """Keep acting as the running service's host, so that a call approved in the panel is retried."""
        headers = {"Authorization": f"Bearer {self._home.secret('host')}"}
        async with httpx.AsyncClient(base_url=url, headers=headers, timeout=60, trust_env=False) as client:

            async def send(route: str, request: Any) -> Any:
                response = await client.post(f"/host/{route}", content=msgspec.json.encode(request))
                answer = get_type_hints(self._routes[route])["return"]
                return msgspec.json.decode(response.raise_for_status().content, type=answer)

            self.host.send, self.host.work = send, lambda seconds: asyncio.sleep(min(seconds / 50, 1))
            orders = ""
            with suppress(httpx.TransportError):  # The service has stopped.
                while True:
                    orders = await self.host.obey(orders)

    async def _send(self, route: str, request: Any) -> Any:
        return await self._routes[route](request)

    async def _work(self, seconds: int) -> None:
        self._now += seconds * SECOND

    async def _until(self, time: str) -> None:
        while self._now < self._instant(time):
            await self._service.tick()
            await self.host.obey()
            await self._compared()
            self._now += MINUTE - self._now % MINUTE

    async def _compared(self) -> None:
        """Hold the clock while a turn's files are compared, which takes real time."""
        runtime = self._service.runtime
        async with asyncio.timeout(_COMPARING_SECONDS):
            while runtime.state.checkpoints.unfinished():
                await runtime.changed(1)

    def _instant(self, time: str) -> int:
        return self._ends - (_time_of_day(night.ENDS) - _time_of_day(time)) % DAY


def _time_of_day(time: str) -> int:
    return int(time[:2]) * HOUR + int(time[3:]) * MINUTE
