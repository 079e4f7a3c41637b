"""Keeping the outbox, and carrying out what a human taps on their phone."""

from collections.abc import Sequence
from typing import NamedTuple

from commands.decide.approvals import OnApproval, approve, reject
from commands.decide.base import Decision, Fact, Rejected, Said, Unknown
from commands.decide.grants import OnGrant, confirm, revoke
from commands.decide.limits import OnStop, continue_work
from commands.decide.wakes import Pause, pause
from eventstore.events.notifications import (
    Button,
    ChannelAdded,
    ChannelFailed,
    ChannelRemoved,
    NotificationAnswered,
    NotificationClosed,
    NotificationQueued,
    NotificationsSent,
    NotificationWithdrawn,
    Subject,
)
from projections.folds.outbox import Channel, Notification
from projections.folds.state import State
from projections.language import _

MAX_CHANNELS = 10


class Matter(NamedTuple):
    """Something to tell a human of, from the time `due`."""

    subject: Subject
    key: str
    session: str | None
    about: int
    due: int = 0


class NewChannel(NamedTuple):
    said: Said
    node: str
    phone: bool
    token: str
    service: str


class OnChannel(NamedTuple):
    said: Said
    node: str
    channel: str


class Update(NamedTuple):
    node: str
    new: Sequence[Matter]
    closed: Sequence[NotificationClosed]


class Tap(NamedTuple):
    """A button's request, whose code has proved to be ours and unexpired."""

    said: Said
    channel: str
    notification: int
    button: Button
    approvable: int | None  # The position of the ruling or the proposal, if a phone may say yes to it.


def channel_named(state: State, node: str, id: str) -> Channel:
    channel = state.outbox.channels.get(id)
    if channel is None or channel.node != node:
        raise Unknown(_("channel: there is no such channel. `wakeledger notify list` shows their ids."))
    return channel


def add_channel(state: State, command: NewChannel, now: int) -> Decision[str]:
    if len(state.outbox.channels_of(command.node)) >= MAX_CHANNELS:
        raise Rejected(
            _("There are {most} channels, which is the limit. Remove one first.").format(most=MAX_CHANNELS)
        )
    heard = yield command.said.fact(None)
    added = ChannelAdded(state.next_id("c"), command.phone, command.token)
    yield Fact(added, cause=heard, text={"service": command.service})
    return added.channel


def remove_channel(state: State, command: OnChannel, now: int) -> Decision[str]:
    """Answers with the name of the file that held the channel's address."""
    channel = channel_named(state, command.node, command.channel)
    heard = yield command.said.fact(None)
    yield Fact(ChannelRemoved(channel.id), cause=heard)
    return channel.token


def update_outbox(state: State, command: Update, now: int) -> Decision[None]:
    for closed in command.closed:
        if notification := state.outbox.notifications.get(closed.notification):
            yield Fact(closed, notification.session, notification.id)
    channels = state.outbox.channels_of(command.node)
    for matter in command.new:
        # That work is running is no news. It is sent only where it brings a Pause button.
        if ids := tuple(each.id for each in channels if each.phone or matter.subject != "running"):
            queued = NotificationQueued(matter.subject, matter.key, ids)
            yield Fact(queued, matter.session, matter.about or None)


def record_attempt(
    state: State, outcome: NotificationsSent | NotificationWithdrawn | ChannelFailed, now: int
) -> Decision[None]:
    """Record what came of sending. Meanwhile the channel may have been removed, or a question settled."""
    if (channel := state.outbox.channels.get(outcome.channel)) is None:
        return
    live = state.outbox.notifications
    match outcome:
        case NotificationsSent():
            ids = tuple(id for id in outcome.notifications if id in live and channel.id in live[id].unsent)
            yield Fact(NotificationsSent(channel.id, ids), cause=ids[0] if ids else channel.position)
        case NotificationWithdrawn(notification=id) if id in live and channel.id in live[id].phones:
            yield Fact(outcome, live[id].session, id)
        case ChannelFailed():
            yield Fact(outcome, cause=channel.position)


def answer(state: State, tap: Tap, now: int) -> Decision[None]:
    """Carry out a tap, once. One that cannot be carried out is spent too, or a replay might succeed later."""
    asked = state.outbox.notifications.get(tap.notification)
    if asked is None or asked.closed or tap.channel not in asked.phones:
        return
    refusal = {}
    try:
        yield from _carry_out(state, asked, tap, now)
    except Rejected as error:  # Each of these deciders refuses before its first fact.
        refusal = {"refusal": str(error)}
    answered = NotificationAnswered(asked.id, tap.button, done=not refusal)
    position = yield Fact(answered, asked.session, asked.id, refusal)
    yield Fact(NotificationQueued("receipt", asked.key, (tap.channel,)), asked.session, position)


def _carry_out(state: State, asked: Notification, tap: Tap, now: int) -> Decision[None]:
    match tap.button:
        case "approve":
            approval = state.approvals.get(asked.key)
            if approval and approval.position != tap.approvable:
                raise Rejected(_("This call can no longer be approved from a phone."))
            yield from approve(state, OnApproval(tap.said, asked.key), now)
        case "reject":
            yield from reject(state, OnApproval(tap.said, asked.key), now)
        # Revoking by the same id would end a grant that was confirmed elsewhere a moment ago.
        case "confirm" | "decline" if asked.key not in state.proposals:
            raise Rejected(_("It has been settled meanwhile."))
        case "confirm":
            if state.proposals[asked.key].position != tap.approvable:
                raise Rejected(_("This grant can no longer be confirmed from a phone."))
            yield from confirm(state, OnGrant(tap.said, asked.key), now)
        case "decline":
            yield from revoke(state, OnGrant(tap.said, asked.key), now)
        case "continue":
            yield from continue_work(state, OnStop(tap.said, asked.session, asked.about), now)
        case "pause":
            yield from pause(state, Pause(tap.said, asked.session, paused=True), now)
