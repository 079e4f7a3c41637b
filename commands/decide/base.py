"""The shape of a decision.

A decider is a generator. Each fact that it yields is folded into the state before it resumes, and the
`yield` evaluates to that fact's position. What it returns is its answer, which holds ids and no free text.
If it raises, none of its facts happened.
"""

from collections.abc import Callable, Generator, Mapping
from types import MappingProxyType
from typing import NamedTuple, TypeVar

from commands.idempotency import Key
from eventstore.events.base import Event
from eventstore.events.sessions import Channel, MessageSeen
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.language import _

C = TypeVar("C")
R = TypeVar("R")


class Fact(NamedTuple):
    event: Event
    session: str | None = None
    cause: int | None = None
    text: Mapping[str, str] = MappingProxyType({})


Decision = Generator[Fact, int, R]
Decider = Callable[[State, C, int], Decision[R]]


class Rejected(Exception):
    """The command cannot be carried out. The message names the cause and the remedy."""


class Unknown(Rejected):
    """The command names something that does not exist, or no longer does."""


class Said(NamedTuple):
    """Something that a human did outside a prompt: a slash command, a click, a CLI call, a line of config."""

    channel: Channel
    message_id: str
    text: str
    key: Key | None = None  # Pass this to `submit`, so that a retried request takes effect once.

    def fact(self, session: str | None) -> Fact:
        return Fact(MessageSeen(self.message_id, "human", self.channel), session, text={"text": self.text})


def session_named(state: State, id: str) -> Session:
    if session := state.sessions.get(id):
        return session
    raise Unknown(_("session: there is no session {id}. `wakeledger status` lists them.").format(id=id))


def root_named(state: State, id: str) -> Session:
    session = session_named(state, id)
    if session.parent:
        raise Rejected(
            _("session: {id} is a subagent. Use its root session, {root}.").format(id=id, root=session.root)
        )
    return session
