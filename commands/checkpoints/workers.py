"""The processes that work on the stores, so that walking and hashing never hold up the gate."""

import asyncio
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, TypeVar, TypeVarTuple, cast

from commands.checkpoints.store.entries import CannotCheckpoint

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

MAX_PROCESSES = 3  # More than one, so that a large project's first checkpoint holds up no other project.
MAX_QUEUED = 256
IDLE_SECONDS = 120
DEADLINE_SECONDS = 900


class _Worker:
    """One process, and the one thread that talks to it. The process starts when it is needed."""

    def __init__(self) -> None:
        self.queued: list[str] = []  # The store of each piece of work that is running or waiting.
        self.last_store = ""  # The process has this store's tree in memory.
        self.idle_timer: asyncio.TimerHandle | None = None
        self.thread = ThreadPoolExecutor(1, "checkpoints")
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> tuple[IO[bytes], IO[bytes]]:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "commands.checkpoints.store"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        return cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)

    def call(self, work: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        try:
            requests, answers = self.start()
            pickle.dump((work, arguments), requests)
            requests.flush()
            return pickle.load(answers)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self.kill()
            self.stop()
            return CannotCheckpoint("failed", f"the worker process ended: {error!r}")

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:  # Leaving the block closes the pipes, and waits.
                pass

    def kill(self) -> None:
        if process := self._process:
            process.kill()


class Workers:
    """Work on one store is done in the order in which it was asked for."""

    def __init__(self) -> None:
        self._workers: list[_Worker] = []

    def start_early(self, store: str) -> None:
        """Have a process ready, since starting one takes longer than most checkpoints."""
        worker = self._worker_for(store)
        worker.thread.submit(worker.start)  # If this fails, so does the work, which reports it.
        self._rest(worker)

    async def run(self, store: str, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Call `work` in a worker process. Raises CannotCheckpoint, also if the process dies."""
        worker = self._worker_for(store)
        if len(worker.queued) >= MAX_QUEUED:
            raise CannotCheckpoint("failed", f"{MAX_QUEUED} pieces of work are queued already")
        worker.queued.append(store)
        worker.last_store = store or worker.last_store
        loop = asyncio.get_running_loop()
        deadline = loop.call_later(DEADLINE_SECONDS, worker.kill)
        try:
            answer = await loop.run_in_executor(worker.thread, worker.call, work, arguments)
        finally:
            deadline.cancel()
            worker.queued.remove(store)
            self._rest(worker)
        if isinstance(answer, CannotCheckpoint):
            raise answer
        return cast(T, answer)

    def close(self) -> None:
        """Let each process end once its work is done."""
        for worker in self._workers:
            if worker.idle_timer:
                worker.idle_timer.cancel()
            worker.thread.submit(worker.stop)
            worker.thread.shutdown(wait=False)
        self._workers = []

    def _worker_for(self, store: str) -> _Worker:
        if len(self._workers) < MAX_PROCESSES and all(
            each.queued and store not in each.queued for each in self._workers
        ):
            self._workers.append(_Worker())
        return min(
            self._workers,
            key=lambda each: (store not in each.queued, len(each.queued), each.last_store != store),
        )

    def _rest(self, worker: _Worker) -> None:
        if worker.idle_timer:
            worker.idle_timer.cancel()
        if worker in self._workers:
            loop = asyncio.get_running_loop()
            worker.idle_timer = loop.call_later(IDLE_SECONDS, worker.thread.submit, worker.stop)
