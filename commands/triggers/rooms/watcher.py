"""The room scheduler: it decides which room to read next, and when to announce what was found.

A ten-second long poll costs no more of the server's read budget than an instant read. So the scheduler never
polls every room in a sweep. The rooms take turns in a few long polls, starting with the room that has gone
unread longest. The turns are staggered, so that the long polls end at evenly spaced times.
"""

import asyncio
import random
from collections.abc import Callable, Coroutine, Hashable
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from typing import Any, NamedTuple

from msgspec.structs import replace

from commands.config.watching import TechnocoreSettings
from commands.triggers.rooms.cadence import Audience, Follower
from commands.triggers.rooms.client import Client, TechnocoreError
from commands.triggers.rooms.reconcile import Need, News, Progress
from commands.triggers.rooms.room import Room, backoff
from eventstore.events.watches import Cursor

MAX_LONG_POLLS = 4


class Report(NamedTuple):
    """One subscription's news and new cursor. They must be stored together, or news is lost or repeated."""

    trigger: str
    cursor: Cursor
    news: News


Reporter = Callable[[list[Report]], Coroutine[Any, Any, None]]


@dataclass(eq=False)
class _LongPoll:
    """One of the few long polls that may be open at once, and the room whose turn it is."""

    room: Room | None = None
    ends_at: float = -inf
    job: asyncio.Task[None] | None = None
    refused: bool = False
    rests_until: float = -inf

    def is_free(self, now: float) -> bool:
        return self.rests_until <= now and (self.job is None or self.job.done())


