"""The timer, which runs a tick when something falls due, when the state has changed, or when the clock steps.

APScheduler holds the next due moment. It turns that into a delay, which goes wrong when the wall clock is
set or the machine sleeps. So a watchdog, which beats on the monotonic clock, arms it again.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from commands.service.upkeep import Upkeep
from eventstore.events.base import DAY, SECOND
from projections.queries.schedules import to_datetime

BEAT_SECONDS = 1.0
CLOCK_STEP = SECOND // 4  # A smaller difference between the two clocks is drift.


class Timer:
    def __init__(self, upkeep: Upkeep, clock: Callable[[], int], each_beat: Callable[[], Awaitable[None]]):
        self._upkeep, self._clock, self._each_beat = upkeep, clock, each_beat
        self._scheduler = AsyncIOScheduler(timezone=UTC)
        self._due = asyncio.Event()
        self._armed_at_offset = self._offset()

    async def run(self) -> None:
        self._scheduler.start()
        try:
            self._arm()
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(BEAT_SECONDS):
                        await self._due.wait()
                await self._beat()
        finally:
            self._scheduler.shutdown(wait=False)

    async def _beat(self) -> None:
        """An idle beat looks at no session and no trigger, so its cost does not grow with them."""
        upkeep = self._upkeep
        await upkeep.attempt(self._each_beat)
        await upkeep.look_outside()
        stepped = abs(self._offset() - self._armed_at_offset) > CLOCK_STEP
        if self._due.is_set() or stepped or upkeep.outdated:
            self._due.clear()
            await upkeep.do_what_is_due()
            self._arm()

    def _arm(self) -> None:
        self._armed_at_offset = self._offset()
        self._scheduler.remove_all_jobs()
        if (moment := self._upkeep.next_due) is not None:
            # A grant may end in a year that no timer of the system can count up to.
            run_date = to_datetime(min(moment, self._clock() + DAY))
            self._scheduler.add_job(self._ring, "date", run_date=run_date, misfire_grace_time=None)

    async def _ring(self) -> None:
        self._due.set()

    def _offset(self) -> int:
        return self._clock() - time.monotonic_ns() // 1000
