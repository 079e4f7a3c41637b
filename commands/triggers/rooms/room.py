"""Reading one room. Each read is shared by all the subscriptions that follow the room."""

import asyncio
import random
from math import inf

from msgspec.structs import replace

from commands.config.watching import TechnocoreSettings
from commands.triggers.rooms import reconcile
from commands.triggers.rooms.cadence import Follower
from commands.triggers.rooms.client import Client, NotFound, TechnocoreError
from commands.triggers.rooms.protocol import PAGE_LIMIT, Page
from commands.triggers.rooms.reconcile import Need, Progress
from eventstore.events.watches import Cursor

PROBE_SECONDS = 300
EXPORT_TRIES = 6


def backoff(failures: int) -> float:
    return float(min(0.5 * 2 ** min(failures - 1, 7), 60) * random.uniform(0.8, 1.2))


class Room:
    def __init__(self, name: str, client: Client, settings: TechnocoreSettings) -> None:
        self.name = name
        self.followers: list[Follower] = []
        self.error: str | None = None
        self.busy_reads = 0  # Reads in a row that brought messages.
        self._now = asyncio.get_running_loop().time
        self.read_at = self._probed_at = self._now()
        self.retry_at = self.export_at = -inf
        self._client, self._settings = client, settings
        self._rate = 0.0  # Messages a second.
        self._gone = False
        self.failures = self._export_failures = 0

    @property
    def need(self) -> Need:
        return max(
            (f.progress.need if f.progress else Need.NEWEST for f in self.followers), default=Need.NOTHING
        )

    @property
    def has_holes(self) -> bool:
        return any(cursor.holes for cursor in self._cursors().values())

    @property
    def backfill_is_prompt(self) -> bool:
        """Whether the room has holes that an export should fill soon, since no export has failed yet."""
        return self.has_holes and not self._export_failures

    def check_at(self) -> float:
        """When to make a read that does not wait: at once to settle a doubt, or after a long silence."""
        if self.need:
            return -inf
        return self._probed_at + PROBE_SECONDS if self._lowest_head() and not self._gone else inf

    def paced_read_at(self) -> float | None:
        """When to read a busy room next, or None if the room should be long-polled as usual.

        While no follower may be sent a notice, a busy room needs no long poll. One read just before the next
        notice is enough, or an earlier one if the messages would overflow a page.
        """
        settings = self._settings
        wanted = (
            min((f.audience.ready_at(f) for f in self.followers), default=inf) - settings.flood_lead_seconds
        )
        soonest = self.read_at + settings.flood_min_seconds
        if not (settings.flood_pacing and self.busy_reads > 1 and wanted > soonest):
            return None
        page_fills = self.read_at + min(0.75 * PAGE_LIMIT / self._rate, settings.wait_seconds)
        return max(soonest, min(wanted, page_fills))

    async def wait(self, seconds: float) -> bool:
        """Long-poll the room. Returns false if the server refused to wait and had nothing new."""
        # An empty room may restart at seq 1, and only a read from 0 would see that.
        page = await self._try_read(0 if self._gone else self._lowest_head(), wait=seconds)
        return not page or bool(self.busy_reads or page.wait_held)

    async def check(self) -> None:
        if self.need is Need.NEWEST:
            await self._try_read(None, limit=1)
        else:
            await self._try_read(max(0, self._lowest_head() - 1))

    async def _read(self, since: int | None, *, limit: int = PAGE_LIMIT, wait: float = 0) -> Page:
        asked, paced = self._cursors(), self.paced_read_at() is not None
        unstarted = [follower for follower in self.followers if not follower.progress]
        page = await self._client.read(self.name, since, limit=limit, wait=wait)
        now, most = self._now(), 0
        for follower, progress, cursor in self._current_progress(asked):
            # If another reply moved the cursor meanwhile, this one may be the older of the two.
            if _place(cursor) == _place(progress.cursor) and (since or 0) <= cursor.head:
                after = reconcile.on_page(progress, page)
                # Messages found by a paced read may have been waiting since the previous read.
                follower.advance(after, self.read_at if paced else now)
                most = max(most, after.cursor.head - cursor.head)
        for follower in unstarted if since is None else ():
            follower.progress = Progress(reconcile.start_now(page))
        self.busy_reads, self._rate = self.busy_reads + 1 if most else 0, most / max(now - self.read_at, 0.5)
        self._gone = not page.messages and (self._gone or not since)
        self.read_at, self.error = now, None
        if self.busy_reads or not wait:
            self._probed_at = now
        return page

    async def backfill(self) -> None:
        asked = {follower: cursor for follower, cursor in self._cursors().items() if cursor.holes}
        try:
            export = await self._client.export(self.name)
        except NotFound:
            self._export_failures = EXPORT_TRIES
        except TechnocoreError as error:
            self.error = str(error)
        else:
            for follower, progress, cursor in self._current_progress(asked):
                after = reconcile.on_export(progress, export, cursor, self._settings.backfill_records)
                follower.advance(after, self._now())
        left = any(
            set(cursor.holes) & set(now.cursor.holes) for _, now, cursor in self._current_progress(asked)
        )
        self._export_failures = self._export_failures + 1 if left else 0
        if self._export_failures >= EXPORT_TRIES:
            self._export_failures = 0
            for follower, progress, cursor in self._current_progress(asked):
                follower.advance(reconcile.give_up(progress, cursor), self._now())
        elif left:
            self.export_at = self._now() + 4 * backoff(self._export_failures)

    async def _try_read(self, since: int | None, *, limit: int = PAGE_LIMIT, wait: float = 0) -> Page | None:
        page = None
        try:
            page = await self._read(since, limit=limit, wait=wait)
        except TechnocoreError as error:
            self.error, self.busy_reads = str(error), 0
            # After an outage the server may have a different room under this name, so check the anchor.
            for follower, progress, _ in self._current_progress(self._cursors()):
                follower.progress = replace(progress, need=max(progress.need, Need.PROBE))
        in_doubt = not page or any(f.progress.need for f in self.followers if f.progress)
        self.failures = self.failures + 1 if in_doubt else 0
        self.retry_at = self._now() + backoff(self.failures) if in_doubt else -inf
        return page

    def _cursors(self) -> dict[Follower, Cursor]:
        return {follower: follower.progress.cursor for follower in self.followers if follower.progress}

    def _current_progress(self, asked: dict[Follower, Cursor]) -> list[tuple[Follower, Progress, Cursor]]:
        """Each follower with its current progress, and the cursor that it had when the request was sent."""
        return [
            (follower, follower.progress, cursor) for follower, cursor in asked.items() if follower.progress
        ]

    def _lowest_head(self) -> int:
        return min((cursor.head for cursor in self._cursors().values()), default=0)


def _place(cursor: Cursor) -> tuple[int, int, int]:
    return cursor.generation, cursor.restarts, cursor.head
