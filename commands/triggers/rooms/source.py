"""Keeps the room watcher following the subscriptions in the log, and records what it finds."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from msgspec.structs import replace

from commands.decide import rooms
from commands.decide.base import Rejected
from commands.runtime import Runtime
from commands.triggers.rooms.cadence import Follower
from commands.triggers.rooms.client import Client, TechnocoreError
from commands.triggers.rooms.configured import Configured
from commands.triggers.rooms.pager import Pager, RoomChanged, Unread
from commands.triggers.rooms.protocol import is_signed
from commands.triggers.rooms.reconcile import Need, start_now
from commands.triggers.rooms.watcher import Report, Watcher
from commands.triggers.source import TriggersOfKind
from eventstore.events.base import SECOND
from eventstore.events.triggers import RoomWatch
from eventstore.events.watches import Cursor, RoomAdvanced, RoomRead
from projections.folds.triggers import Trigger
from projections.folds.watches import RoomProgress
from projections.language import _
from projections.queries.wakes import host_present
from projections.queries.watches import is_watching, room_interval

START_SECONDS = 5
FAILURES_TO_SHOW = 4
# State is looked at no more often than this, however fast the log grows.
SETTLE_SECONDS = 0.02


class RoomSource:
    def __init__(self, runtime: Runtime, configured: Configured) -> None:
        self._runtime, self._configured = runtime, configured
        self._watcher: Watcher | None = None
        self._triggers = TriggersOfKind(runtime, RoomWatch)
        self._pager = Pager()
        self._synced: dict[
            str, tuple[object, object]
        ] = {}  # Each follower's audience, last fire and interval.

    async def run(self) -> None:
        while True:
            if self._wanted():
                await self._watch()
            else:
                await self._changed()

    def cursor(self, trigger: Trigger) -> Cursor | None:
        """How far the watcher has seen the room, which may be past what has been announced."""
        follower = self._follower(trigger.id)
        return follower.progress.cursor if follower and follower.progress else _recorded_cursor(trigger)

    def error(self, trigger: Trigger) -> str | None:
        follower = self._follower(trigger.id)
        return self._watcher.rooms[follower.room].error if self._watcher and follower else None

    def problems(self) -> list[str]:
        failing = (
            [r for r in self._watcher.rooms.values() if r.failures >= FAILURES_TO_SHOW]
            if self._watcher
            else []
        )
        return [self._problem_text(room.error) for room in failing if room.error]

    async def start_now(self, room: str) -> Cursor | None:
        """A cursor at the room's end.

        None if the server does not answer in time; the watcher then asks again.
        """
        try:
            async with self._client() as client, asyncio.timeout(START_SECONDS):
                return start_now(await client.read(room, None, limit=1))
        except (TechnocoreError, TimeoutError):
            return None

    async def unread(self, trigger: Trigger, room: str, seconds: float) -> tuple[Cursor, Unread]:
        if (cursor := self.cursor(trigger)) is None:
            raise Rejected(_("The room has not been reached yet, so there is nothing to read."))
        try:
            async with self._client() as client, asyncio.timeout(seconds):
                bound = self._runtime.settings.technocore.backfill_records
                return cursor, await self._pager.unread(client, trigger.id, room, cursor, bound)
        except (TechnocoreError, TimeoutError) as error:
            problem = self._problem_text(str(error) or _("the server is too slow, or has asked us to wait"))
            raise Rejected(_("{problem} Try again shortly.").format(problem=problem)) from None
        except RoomChanged:
            if self._watcher and (follower := self._follower(trigger.id)) and follower.progress:
                follower.progress = replace(follower.progress, need=Need.PROBE)
                self._watcher.nudge()
            raise

    def was_read(self, read: RoomRead) -> None:
        if (follower := self._follower(read.trigger)) and follower.progress:
            cursor = follower.progress.cursor.read_through(read.restarts, read.through)
            follower.advance(replace(follower.progress, cursor=cursor), follower.last_news_at)

    async def _watch(self) -> None:
        """Run the watcher until no room is left or the settings change.

        Unannounced messages are found again.
        """
        settings = self._runtime.settings.technocore
        async with aclosing(Client(settings)) as client:
            watcher = self._watcher = Watcher(client, settings, self._report)
            running = asyncio.create_task(watcher.run())
            try:
                while settings == self._runtime.settings.technocore and not running.done():
                    if not (wanted := self._wanted()):
                        return
                    self._sync(watcher, wanted)
                    await self._changed()
                if running.done():
                    running.result()
            finally:
                self._watcher, self._synced = None, {}
                running.cancel()
                await asyncio.wait([running])

    def _wanted(self) -> dict[str, Trigger]:
        """The subscriptions to poll. While its host is away, a room is polled only until it has a cursor."""
        runtime = self._runtime
        state, now = runtime.state, runtime.now()
        return {
            trigger.id: trigger
            for trigger in self._triggers
            if (session := state.sessions[trigger.session]).node == runtime.node
            and is_watching(state, trigger, now)
            and (host_present(state, session) or not _recorded_cursor(trigger))
        }

    def _sync(self, watcher: Watcher, wanted: dict[str, Trigger]) -> None:
        runtime = self._runtime
        for id, (audience, _interval) in list(self._synced.items()):
            if id not in wanted or audience != (wanted[id].session, wanted[id].armed.mode):
                watcher.unfollow(id)
                del self._synced[id]
        for id, trigger in wanted.items():
            audience, interval = (trigger.session, trigger.armed.mode), room_interval(runtime.state, trigger)
            if id not in self._synced:
                if (room := runtime.log.text(trigger.armed.words).get("room")) is None:
                    continue  # The room's name was erased before the subscription was confirmed.
                watcher.follow(id, room, audience, _recorded_cursor(trigger))
            elif self._synced[id] == (audience, (trigger.fired_at, interval)):
                continue
            self._synced[id] = (audience, (trigger.fired_at, interval))
            left = min(interval, trigger.fired_at + interval - runtime.now())  # The wall clock can step back.
            watcher.followers[id].not_before = asyncio.get_running_loop().time() + left / SECOND
            watcher.nudge()

    async def _report(self, reports: list[Report]) -> None:
        await self._runtime.submit(rooms.advance, list(map(self._advance, reports)))

    def _advance(self, report: Report) -> rooms.Advance:
        news, most = report.news, self._runtime.settings.technocore.preview_chars
        signed = sum(map(is_signed, news.senders))
        event = RoomAdvanced(
            report.trigger,
            report.cursor,
            news.spans,
            news.gaps,
            news.change,
            signed,
            len(news.senders) - signed,
        )
        latest = news.latest if most and news.spans else None
        return rooms.Advance(
            event, {"preview": f"{latest.sender[:64]} {latest.text[:most]}"} if latest else {}
        )

    def _follower(self, trigger: str) -> Follower | None:
        return self._watcher.followers.get(trigger) if self._watcher else None

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[Client]:
        """The watcher's client while the watcher runs, so that all reads share one rate budget."""
        if self._watcher:
            yield self._watcher.client
        else:
            async with aclosing(Client(self._runtime.settings.technocore)) as client:
                yield client

    def _problem_text(self, error: object) -> str:
        return f"Technocore ({self._runtime.settings.technocore.origin}): {error}."

    async def _changed(self) -> None:
        await self._runtime.changed(timeout=1)
        await asyncio.sleep(SETTLE_SECONDS)
        await self._configured.apply_to_all()


def _recorded_cursor(trigger: Trigger) -> Cursor | None:
    return trigger.progress_as(RoomProgress).cursor
