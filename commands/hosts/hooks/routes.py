"""The service's side of the hooks: a route for their events, and a watch for what no hook reports."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
import psutil

from commands.decide.base import Rejected, Unknown
from commands.decide.outcomes import EVERY_JOB
from commands.dispatch import Overloaded
from commands.hosts.adapter import Parts
from commands.hosts.calls import Calls
from commands.hosts.hooks import backlog
from commands.hosts.hooks.dialect import Dialect, Ending
from commands.hosts.hooks.followed import Followed, Following
from commands.hosts.hooks.gating import Gating
from commands.hosts.hooks.installation import host_home
from commands.hosts.hooks.payloads import NO_DECISION, Delivery, Output
from commands.hosts.hooks.processes import Processes, is_alive
from commands.hosts.hooks.prompts import Prompts
from commands.hosts.hooks.speakers import Speakers
from commands.hosts.hooks.tools import Tools
from commands.hosts.hooks.transcripts import size_of
from commands.hosts.hooks.turns import LAST_REPLY_SECONDS, Turns
from commands.hosts.hooks.waking import Waker
from commands.hosts.questions import Questions
from commands.hosts.sessions import Sessions
from eventstore.errors import LogError
from eventstore.events.outcomes import JobEnded
from projections.language import _
from projections.views.phrases import excerpt

LOOK_SECONDS = 0.5
IDLE_SECONDS = 2
SHORTEST_WAIT_SECONDS = 2  # No hook gives up on us sooner.
MAX_ERROR_CHARACTERS = 600

logger = logging.getLogger(__name__)


class Hooks:
    def __init__(self, service: Parts, sessions: Sessions, calls: Calls, questions: Questions) -> None:
        self._runtime = runtime = service.runtime
        self._dialects = {kind: each.dialect for kind, each in service.adapters.items() if each.dialect}
        self._processes = Processes(runtime, frozenset(self._dialects))
        self._following = following = Following(runtime, sessions, self._processes)
        speakers = Speakers(runtime, following)
        self._turns = turns = Turns(runtime, sessions, calls, speakers)
        self.waker = Waker(runtime, self._dialects, sessions, following, turns)
        self._gating = gating = Gating(service, calls, questions, following, turns, speakers)
        tools = Tools(service, calls, following, turns)
        self._handlers: dict[str, Callable[[Dialect, Delivery], Awaitable[Output]]] = {
            "SessionStart": self._session_started,
            "UserPromptSubmit": Prompts(runtime, following, turns, speakers, self.waker).submitted,
            "PreToolUse": gating.before,
            "PermissionRequest": gating.dialog,
            "PostToolUse": gating.after,
            "PostToolUseFailure": gating.after,
            "SubagentStart": self._subagent_started,
            "SubagentStop": self._stopped,
            "Stop": self._stopped,
            "StopFailure": self._stopped,
            "SessionEnd": self._session_ended,
        }
        self.routes: list[Callable[[Any], Awaitable[Any]]] = [
            *(self.hook, self.waker.monitor),
            *(tools.mcp_list, tools.mcp_call, tools.mcp_answer),
        ]
        self._recording_backlog = asyncio.Lock()
        self._failures: dict[str, str] = {}  # By session: the last one that was logged.

    async def hook(self, delivery: Delivery) -> Output:
        await self._record_backlog()  # A call that was made during an outage may have tainted this turn.
        if _has_given_up(delivery):
            raise Rejected(_("The hook that sent this is no longer waiting."))
        return await self._handle(delivery)

    async def watch(self) -> None:
        """Runs for as long as the service does."""
        for session in list(self._runtime.state.sessions.values()):
            dialect = self._dialects.get(session.host_kind)
            if dialect and session.turn and session.node == self._runtime.node:
                with self._contained(session.id):
                    self._following.adopt(dialect, session)
        while True:
            await self.look()
            await asyncio.sleep(LOOK_SECONDS if self._following.all else IDLE_SECONDS)

    async def look(self) -> None:
        await self._record_backlog()
        for followed in list(self._following.all.values()):
            if not (followed.lock.locked() or self._recording_backlog.locked()):
                with self._contained(followed.id):
                    await self._look_at(followed)
        self._failures = {id: why for id, why in self._failures.items() if id in self._following.all}
        await self._processes.notice_exits()

    @contextmanager
    def _contained(self, session: str) -> Iterator[None]:
        """Log a failure, such as an unreadable transcript, and go on. The session's own hooks fail closed."""
        try:
            yield
        except (LogError, Overloaded):
            raise
        except Exception as error:
            if self._failures.get(session) != repr(error):  # It would come again at every look.
                self._failures[session] = repr(error)
                logger.exception("Session %s cannot be followed", session)

    async def _handle(self, delivery: Delivery) -> Output:
        dialect, handler = (
            self._dialects.get(delivery.kind),
            self._handlers.get(delivery.hook.hook_event_name),
        )
        if dialect is None or handler is None:
            problem = _("The plugin is from another release. Run `wakeledger {kind} install`.")
            raise Unknown(problem.format(kind=excerpt(delivery.kind)))
        hook = dialect.spelled_out(delivery.hook, lambda: host_home(self._runtime.home, dialect))
        return await handler(dialect, msgspec.structs.replace(delivery, hook=hook))

    async def _record_backlog(self) -> None:
        async with self._recording_backlog:
            for file in backlog.waiting(self._runtime.home):
                try:
                    await self._handle(msgspec.json.decode(file.read_bytes(), type=Delivery))
                except (LogError, Overloaded):
                    raise
                except Exception:  # One bad event must not keep the gate shut.
                    logger.exception("%s cannot be recorded", file)
                    file.rename(file.with_suffix(".unrecorded"))
                else:
                    file.unlink()

    async def _session_started(self, dialect: Dialect, delivery: Delivery) -> Output:
        # A new session is recorded at its first prompt, since many are closed without one.
        if await self._following.is_known(delivery.hook.session_id):
            followed = await self._following.follow(dialect, delivery)
            if not (delivery.late or self._turns.session(followed).turn):
                followed.offset = size_of(followed.transcript)  # It may have run without us meanwhile.
        return NO_DECISION

    async def _subagent_started(self, dialect: Dialect, delivery: Delivery) -> Output:
        followed = await self._following.follow(dialect, delivery)
        async with followed.lock:
            await self._turns.join(followed, delivery)
        return NO_DECISION

    async def _stopped(self, dialect: Dialect, delivery: Delivery) -> Output:
        hook = delivery.hook
        if hook.agent_id and not await self._following.is_known(hook.agent_id):
            return NO_DECISION  # A helper of the host's own, such as the one that suggests a next prompt.
        followed, ending = await self._following.follow(dialect, delivery), Ending("completed")
        if hook.hook_event_name == "StopFailure":
            words = ": ".join(filter(None, [str(hook.error or ""), hook.last_assistant_message]))
            ending = Ending("error", error=excerpt(words, MAX_ERROR_CHARACTERS))
        async with followed.lock:
            if hook.agent_id is None:
                await self._turns.join(followed, delivery)
                await self._gating.keep_schedule(followed, delivery)
            await self._turns.finish(followed, ending, delivery)
        if hook.hook_event_name == "Stop":
            followed.schedules = hook.session_crons
            for child in self._following.children(followed) if hook.background_tasks == [] else ():
                await self._close(child, Ending("aborted"), delivery)
        return NO_DECISION

    async def _session_ended(self, dialect: Dialect, delivery: Delivery) -> Output:
        if await self._following.is_known(delivery.hook.session):
            await self._close(await self._following.follow(dialect, delivery), Ending("aborted"), delivery)
        return NO_DECISION

    async def _close(self, followed: Followed, ending: Ending, delivery: Delivery | None = None) -> None:
        """Stop following a session that its host has left. Its subagents and its jobs end with it."""
        for each in (*self._following.children(followed), followed):
            async with each.lock:
                if each.id in self._runtime.state.sessions:
                    with self._contained(each.id):
                        await self._turns.identify(each, insist=True)
                        await self._turns.catch_up(each, delivery)
                    await self._turns.end(each, each.ending or ending)
                    await self._turns.record(each, JobEnded(None, EVERY_JOB, "lost"))
                self._following.all.pop(each.id, None)

    async def _look_at(self, followed: Followed) -> None:
        """No hook reports an interrupted turn or a host that died."""
        if followed.id not in self._runtime.state.sessions:  # It was parked.
            self._following.all.pop(followed.id, None)
            return
        host = self._following.host_of(followed)
        if not (is_alive(host.process) if host else followed.dialect.open_in(followed.home, followed.root)):
            if host or followed.transcript:
                await self._close(followed, Ending("interrupted"))
            return
        async with followed.lock:
            with self._contained(followed.id):  # Its turn must still be ended, or interrupted.
                await self._turns.identify(followed)
                await self._turns.catch_up(followed, None)
                await self._turns.notice_goal_round(followed)
            if not self._turns.session(followed).turn:
                return
            if ending := followed.ending or self._idle(followed):
                with self._contained(followed.id):
                    await self._turns.identify(followed, insist=True)
                await self._turns.end(followed, ending)
                return
        if followed.turn and followed.interrupted != followed.turn and self._turns.must_end(followed):
            followed.interrupted = followed.turn
            await followed.dialect.interrupt(followed.home, followed.id, followed.turn)

    def _idle(self, followed: Followed) -> Ending | None:
        if followed.id != followed.root:
            return None
        pids = (
            [followed.host.process.pid]
            if followed.host
            else followed.dialect.open_in(followed.home, followed.id)
        )
        activity = followed.dialect.activity(followed.home, pids[0]) if pids else None
        if not activity or activity.status != "idle":
            return None
        # The host goes idle just before its hook or its transcript says how the turn ended.
        settled = self._runtime.now() // 1000 - LAST_REPLY_SECONDS * 1000
        return Ending("aborted") if followed.began < activity.since < settled else None


def _has_given_up(delivery: Delivery) -> bool:
    """A service that was hung still finds the requests of hooks that have long since decided alone."""
    waited = time.time() - delivery.time / 1000
    return waited > SHORTEST_WAIT_SECONDS and not psutil.pid_exists(delivery.pid)
