"""An asyncio loop that jumps to its next timer instead of waiting for it."""

import asyncio
import functools
import selectors


class _Selector(selectors.DefaultSelector):
    now = 0.0
    threads = 0

    def select(self, timeout=None):
        if timeout == 0:
            return super().select(0)
        # Work handed to a thread takes no virtual time.
        if self.threads or timeout is None:
            return super().select(None)
        self.now += timeout
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._clock = _Selector()
        super().__init__(self._clock)

    def time(self):
        return self._clock.now

    def run_in_executor(self, executor, func, *args):
        future = super().run_in_executor(executor, func, *args)
        self._clock.threads += 1
        future.add_done_callback(self._thread_done)
        return future

    def _thread_done(self, future):
        self._clock.threads -= 1


def run(coroutine):
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(coroutine)


def in_virtual_time(function):
    @functools.wraps(function)
    def running(*args, **kwargs):
        return run(function(*args, **kwargs))

    return running
