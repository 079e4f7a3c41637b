"""Sentences about channels and notifications."""

from eventstore.events import notifications as events
from projections.language import _
from projections.views.notify.channels import failure_phrase
from projections.views.notify.messages import button_label, subject_phrase
from projections.views.phrases import Text, excerpt, quoted
from projections.views.sentences import sentence


@sentence.register
def _channel(
    event: events.ChannelAdded | events.ChannelRemoved | events.ChannelFailed, text: Text, zone: str
) -> str:
    match event:
        case events.ChannelAdded(id):
            return _("Channel {id} was added ({service}).").format(
                id=id, service=excerpt(text.get("service"))
            )
        case events.ChannelRemoved(id):
            return _("Channel {id} was removed.").format(id=id)
        case events.ChannelFailed(id, failure, status):
            return _("Sending to channel {id} failed: {why}.").format(
                id=id, why=failure_phrase(failure, status)
            )


@sentence.register
def _queued(event: events.NotificationQueued, text: Text, zone: str) -> str:
    return _("The notification {title} was queued for {channels}.").format(
        title=quoted(subject_phrase(event.subject)), channels=", ".join(event.channels)
    )


@sentence.register
def _sent(event: events.NotificationsSent, text: Text, zone: str) -> str:
    if not event.notifications:
        return _("Channel {id} took a message.").format(id=event.channel)
    positions = ", ".join(f"#{id}" for id in event.notifications)
    return _("Channel {id} took a message about {positions}.").format(id=event.channel, positions=positions)


@sentence.register
def _answered(event: events.NotificationAnswered, text: Text, zone: str) -> str:
    tapped = _("The user tapped {button} on notification #{id}.")
    tapped = tapped.format(button=button_label(event.button), id=event.notification)
    refused = _("Nothing was done. {why}").format(why=excerpt(text.get("refusal"), 300))
    return tapped if event.done else f"{tapped} {refused}"


@sentence.register
def _ended(event: events.NotificationClosed | events.NotificationWithdrawn, text: Text, zone: str) -> str:
    if isinstance(event, events.NotificationWithdrawn):
        wording = _("Notification #{id} was withdrawn from the phone.")
    elif event.abandoned:
        wording = _("Notification #{id} was given up, since a channel never took it.")
    else:
        wording = _("Notification #{id} was closed.")
    return wording.format(id=event.notification)
