"""The sessions that we follow. All that is kept here can be found again in the log or a transcript."""

import asyncio
from dataclasses import dataclass, field
from glob import escape
from pathlib import Path

from commands.decide.authority import Message
from commands.gate.shell import Protected
from commands.gate.tool_call import ToolCall
from commands.hosts import protocol
from commands.hosts.hooks.dialect import Dialect, Ending, Reply
from commands.hosts.hooks.installation import host_home
from commands.hosts.hooks.payloads import Delivery, Schedule
from commands.hosts.hooks.processes import HostProcess, Processes, host_id
from commands.hosts.hooks.transcripts import size_of
from commands.hosts.sessions import Sessions
from commands.runtime import Runtime
from eventstore.events.sessions import SessionOpened, TurnStarted
from projections.folds.sessions import Session


@dataclass
class OpenCall:
    call: ToolCall
    question: protocol.Question | None = None  # Ours, while the host's dialog shows it.
    host_question: str | None = None  # The id under which a dialog of the host's own waits.
    shown: bool = False  # The host was seen to be asking.


@dataclass
class Followed:
    id: str
    root: str
    dialect: Dialect
    home: Path  # The host's.
    project: str
    protected: Protected
    transcript: Path | None
    offset: int  # How much of the transcript has been recorded.
    host: HostProcess | None = None
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    # The running turn, or else the last one.
    turn: str | None = None  # The host's id for it.
    number: int = 0
    began: int = 0  # Epoch milliseconds.
    prompt: str = ""
    presumed: Message | None = None  # Who seemed to open it, before the transcript could tell.
    ending: Ending | None = None  # What the transcript says of its end.
    interrupted: str | None = None  # The turn that we last asked the host to end.
    calls: dict[str, OpenCall] = field(default_factory=dict)
    unfinished_reply: Reply | None = None
    last_reply: Reply | None = None
    schedules: list[Schedule] = field(default_factory=list)
    spawner: str | None = None  # The agent that last started a subagent. Hooks name only the root.


class Following:
    def __init__(self, runtime: Runtime, sessions: Sessions, processes: Processes) -> None:
        self._runtime, self._sessions, self._processes = runtime, sessions, processes
        self.all: dict[str, Followed] = {}

    async def is_known(self, session: str) -> bool:
        await self._runtime.recall(session)
        return session in self._runtime.state.sessions

    async def follow(self, dialect: Dialect, delivery: Delivery) -> Followed:
        """The session of a hook, which is recorded if it is new or has moved to another process."""
        hook = delivery.hook
        arrives = hook.hook_event_name in ("SessionStart", "UserPromptSubmit") and not hook.agent_id
        root = self.all.get(hook.session_id)
        if root is None or root.host is None or arrives or not await self.is_known(root.id):
            host = await self._processes.greet(dialect, delivery, root.host if root else None)
            transcript = None if hook.agent_id else dialect.transcript_of(hook)
            known = (
                self._runtime.state.sessions[hook.session_id]
                if await self.is_known(hook.session_id)
                else None
            )
            name = (
                known.host
                if known and not host
                else host_id(dialect.kind, host.profile if host else "headless")
            )
            root = await self._open(dialect, hook.session_id, None, name, hook.cwd, transcript)
            root.host = host or root.host
        if hook.agent_id is None:
            return root
        if await self.is_known(hook.agent_id) and (child := self.all.get(hook.agent_id)):
            child.transcript = child.transcript or dialect.transcript_of(hook)  # It is made after the start.
            return child
        known = self._runtime.state.sessions.get(hook.agent_id)
        spawner = root.spawner if root.spawner in self._runtime.state.sessions else None
        parent = known.parent if known else spawner or root.id
        name = self._runtime.state.sessions[root.id].host
        return await self._open(
            dialect, hook.agent_id, parent, name, root.project, dialect.transcript_of(hook)
        )

    def adopt(self, dialect: Dialect, session: Session, transcript: Path | None = None) -> Followed:
        """Follow a session that the log knows, from where the log left off."""
        log, home = self._runtime.log, host_home(self._runtime.home, dialect)
        if transcript is None:
            transcript = next(
                home.glob(dialect.transcript_glob(escape(session.root), escape(session.id))), None
            )
        project = log.text(session.opened).get("cwd") or "/"
        protected = dialect.protected(home, Path(project))
        if transcript:
            protected |= Protected(loaders=(str(transcript),))
        offset = min(session.next_seq, size_of(transcript))
        followed = Followed(session.id, session.root, dialect, home, project, protected, transcript, offset)
        for record in log.read(session=session.id, types=[TurnStarted.type], newest_first=True, limit=1):
            if isinstance(record.event, TurnStarted):
                followed.turn, followed.number = record.event.host_id, record.event.turn
                followed.began = record.time // 1000
        return self.all.setdefault(session.id, followed)

    def host_of(self, followed: Followed) -> HostProcess | None:
        return self.all.get(followed.root, followed).host

    def children(self, root: Followed) -> list[Followed]:
        return [each for each in self.all.values() if each.root == root.id and each is not root]

    async def _open(
        self, dialect: Dialect, id: str, parent: str | None, host: str, cwd: str, transcript: Path | None
    ) -> Followed:
        # These hosts never use an id twice, so any fixed time of creation will do.
        known = self._runtime.state.sessions.get(id)
        opened = SessionOpened(
            host, known.created if known else 0, size_of(transcript), parent, None, dialect.kind
        )
        session = await self._sessions.open(id, opened, cwd)
        followed = self.all.get(id) or self.adopt(dialect, session, transcript)
        if transcript and transcript != followed.transcript:
            followed.transcript, followed.offset = transcript, size_of(transcript)
            followed.protected |= Protected(loaders=(str(transcript),))
        return followed
