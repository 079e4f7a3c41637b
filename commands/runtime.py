"""The runtime, which gives every feature the state, the log, the settings, a clock and `submit`."""

import hmac
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING

import msgspec

from commands.config.settings import Settings
from commands.decide.base import session_named
from commands.decide.sessions import Resume, resume_session
from commands.dispatch import Dispatcher
from commands.home import Home
from commands.idempotency import Key, Scope
from commands.tool_profiles import ToolProfiles, ToolTable
from eventstore.events.policy import Policy
from eventstore.events.sessions import SessionParked
from eventstore.log import Log
from projections.folds.sessions import Session
from projections.folds.state import State

if TYPE_CHECKING:
    from commands.gate.shell import Protected


class Runtime:
    protected: "Protected"  # What the gate depends on outside the home. The assembly knows the hosts' part.

    def __init__(self, home: Home, dispatcher: Dispatcher, tools_by_host: Mapping[str, ToolTable]) -> None:
        self._tools_by_host = tools_by_host
        self.home = home
        self.dispatcher = dispatcher
        self.log: Log = dispatcher.log
        self.node = dispatcher.node
        self.now = dispatcher.clock
        self.submit = dispatcher.submit
        self.changed = dispatcher.changed
        self._secret = home.secret("fingerprint").encode()
        self.settings = Settings()  # This machine's. The service replaces them when config.toml changes.
        # False until config.toml has been read. Settings restored from the log lack what may be secret.
        self.settings_complete = False
        self.ticks = 0

    @property
    def state(self) -> State:
        """The live state. Do not change it, and read it anew after any await."""
        return self.dispatcher.state

    @property
    def policy(self) -> Policy:
        return self.state.policy(self.node)

    @property
    def version(self) -> tuple[int, int]:
        """While this stays the same, nothing has happened and nothing has fallen due."""
        return self.state.position, self.ticks

    def tool_profiles(self, session: Session) -> ToolProfiles:
        return ToolProfiles(self._tools_by_host[session.host_kind], self.settings.tools)

    def key(self, scope: Scope, id: str, *request: object) -> Key:
        """The idempotency key of a request. The digest is keyed, since a request may hold a password."""
        asked = json.dumps(request, sort_keys=True, default=msgspec.to_builtins).encode()
        return Key(scope, id, hmac.digest(self._secret, asked, "sha256")[:16].hex())

    async def recall(self, session: str | None) -> None:
        """Bring a session that was parked for being idle back into live state, if there is one."""
        if session is None or session in self.state.sessions:
            return
        for record in self.log.read(session=session, limit=1, newest_first=True, types=[SessionParked.type]):
            if isinstance(record.event, SessionParked):
                await self.recall(record.event.dormant.parent)
                # Only the machine whose host has the session can wake it. A file has just one machine.
                elsewhere = record.node != self.node and record.node in self.state.nodes
                owner = record.node if elsewhere and not self.log.exclusive else None
                await self.submit(resume_session, Resume(session, record.event.dormant, owner))

    async def session(self, id: str) -> Session:
        await self.recall(id)
        return session_named(self.state, id)
