"""Channels as `status` shows them. Their addresses are not in the log, so they cannot be shown."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from eventstore.events.notifications import SendFailure
from eventstore.log import Log
from projections.folds.outbox import Channel
from projections.folds.state import State
from projections.language import _
from projections.queries.schedules import to_datetime, to_instant
from projections.views.phrases import excerpt, when


class ChannelStatus(Struct):
    id: str
    node: str
    service: str
    phone: bool
    waiting: int  # Notifications that it has yet to take.
    sent_at: datetime | None  # When it last took one.
    failure: str | None  # Why the latest attempt failed, if it did.


def channel_status(log: Log, state: State, channel: Channel) -> ChannelStatus:
    return ChannelStatus(
        channel.id,
        channel.node,
        excerpt(log.text(channel.position).get("service")),
        channel.phone,
        _waiting(state, channel),
        to_datetime(channel.sent_at) if channel.sent_at else None,
        failure_phrase(channel.failure.failure, channel.failure.status) if channel.failure else None,
    )


def channel_line(channel: ChannelStatus, zone: str) -> str:
    parts = [
        channel.id,
        _("phone ({service})").format(service=channel.service) if channel.phone else channel.service,
    ]
    if channel.sent_at:
        parts.append(_("last sent {time}").format(time=when(to_instant(channel.sent_at), zone)))
    if channel.waiting:
        parts.append(_("waiting to be sent: {n}").format(n=channel.waiting))
    if channel.failure:
        parts.append(_("failing: {why}").format(why=channel.failure))
    return "  ".join(parts)


def channel_problems(state: State) -> Iterator[str]:
    for channel in state.outbox.channels.values():
        if failed := channel.failure:
            yield _(
                "Notifications do not reach channel {id}: {why}. Waiting to be sent: {n}. "
                "Run `wakeledger notify test {id}`, or remove it."
            ).format(
                id=channel.id, why=failure_phrase(failed.failure, failed.status), n=_waiting(state, channel)
            )


def failure_phrase(failure: SendFailure, status: int | None) -> str:
    return {
        "unreachable": _("its server cannot be reached"),
        "timeout": _("its server did not answer in time"),
        "refused": _("its server answered with HTTP {status}").format(status=status),
        "failed": _("the message was not accepted"),
        "no_address": _("its address under tokens/ is missing or unusable"),
    }[failure]


def _waiting(state: State, channel: Channel) -> int:
    return sum(channel.id in each.unsent for each in state.outbox.notifications.values())
