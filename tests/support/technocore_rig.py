"""The real room scheduler against the fake server, with a dict where the log would be."""

import asyncio
from collections import defaultdict
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from commands.config.watching import TechnocoreSettings
from commands.triggers.rooms.client import Client
from commands.triggers.rooms.watcher import Watcher


class Notice(NamedTuple):
    time: float
    session: str
    news: dict  # By room.


def seqs(news):
    return [seq for first, last in news.spans for seq in range(first, last + 1)]


class Rig:
    def __init__(self, transport, **settings):
        self.policy = TechnocoreSettings(**{"origin": "http://127.0.0.1", **settings})
        self.cursors = {}
        self.notices = []
        self.reports = defaultdict(list)
        self._transport = transport
        self._task = None

    def follow(self, session, *rooms, cursor=None):
        for room in rooms:
            self.cursors[session, room] = cursor
            self.watcher.follow(f"{session}/{room}", room, session, cursor)

    def announced(self, session, room):
        return [seq for report in self.reports[session, room] for seq in seqs(report.news)]

    def gaps(self, session, room):
        return [
            (g.first, g.last, g.reason) for report in self.reports[session, room] for g in report.news.gaps
        ]

    def start(self):
        self._client = Client(self.policy, self._transport)
        self.watcher = Watcher(self._client, self.policy, self._report)
        for (session, room), cursor in self.cursors.items():
            self.follow(session, room, cursor=cursor)
        self._task = asyncio.create_task(self.watcher.run())

    async def stop(self):
        self._task.cancel()
        with suppress(asyncio.CancelledError):
            await self._task
        await self._client.aclose()

    async def _report(self, reports):
        news = {}
        for report in reports:
            session, room = report.trigger.split("/")
            self.cursors[session, room] = report.cursor
            if report.news:
                self.reports[session, room].append(report)
                news[room] = report.news
        if news:
            self.notices.append(Notice(asyncio.get_running_loop().time(), session, news))


@asynccontextmanager
async def watching(transport, **settings):
    rig = Rig(transport, **settings)
    rig.start()
    try:
        yield rig
    finally:
        await rig.stop()
