"""Waking sessions: an open one through our monitor or the host's queue, a closed one by starting the host."""

import asyncio
import logging
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Literal, NamedTuple

from msgspec import Struct

from commands.hosts import protocol
from commands.hosts.bridges import POLL_SECONDS, reasons_to_wake
from commands.hosts.hooks.dialect import Dialect, Ending
from commands.hosts.hooks.followed import Following
from commands.hosts.hooks.installation import WOKEN_VARIABLE, Installation, installation_of
from commands.hosts.hooks.processes import host_above, host_id, is_alive
from commands.hosts.hooks.tokens import line_for
from commands.hosts.hooks.turns import Turns
from commands.hosts.sessions import Sessions
from commands.runtime import Runtime
from eventstore.events.sessions import TurnStarted
from projections.folds.sessions import Session
from projections.language import _
from projections.views.phrases import excerpt

LOOK_SECONDS = 0.25
IDLE_SECONDS = 2
RETRY_SECONDS = 20
QUEUE_SECONDS = 60
EXIT_POLL_SECONDS = 0.2
MAX_ERROR_BYTES = 600

logger = logging.getLogger(__name__)


class Listening(Struct):
    pid: int  # Of the monitor's own process.


class Route(NamedTuple):
    by: Literal["monitor", "queue", "resume"]
    pid: int = 0


class Waker:
    def __init__(
        self,
        runtime: Runtime,
        dialects: Mapping[str, Dialect],
        sessions: Sessions,
        following: Following,
        turns: Turns,
    ) -> None:
        self._runtime, self._dialects, self._sessions = runtime, dialects, sessions
        self._following, self._turns = following, turns
        self._monitors: dict[int, asyncio.Future[str]] = {}  # By the id of the host's process.
        self._sent: dict[str, Route] = {}  # By notice. The hosts keep a line until they can take it.
        self._running: dict[
            str, asyncio.Task[None]
        ] = {}  # The host's program, by the session that it is for.
        self._wanted: list[str] = []
        self._seen: object = None

    async def monitor(self, listening: Listening) -> str | None:
        """Wait a while for a line that a host's monitor should print."""
        host = host_above(listening.pid)
        pid, line = host.pid if host else 0, asyncio.get_running_loop().create_future()
        self._monitors[pid] = line
        try:
            await asyncio.wait([line], timeout=POLL_SECONDS)
            return line.result() if line.done() and not line.cancelled() else None
        finally:
            if self._monitors.get(pid) is line:
                del self._monitors[pid]

    def send_again(self, notice: str) -> None:
        self._sent.pop(notice, None)

    def close(self) -> None:
        for line in self._monitors.values():
            line.cancel()

    async def watch(self) -> None:
        while True:
            await self._wake_all()
            await asyncio.sleep(LOOK_SECONDS if self._following.all else IDLE_SECONDS)

    async def _wake_all(self) -> None:
        runtime = self._runtime
        if self._seen != runtime.version:
            self._seen = runtime.version
            reasons = reasons_to_wake(runtime.state, runtime.node, runtime.now())
            self._wanted = list(dict.fromkeys(session for session, *_why in reasons))
            self._sent = {id: route for id, route in self._sent.items() if id in runtime.state.notices}
        for id in self._wanted:
            session = runtime.state.sessions.get(id)
            idle = session and session.node == runtime.node and not session.turn and id not in self._running
            if session and idle and (dialect := self._dialects.get(session.host_kind)):
                await self._wake(dialect, session)

    async def _wake(self, dialect: Dialect, session: Session) -> None:
        installed = installation_of(self._runtime.home, dialect.kind)
        # A wake is admitted, and so paid for, only when there is a way to deliver it.
        if installed is None or (route := self._route(dialect, installed, session)) is None:
            return
        message = (await self._sessions.wake(protocol.Ready(session.id))).notice
        if message is None or self._sent.get(message.id) == route:
            return
        line = line_for(self._runtime.state.notices[message.id], self._runtime.home.secret("fingerprint"))
        if route.by != "monitor":
            task = asyncio.create_task(self._run(dialect, installed, session.id, route, message.id, line))
            self._running[session.id] = task
        elif (monitor := self._monitors.pop(route.pid, None)) and not monitor.done():
            monitor.set_result(line)
        else:
            return
        self._sent[message.id] = route

    def _route(self, dialect: Dialect, installed: Installation, session: Session) -> Route | None:
        open_in = dialect.open_in(Path(installed.host_home), session.id)
        followed = self._following.all.get(session.id)
        host = followed.host if followed and followed.host and is_alive(followed.host.process) else None
        if not (open_in or host):
            return Route("resume") if installed.wake_closed else None
        if dialect.queue(session.id, "") is None:
            return next((Route("monitor", pid) for pid in open_in if pid in self._monitors), None)
        about_to_exit = host and session.host == host_id(dialect.kind, "headless")
        return Route("queue") if open_in and not about_to_exit else None

    async def _run(
        self, dialect: Dialect, installed: Installation, id: str, route: Route, notice: str, line: str
    ) -> None:
        try:
            followed = self._following.all.get(id) or self._following.adopt(
                dialect, await self._runtime.session(id)
            )
            queued = dialect.queue(id, line) if route.by == "queue" else None
            command = [installed.program, *(queued or dialect.resume(id, line))]
            folder = Path.home() if queued else Path(followed.project)
            environment = installed.environment(dialect) | ({} if queued else {WOKEN_VARIABLE: "1"})
            code, errors = await _run_host(command, folder, environment, QUEUE_SECONDS if queued else None)
            waiting = self._runtime.state.notices.get(notice)
            if not (waiting and waiting.stage == "queued") or (queued and code == 0):
                return
            # A few turns that end like this withdraw the notice, and `status` then shows the failure.
            error = _("{program} did not take the wake: {errors}").format(program=dialect.kind, errors=errors)
            async with followed.lock:
                if not (await self._runtime.session(id)).turn:
                    followed.turn, followed.number = None, followed.number + 1
                    await self._turns.record(followed, TurnStarted(followed.number))
                    await self._turns.end(followed, Ending("blocked", error=error))
            await asyncio.sleep(RETRY_SECONDS)
            self.send_again(notice)
        except Exception:
            logger.exception("Waking %s failed", id)
        finally:
            del self._running[id]


async def _run_host(
    command: list[str], folder: Path, environment: dict[str, str], seconds: float | None
) -> tuple[int | None, str]:
    """Its exit code and the end of its errors. The loop does not own it, so it outlives the service."""
    with TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                start_new_session=True,
            )
        except OSError as error:
            return None, str(error)
        began = time.monotonic()
        while process.poll() is None:
            if seconds and time.monotonic() > began + seconds:
                process.kill()
            await asyncio.sleep(EXIT_POLL_SECONDS)
        with suppress(OSError):  # It wrote less than that.
            errors.seek(0)
            errors.seek(-MAX_ERROR_BYTES, 2)
        return process.returncode, excerpt(errors.read().decode(errors="replace").strip(), MAX_ERROR_BYTES)