class Watcher:
    """Reads the followed rooms and passes their news to `report`.

    If `report` raises, so does `run`. A new watcher then finds the same news again from the stored cursors.
    """

    def __init__(self, client: Client, settings: TechnocoreSettings, report: Reporter) -> None:
        self.rooms: dict[str, Room] = {}
        self.followers: dict[str, Follower] = {}
        self.client, self._settings, self._report = client, settings, report
        self._audiences: dict[Hashable, Audience] = {}
        self._polls = [_LongPoll() for _ in range(MAX_LONG_POLLS)]
        self._unreported_starts: set[Follower] = set()
        self._server_settings_known = False
        self._now = asyncio.get_running_loop().time
        self._changed = asyncio.Event()
        self._group = asyncio.TaskGroup()
        self._jobs: dict[tuple[str, object], asyncio.Task[None]] = {}

    def follow(self, trigger: str, room: str, audience: Hashable, cursor: Cursor | None) -> None:
        """Start following a room from `cursor` or, without one, from the room's newest message."""
        listeners = self._audiences.setdefault(audience, Audience(self._settings))
        follower = Follower(trigger, room, listeners, Progress(cursor, need=Need.PROBE) if cursor else None)
        if cursor is None:
            self._unreported_starts.add(follower)
        if room not in self.rooms:
            self.rooms[room] = Room(room, self.client, self._settings)
        self.rooms[room].followers.append(follower)
        listeners.followers.append(follower)
        self.followers[trigger] = follower
        self.nudge()

    def unfollow(self, trigger: str) -> None:
        follower = self.followers.pop(trigger)
        self._unreported_starts.discard(follower)
        follower.audience.followers.remove(follower)
        self._audiences = {key: audience for key, audience in self._audiences.items() if audience.followers}
        room = self.rooms[follower.room]
        room.followers.remove(follower)
        if not room.followers:
            del self.rooms[room.name]
            for (_, subject), job in self._jobs.items():
                if subject is room:
                    job.cancel()
        self.nudge()

    def nudge(self) -> None:
        self._changed.set()

    async def run(self) -> None:
        async with self._group:
            while True:
                await self._step()

    async def _step(self) -> None:
        self._changed.clear()
        now = self._now()
        # Announcing comes first because it decides which rooms are paced.
        times = [*self._announce(now), *self._read(now)]
        soonest = min((time for time in times if now < time < inf), default=None)
        with suppress(TimeoutError):
            async with asyncio.timeout_at(soonest and soonest + 0.001):
                await self._changed.wait()

    def _announce(self, now: float) -> list[float]:
        for follower in [f for f in self._unreported_starts if f.progress]:
            self._unreported_starts.remove(follower)
            self._start("start", follower, self._report(_take_news([follower])))
        for room in self.rooms.values():
            read_at = room.paced_read_at()
            reading = room.backfill_is_prompt or (read_at is not None and read_at <= now)
            for follower in room.followers:
                follower.catching_up = reading or follower.just_restarted
        times = []
        for audience in self._audiences.values():
            if ("report", audience) in self._jobs:
                continue
            times.append(audience.due_at(now))
            if times[-1] <= now:
                told = [f for f in audience.followers if f.progress and f.progress.news]
                audience.told(told, now)
                self._start("report", audience, self._report(_take_news(told)))
        return times

    def _read(self, now: float) -> list[float]:
        if self.rooms and not self._server_settings_known:
            self._server_settings_known = True
            self._start("server settings", None, self._learn_server_settings())
        times, unwatched = [], []
        for room in self.rooms.values():
            if room.has_holes and ("export", room) not in self._jobs:
                times.append(room.export_at)
                if room.export_at <= now:
                    self._start("export", room, room.backfill())
            if ("check", room) in self._jobs:
                continue
            waiting = ("wait", room) in self._jobs
            paced_at = None if waiting else room.paced_read_at()
            check_at = room.check_at() if paced_at is None else min(room.check_at(), paced_at)
            times += [check_at, room.retry_at]
            if now < room.retry_at:
                continue
            if check_at <= now:
                self._start("check", room, room.check())
            elif not waiting and paced_at is None:
                unwatched.append(room)
        return times + self._assign_polls(unwatched, now)

    def _assign_polls(self, unwatched: list[Room], now: float) -> list[float]:
        polls = self._polls[: min(self._poll_count(), len(self.rooms))]
        length = self._turn_seconds(self._poll_count())
        for poll in [poll for poll in polls if poll.is_free(now)]:
            # Stay with a room that just had a message for the rest of its turn, since more may follow.
            room = poll.room
            if (
                room
                and room in unwatched
                and room.busy_reads
                and now < poll.ends_at + self._settings.max_delay_seconds
            ):
                unwatched.remove(room)
                self._start_poll(poll, room, poll.ends_at - now)
        unwatched.sort(key=lambda room: room.read_at)
        for poll, room in zip([poll for poll in polls if poll.is_free(now)], unwatched, strict=False):
            left = (length * polls.index(poll) / len(polls) - now) % length
            poll.ends_at = now + (left if left >= 1 else left + length)
            self._start_poll(poll, room, poll.ends_at - now)
        return [poll.rests_until for poll in polls]

    def _start_poll(self, poll: _LongPoll, room: Room, seconds: float) -> None:
        longest = self._longest_wait()
        # With a long poll for each room, the rooms need not take turns. Otherwise the wait is rounded,
        # because the first 0.7 servers accept only whole seconds.
        seconds = longest if len(self.rooms) <= self._poll_count() else min(max(1, round(seconds)), longest)

        async def hold() -> None:
            if await room.wait(seconds):
                poll.refused = False
            else:
                # The server counts a dropped connection as waiting for a moment longer, so retry once soon.
                poll.rests_until = self._now() + (seconds if poll.refused else 1) * random.uniform(0.8, 1.2)
                poll.refused = True

        poll.room, poll.job = room, self._start("wait", room, hold())

    def _poll_count(self) -> int:
        """How many long polls to use. Unless four are configured, one is left for the user's other tools."""
        wanted = self._settings.long_polls
        return max(1, min(wanted, self.client.server_settings.max_waiters_per_ip - (wanted < MAX_LONG_POLLS)))

    def _longest_wait(self) -> float:
        return min(self._settings.wait_seconds, self.client.server_settings.max_wait or inf)

    def _turn_seconds(self, polls: int) -> float:
        """The length of a room's turn. More rooms mean shorter turns, as far as the read budget allows."""
        prompt = self._settings.max_unwatched_seconds * polls / max(1, len(self.rooms) - polls)
        affordable = 60 * polls / (0.8 * self.client.reads_per_minute)
        return min(self._longest_wait(), max(prompt, affordable, 1))

    async def _learn_server_settings(self) -> None:
        failures = 0
        while self.rooms:
            try:
                await self.client.learn_server_settings()
                return
            except TechnocoreError:  # The default settings apply meanwhile. Each room reports its own errors.
                failures += 1
                await asyncio.sleep(10 * backoff(failures))
        self._server_settings_known = False

    def _start(self, kind: str, subject: object, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        def finished(_: object) -> None:
            self._jobs.pop((kind, subject), None)
            self.nudge()

        job = self._jobs[kind, subject] = self._group.create_task(work)
        job.add_done_callback(finished)
        return job


def _take_news(followers: list[Follower]) -> list[Report]:
    reports = []
    for follower in followers:
        if progress := follower.progress:
            reports.append(Report(follower.trigger, progress.cursor, progress.news))
            follower.advance(replace(progress, news=News()), inf)
    return reports
