"""The ways in which a part of the product plugs into the service."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, NamedTuple, TypeVar
from uuid import uuid4

import msgspec
from msgspec import Meta, Struct

from commands.decide.agenda import Agenda
from commands.decide.base import Said
from commands.idempotency import Key
from eventstore.events.gate import ToolKind
from eventstore.events.sessions import Channel
from projections.folds.sessions import Session
from projections.views.companion.vitals import Vitals

A = TypeVar("A", bound=Struct)

# An id that a host or a user gives us.
Id = Annotated[str, Meta(min_length=1, max_length=256, pattern=r"^[^\x00-\x1f\x7f]+\Z")]


class Invocation(NamedTuple):
    """One call of one of our tools."""

    session: Session
    key: Key  # Pass this key to `submit`, so that a retried call takes effect once.
    position: int  # The position of the `gate.decided` that allowed the call.
    cwd: str


class Result(NamedTuple):
    text: str
    images: Sequence[tuple[str, bytes]] = ()  # Each image's media type and bytes.
    proposal: str | None = None  # A proposed grant to put to the human before the model hears back.


@dataclass(frozen=True)
class Tool(Generic[A]):
    """A tool for the model, which reads the docstring of `arguments`. Raising Rejected fails the call."""

    name: str
    arguments: type[A]
    run: Callable[[Invocation, A], Awaitable[Result]]
    offered: Callable[[Session], bool] = lambda session: session.parent is None


@dataclass(frozen=True)
class SlashCommand:
    """A command that a human types in a session. It answers the human, and sends nothing to the model."""

    name: str
    description: str
    hint: str
    run: Callable[[Session, Said, list[str]], Awaitable[str]]


class Done(Struct):
    text: str
    ids: list[str] = []  # The ids of what was made or changed.


@dataclass(frozen=True)
class Action(Generic[A]):
    """Something a human does, from the CLI or the panel: `POST /v1/actions/<name>`."""

    name: str
    request: type[A]
    run: Callable[[Said, A], Awaitable[Done]]
    private: Sequence[str] = ()  # Fields that stay out of the record of what the human said.

    async def perform(self, request: A, channel: Channel, key: Key | None = None) -> Done:
        fields = msgspec.to_builtins(request)
        words = [
            f"{name}={_written(value)}"
            for name, value in fields.items()
            if value and name not in self.private
        ]
        return await self.run(
            Said(channel, key.id if key else f"{channel}-{uuid4()}", " ".join([self.name, *words]), key),
            request,
        )


def _written(value: object) -> str:
    """A field's value as it would be typed after a slash command."""
    if isinstance(value, list | tuple):
        return ",".join(map(_written, value))
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


class UpcomingStep(NamedTuple):
    """A model step that is about to begin."""

    session: Session
    step: int
    human: bool  # A human's message is entering with it.
    vitals: Vitals | None = None


class Remark(NamedTuple):
    """Something to tell a session. With a `topic`, it is told only when `value` has changed."""

    text: str
    topic: str | None = None
    value: str = ""


class AllowedCall(NamedTuple):
    """A call of a host's tool that the gate or a human has let through."""

    session: Session
    kind: ToolKind | None
    cwd: str
    waited: float = 0  # The seconds that the gate has taken so far.
    ran: bool = False  # The call is past holding: it ran while the service was away.


class SessionExtras(NamedTuple):
    """What a feature adds to a session's setup."""

    prompt: str = ""  # A section of the session's system prompt.
    only: Sequence[str] | None = None  # Hide every tool of the host's but these.


@dataclass(frozen=True)
class Feature:
    tools: Sequence[Tool[Any]] = ()
    slash_commands: Sequence[SlashCommand] = ()
    actions: Sequence[Action[Any]] = ()
    routes: Sequence[Any] = ()  # Litestar handlers.
    # Runs for as long as the service does. If it fails, status says so and it is started again.
    background: Callable[[], Awaitable[None]] | None = None
    # Runs after each tick, and must be quick. A moment that it notes on the agenda brings another tick.
    due: Callable[[Agenda], Awaitable[None]] | None = None
    attached: Callable[[Session], Awaitable[None]] | None = None  # Called again before each turn.
    before_call: Callable[[AllowedCall], Awaitable[None]] | None = None  # The call waits for this.
    extras: Callable[[Session], SessionExtras] = lambda session: SessionExtras()
    remarks: Callable[[UpcomingStep], Sequence[Remark]] = lambda upcoming: ()
    problems: Callable[[], Sequence[str]] = tuple  # Any problem marks the service as degraded.
    close: Callable[[], None] = lambda: None  # Called when the service ends.
