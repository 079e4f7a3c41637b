"""Arming watches, and what files and webhooks fire."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from commands.decide.base import Decision, Fact, Rejected, Said, root_named
from commands.decide.grants import Give, give, speaking_root
from commands.decide.triggers import Arm, Armed, arm, check_room_for_trigger, release
from eventstore.events.base import MINUTE
from eventstore.events.grants import Terms
from eventstore.events.triggers import (
    FileWatch,
    Mode,
    RoomWatch,
    Spec,
    TriggerArmed,
    TriggerFired,
    Webhook,
)
from eventstore.events.watches import FilesChanged, WebhookReceived
from projections.folds.state import State
from projections.language import _
from projections.queries.watches import is_watching, subscription, watches_of

MAX_WAITING_DELIVERIES = 100

Receipt = Literal["accepted", "repeated", "too_many", "gone"]


class AddWatch(NamedTuple):
    said: Said
    session: str
    spec: Spec
    text: Mapping[str, str]
    terms: Terms
    mode: Mode = "wake"


class WatchEvent(NamedTuple):
    event: FilesChanged | WebhookReceived
    content: str


def add_watch(state: State, command: AddWatch, now: int) -> Decision[Armed]:
    """A human's watch comes with a grant of its own. Adding a room again keeps its cursor."""
    session, spec = root_named(state, command.session).id, command.spec
    old = subscription(state, session, spec) if isinstance(spec, RoomWatch) else None
    if old is None:
        _check_limits(state, session, spec)
    grant = yield from give(state, Give(command.said, session, command.terms), now)
    id = old.id if old else state.next_id("t")
    armed = TriggerArmed(id, grant, spec, state.position + 1, mode=command.mode, taint="led")
    position = yield Fact(armed, session, state.grants[grant].position, command.text)
    if old:
        yield from release(state, old.grant, position)
    return Armed(id, grant)


def arm_watch(state: State, command: Arm, now: int) -> Decision[Armed]:
    session, spec = speaking_root(state, command.session).id, command.spec
    if isinstance(spec, RoomWatch) and subscription(state, session, spec):
        raise Rejected(_("room: this session watches it already. Only the user can change its mode."))
    _check_limits(state, session, spec)
    return (yield from arm(state, command, now))


def record_watch_event(state: State, command: WatchEvent, now: int) -> Decision[Receipt]:
    event = command.event
    trigger = state.triggers.get(event.trigger)
    if trigger is None or not is_watching(state, trigger, now):
        return "gone"
    if isinstance(event, WebhookReceived):
        if event.delivery in trigger.watch.deliveries:
            return "repeated"
        most = state.policy(state.sessions[trigger.session].node).watch.webhooks_per_minute
        recent = sum(now - MINUTE < time <= now for time in trigger.watch.received_at)
        if recent >= most or (trigger.waiting and trigger.waiting.count >= MAX_WAITING_DELIVERIES):
            return "too_many"
    fired = yield Fact(TriggerFired(trigger.id, now), trigger.session, trigger.position)
    yield Fact(event, trigger.session, fired, {"content": command.content})
    return "accepted"


def _check_limits(state: State, session: str, spec: Spec) -> None:
    check_room_for_trigger(state, session)
    node = state.sessions[session].node
    policy = state.policy(node)
    if isinstance(spec, RoomWatch):
        rooms = [
            each for each in watches_of(state, None, RoomWatch) if state.sessions[each.session].node == node
        ]
        others = {each.armed.spec for each in rooms} - {spec}
        own = watches_of(state, session, RoomWatch)
        limits = [
            (len(own), policy.technocore.max_rooms_per_session, "technocore.max_rooms_per_session"),
            (len(others), policy.technocore.max_rooms, "technocore.max_rooms"),
        ]
    else:
        own = watches_of(state, session, (FileWatch, Webhook))
        limits = [(len(own), policy.watch.max_per_session, "watch.max_per_session")]
    for count, most, setting in limits:
        if count >= most:
            raise Rejected(
                _("The limit of {most} is reached. Remove one, or raise {setting} in config.toml.").format(
                    most=most, setting=setting
                )
            )
