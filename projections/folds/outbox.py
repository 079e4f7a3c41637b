"""The channels, and the notifications that are still to be sent, answered or withdrawn."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from eventstore.events.notifications import (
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
from eventstore.records import Record
from projections.folds.registry import on

if TYPE_CHECKING:
    from projections.folds.state import State

# These ask something of the human. On a phone each has a message to itself, until it is settled.
QUESTIONS: frozenset[Subject] = frozenset({"call", "proposal", "limit", "running"})


class Channel(Struct):
    id: str
    node: str
    position: int
    time: int
    phone: bool
    token: str
    sent_at: int = 0  # When it last took a notification.
    failure: ChannelFailed | None = None  # Of the latest attempt.
    failures: int = 0  # In a row.
    failed_at: int = 0


class Notification(Struct):
    """It stays for as long as what it tells of does, so that nothing is told twice."""

    id: int
    time: int
    node: str
    session: str | None
    subject: Subject
    key: str
    about: int  # The position of the event that it tells of.
    unsent: list[str]  # The channels that have yet to take it.
    # The phones that it must be withdrawn from. One may show it though a kill kept that out of the log.
    phones: list[str]
    sent_at: int = 0
    closed: bool = False

    @property
    def open_question(self) -> bool:
        return self.subject in QUESTIONS and not self.closed


class Outbox(Struct):
    channels: dict[str, Channel] = {}
    notifications: dict[int, Notification] = {}
    digests: dict[str, int] = {}  # By node: the position at which its latest digest was queued.

    def channels_of(self, node: str) -> list[Channel]:
        return [channel for channel in self.channels.values() if channel.node == node]

    def notifications_of(self, node: str) -> list[Notification]:
        return [each for each in self.notifications.values() if each.node == node]


def _drop_if_finished(outbox: Outbox, notification: Notification) -> None:
    if notification.closed and not notification.phones:
        del outbox.notifications[notification.id]


@on(ChannelAdded)
def _added(state: State, record: Record, event: ChannelAdded) -> None:
    state.take_id(event.channel)
    state.outbox.channels[event.channel] = Channel(
        event.channel, record.node, record.position, record.time, event.phone, event.token
    )
    for each in state.outbox.notifications_of(record.node):
        if each.open_question and (event.phone or each.subject != "running"):
            each.unsent.append(event.channel)
            if event.phone:
                each.phones.append(event.channel)


@on(ChannelRemoved)
def _removed(state: State, record: Record, event: ChannelRemoved) -> None:
    del state.outbox.channels[event.channel]
    for each in list(state.outbox.notifications.values()):
        each.unsent = [id for id in each.unsent if id != event.channel]
        each.phones = [id for id in each.phones if id != event.channel]
        _drop_if_finished(state.outbox, each)


@on(ChannelFailed)
def _failed(state: State, record: Record, event: ChannelFailed) -> None:
    channel = state.outbox.channels[event.channel]
    channel.failure, channel.failures, channel.failed_at = event, channel.failures + 1, record.time


@on(NotificationQueued)
def _queued(state: State, record: Record, event: NotificationQueued) -> None:
    outbox = state.outbox
    outbox.notifications[record.position] = Notification(
        record.position,
        record.time,
        record.node,
        record.session,
        event.subject,
        event.key,
        record.cause or 0,
        list(event.channels),
        [id for id in event.channels if outbox.channels[id].phone and event.subject in QUESTIONS],
    )
    if event.subject == "digest":
        outbox.digests[record.node] = record.position


@on(NotificationsSent)
def _sent(state: State, record: Record, event: NotificationsSent) -> None:
    channel = state.outbox.channels[event.channel]
    channel.failure, channel.failures = None, 0
    for each in (state.outbox.notifications[id] for id in event.notifications):
        each.unsent.remove(channel.id)
        each.sent_at = channel.sent_at = record.time


@on(NotificationAnswered, NotificationClosed)
def _closed(state: State, record: Record, event: NotificationAnswered | NotificationClosed) -> None:
    notification = state.outbox.notifications[event.notification]
    notification.closed, notification.unsent = True, []
    if isinstance(event, NotificationClosed) and event.abandoned:
        notification.phones = []
    _drop_if_finished(state.outbox, notification)


@on(NotificationWithdrawn)
def _withdrawn(state: State, record: Record, event: NotificationWithdrawn) -> None:
    channel = state.outbox.channels[event.channel]
    channel.failure, channel.failures = None, 0
    notification = state.outbox.notifications[event.notification]
    notification.phones.remove(event.channel)
    _drop_if_finished(state.outbox, notification)
