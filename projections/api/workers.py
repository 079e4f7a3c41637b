"""Worker processes that read the log for the API.

They are processes because a thread would compete with the gate for Python's interpreter lock.
"""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from typing import Any, TypeVar

from eventstore.errors import LogError
from eventstore.log import open_log
from projections.language import Language, _, speak, spoken

T = TypeVar("T")

PROCESSES = 2  # More than one, so that the panel still answers during a long read.
MAX_QUEUED_READS = 64
IDLE_SECONDS = 300

_opened = cache(open_log)


class TooBusy(Exception):
    pass


class Workers:
    """A pool of worker processes, which starts at the first read and ends after a while without one."""

    def __init__(self, log_url: str) -> None:
        self._log_url = log_url
        self._pool: ProcessPoolExecutor | None = None
        self._queued = 0
        self._idle_timer: asyncio.TimerHandle | None = None

    async def run(self, read: Callable[..., T], *arguments: Any) -> T:
        """Call `read(log, *arguments)` in a worker process, and return its result."""
        if self._queued >= MAX_QUEUED_READS:
            raise TooBusy(_("{most} reads are queued already. Try again shortly.").format(most=self._queued))
        loop = asyncio.get_running_loop()
        if self._idle_timer:
            self._idle_timer.cancel()
        pool = self._pool = self._pool or ProcessPoolExecutor(
            PROCESSES, multiprocessing.get_context("spawn"), initializer=_live_with_parent
        )
        self._queued += 1
        try:
            return await loop.run_in_executor(pool, _read, self._log_url, spoken(), read, arguments)
        except BrokenProcessPool as error:
            if pool is self._pool:
                self._stop_pool()
            raise LogError(_("The process that was reading the log ended. Try again.")) from error
        finally:
            self._queued -= 1
            if not self._queued:
                self._idle_timer = loop.call_later(IDLE_SECONDS, self._stop_pool)

    async def aclose(self) -> None:
        if self._pool:
            await asyncio.to_thread(self._pool.shutdown, cancel_futures=True)

    def _stop_pool(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=False)
            self._pool = None


def _read(log_url: str, language: Language, read: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    speak(language)
    return read(_opened(log_url), *arguments)


def _live_with_parent() -> None:
    """Make a worker ignore Ctrl-C, which the service handles, and exit when the service is killed."""

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
