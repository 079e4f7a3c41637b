"""Arming watches, and recording what a watch on files or a webhook saw."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from commands.decide.base import Decision, Fact, Rejected, Said, root_named
from commands.decide.grants import Give, give, speaking_root
from commands.decide.triggers import Arm, Armed, arm, check_room_for_trigger, release, trigger_named
from eventstore.events.base import MINUTE
from eventstore.events.checks import CheckFired
from eventstore.events.grants import Terms
from eventstore.events.triggers import BasicWatch, Mode, Spec, TriggerArmed, TriggerFired, Webhook
from eventstore.events.watches import BasicWatchEvent, WebhookReceived, WebhookRefused, WebhookSecured
from projections.folds.state import State
from projections.folds.triggers import Trigger
from projections.folds.watches import WebhookProgress
from projections.language import _
from projections.queries.kinds import RULES, duplicate
from projections.queries.watches import is_watching

MAX_WAITING_DELIVERIES = 100
REFUSALS_APART = 10 * MINUTE  # Whoever has the address must not be able to fill the log.

Receipt = Literal["accepted", "repeated", "too_many", "gone"]


class AddWatch(NamedTuple):
    said: Said
    session: str
    spec: Spec
    text: Mapping[str, str]
    terms: Terms
    mode: Mode = "wake"


class WatchEvent(NamedTuple):
    event: BasicWatchEvent
    text: Mapping[str, str]


class Delivery(NamedTuple):
    event: WebhookReceived
    text: Mapping[str, str]


class Secure(NamedTuple):
    said: Said
    trigger: str


def add_watch(state: State, command: AddWatch, now: int) -> Decision[Armed]:
    """Arm a human's watch under a new grant of its own. Adding a room again keeps the place in it."""
    session, spec = root_named(state, command.session).id, command.spec
    old = duplicate(state, session, spec)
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
    """Arm or propose a watch that a model asked for."""
    session, spec = speaking_root(state, command.session).id, command.spec
    if duplicate(state, session, spec):
        raise Rejected(_("This session has the same watch already. Only the user can change its mode."))
    _check_limits(state, session, spec)
    return (yield from arm(state, command, now))


def record_watch_event(state: State, command: WatchEvent, now: int) -> Decision[Receipt]:
    """Fire a watch, and record what it saw directly after the fire."""
    trigger = state.triggers.get(command.event.trigger)
    if trigger is None or not is_watching(state, trigger, now):
        return "gone"
    yield from fire(trigger, command.event, command.text, now)
    return "accepted"


def fire(trigger: Trigger, event: BasicWatchEvent, text: Mapping[str, str], now: int) -> Decision[None]:
    spec = trigger.armed.spec
    # A check that only says that it cannot run has not had its once.
    last = (
        isinstance(spec, BasicWatch) and spec.once and not (isinstance(event, CheckFired) and event.breakage)
    )
    fired = yield Fact(TriggerFired(trigger.id, now, last=last), trigger.session, trigger.position)
    yield Fact(event, trigger.session, fired, text)


def record_delivery(state: State, command: Delivery, now: int) -> Decision[Receipt]:
    """Fire a webhook, unless the delivery is a repeat or too many have come."""
    trigger = state.triggers.get(command.event.trigger)
    if trigger and is_watching(state, trigger, now):
        progress = trigger.progress_as(WebhookProgress)
        if command.event.delivery in progress.deliveries:
            return "repeated"
        most = state.policy(state.sessions[trigger.session].node).watch.webhooks_per_minute
        recent = sum(now - MINUTE < time <= now for time in progress.received_at)
        if recent >= most or (trigger.waiting and trigger.waiting.count >= MAX_WAITING_DELIVERIES):
            return "too_many"
    return (yield from record_watch_event(state, WatchEvent(*command), now))


def record_refusal(state: State, refused: WebhookRefused, now: int) -> Decision[None]:
    if trigger := state.triggers.get(refused.trigger):
        last = trigger.progress_as(WebhookProgress).refusals.get(refused.reason)
        if last is None or abs(now - last) >= REFUSALS_APART:
            yield Fact(refused, trigger.session, trigger.position)


def secure_webhook(state: State, command: Secure, now: int) -> Decision[None]:
    trigger = webhook_named(state, command.trigger, None)
    heard = yield command.said.fact(trigger.session)
    yield Fact(WebhookSecured(trigger.id), trigger.session, heard)


def webhook_named(state: State, id: str, session: str | None) -> Trigger:
    trigger = trigger_named(state, id, session)
    if not isinstance(trigger.armed.spec, Webhook):
        raise Rejected(_("id: {id} is not a webhook.").format(id=trigger.id))
    return trigger


def _check_limits(state: State, session: str, spec: Spec) -> None:
    check_room_for_trigger(state, session)
    for used, most, setting in RULES.of(spec).limits(state, session, spec):
        if used >= most:
            raise Rejected(
                _("The limit of {most} is reached. Remove one, or raise {setting} in config.toml.").format(
                    most=most, setting=setting
                )
            )
