"""Subscriptions to Technocore rooms: setting them, recording new messages, and marking those read."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from commands.config.watching import Subscription
from commands.decide.base import Decision, Fact, Rejected, Said, root_named
from commands.decide.triggers import Armed, release, trigger_named
from commands.decide.watches import AddWatch, add_watch
from eventstore.events.grants import Terms
from eventstore.events.sessions import SessionTold
from eventstore.events.triggers import Mode, RoomWatch, TriggerCancelled, TriggerFired
from eventstore.events.watches import Cursor, RoomAdvanced, RoomPaused, RoomRead, RoomResumed
from projections.folds.state import State
from projections.folds.watches import RoomProgress
from projections.queries.watches import room_spec, subscription

# Under this prefix plus a room's digest, `Session.told` keeps the config entry last applied for the room.
CONFIGURED = "configured room "


class Subscribe(NamedTuple):
    watch: AddWatch
    start: Cursor | None  # None if the server could not say where the room ends.


class Configure(NamedTuple):
    session: str
    entries: Sequence[Subscription]
    terms: Terms


class Adjust(NamedTuple):
    said: Said
    session: str
    triggers: Sequence[str]
    mode: Mode | None = None
    paused: bool | None = None


class Advance(NamedTuple):
    event: RoomAdvanced
    text: Mapping[str, str]


class Read(NamedTuple):
    event: RoomRead
    said: Said | None = None  # Set if a human reads.
    call: int | None = None  # If the model reads, the position of its call's `gate.decided`.
    page: str = ""


def subscribe(state: State, command: Subscribe, now: int) -> Decision[Armed]:
    armed = yield from add_watch(state, command.watch, now)
    trigger = state.triggers[armed.trigger]
    if command.start and not trigger.progress_as(RoomProgress).cursor:
        yield Fact(RoomAdvanced(trigger.id, command.start), trigger.session, trigger.position)
    if trigger.paused:
        yield Fact(RoomResumed(trigger.id), trigger.session, trigger.position)
    return armed


def adjust(state: State, command: Adjust, now: int) -> Decision[None]:
    triggers = [trigger_named(state, id, command.session) for id in command.triggers]
    heard = yield command.said.fact(command.session)
    for trigger in triggers:
        if command.mode not in (None, trigger.armed.mode):
            yield Fact(replace(trigger.armed, mode=command.mode), trigger.session, heard)
        if command.paused not in (None, trigger.paused):
            yield Fact((RoomPaused if command.paused else RoomResumed)(trigger.id), trigger.session, heard)


def configure(state: State, command: Configure, now: int) -> Decision[list[str]]:
    """Bring a session's subscriptions in line with config.toml, and answer why any entry was left out.

    An entry is applied again only when its content changes. A subscription that a human has since changed,
    paused or removed is left alone.
    """
    session = root_named(state, command.session)
    entries = {room_spec(entry.room): entry for entry in command.entries}
    for topic, taken in list(session.told.items()):
        spec = RoomWatch(topic.removeprefix(CONFIGURED))
        if topic.startswith(CONFIGURED) and taken and spec not in entries:
            told = yield Fact(SessionTold(topic, ""), session.id)
            if (trigger := subscription(state, session.id, spec)) and _granted_by_config(
                state, trigger.grant
            ):
                yield Fact(TriggerCancelled(trigger.id, "service"), session.id, told)
                yield from release(state, trigger.grant, told)
    problems = []
    for spec, entry in entries.items():
        taken, content = session.told.get(CONFIGURED + spec.digest, ""), f"{entry.mode} {entry.start}"
        if taken == content:
            continue
        old = subscription(state, session.id, spec)
        unchanged = old and taken.startswith(old.armed.mode) and not old.paused
        untouched = old and unchanged and _granted_by_config(state, old.grant)
        if untouched or not (old or taken):
            said = Said("config", f"config-{state.position + 1}", f"[technocore] {entry.room} {content}")
            watch = AddWatch(said, session.id, spec, {"room": entry.room}, command.terms, entry.mode)
            try:  # Safe to catch: `subscribe` checks the limits before it yields a fact.
                yield from subscribe(
                    state, Subscribe(watch, Cursor() if entry.start == "retained" else None), now
                )
            except Rejected as error:
                problems.append(str(error))
                continue
        yield Fact(SessionTold(CONFIGURED + spec.digest, content), session.id)
    return problems


def advance(state: State, commands: Sequence[Advance], now: int) -> Decision[None]:
    """Record new messages.

    A fire and its cursor commit together, so a restart neither repeats nor loses any.
    """
    for event, text in commands:
        if trigger := state.triggers.get(event.trigger):
            cause = trigger.position
            if event.spans or event.gaps or event.change:
                count = sum(last - first + 1 for first, last in event.spans)
                cause = yield Fact(TriggerFired(trigger.id, now, max(1, count)), trigger.session, cause)
            yield Fact(event, trigger.session, cause, text)


def read(state: State, command: Read, now: int) -> Decision[int]:
    session = trigger_named(state, command.event.trigger, None).session
    if command.said:
        return (yield Fact(command.event, session, (yield command.said.fact(session))))
    return (yield Fact(command.event, session, command.call, {"page": command.page}))


def _granted_by_config(state: State, grant: str) -> bool:
    return state.grants[grant].message_id.startswith("config-")
