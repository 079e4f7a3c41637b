"""Telling a human who is away, and hearing back.

A notification holds no words. Its message is written when it is sent, from the events that it is about.
"""

from typing import Literal

from eventstore.events.base import Event

Subject = Literal[
    "call",  # A call waits for approval.
    "proposal",
    "limit",
    "failure",
    "reminder",
    "report",  # The agent left a note for the human, or needs them.
    "grant",  # A grant is running out.
    "host",  # Work waits for a host that is away.
    "running",
    "digest",
    "receipt",  # What came of a tap on a phone.
]
Button = Literal["approve", "reject", "confirm", "decline", "continue", "pause"]
SendFailure = Literal["unreachable", "timeout", "refused", "failed", "no_address"]


class ChannelAdded(Event, frozen=True):
    """A human named a place to be told at. Slot: `service`, with a name such as Slack."""

    type = "channel.added"
    channel: str
    phone: bool  # Its messages have buttons.
    token: str  # The name of the file under `tokens/` that holds its address.


class ChannelRemoved(Event, frozen=True):
    type = "channel.removed"
    channel: str


class ChannelFailed(Event, frozen=True):
    """An attempt to send failed. The service's own words are not kept, since they may repeat the address."""

    type = "channel.failed"
    channel: str
    failure: SendFailure
    status: int | None = None  # Of the HTTP response.


class NotificationQueued(Event, frozen=True):
    """A human is to be told of the event that is its cause. Its position is its id."""

    type = "notification.queued"
    subject: Subject
    key: str  # Tells it from others of its subject: the id of an approval, say, or the day of a digest.
    channels: tuple[str, ...]


class NotificationsSent(Event, frozen=True):
    """A channel took one message, which told of all these. A test message tells of none."""

    type = "notifications.sent"
    channel: str
    notifications: tuple[int, ...]


class NotificationAnswered(Event, frozen=True):
    """A button was tapped, which spends all of its message's buttons. Slot: `refusal`, unless `done`."""

    type = "notification.answered"
    notification: int
    button: Button
    done: bool


class NotificationClosed(Event, frozen=True):
    """There is nothing left to tell. `abandoned` also gives up on a channel that never took it."""

    type = "notification.closed"
    notification: int
    abandoned: bool = False


class NotificationWithdrawn(Event, frozen=True):
    """A settled question was taken off a phone."""

    type = "notification.withdrawn"
    notification: int
    channel: str
