"""Sentences about wakes and notices."""

from eventstore.events import wakes
from projections.language import _
from projections.views.phrases import (
    Text,
    reason_phrase,
    refusal_phrase,
)
from projections.views.sentences import sentence


@sentence.register
def _admitted(event: wakes.WakeAdmitted, text: Text, zone: str) -> str:
    return _("Wake {id} was admitted for {triggers} and charged to {grants}.").format(
        id=event.notice,
        triggers=", ".join(activity.trigger for activity in event.activity),
        grants=", ".join(event.grants),
    )


@sentence.register
def _refused(event: wakes.WakeRefused, text: Text, zone: str) -> str:
    return _("Trigger {id} woke nobody: {why}").format(id=event.trigger, why=refusal_phrase(event, zone))


@sentence.register
def _refunded(event: wakes.WakeRefunded, text: Text, zone: str) -> str:
    return _("The turn failed before it did anything, so wake {id} was refunded and will be retried.").format(
        id=event.notice
    )


@sentence.register
def _notice(
    event: wakes.NoticeAttached
    | wakes.NoticeRepeated
    | wakes.NoticeDelivered
    | wakes.NoticeWithdrawn
    | wakes.NoticeAcknowledged,
    text: Text,
    zone: str,
) -> str:
    match event:
        case wakes.NoticeAttached(notice):
            return _("Notice {id} was attached to the user's turn.").format(id=notice)
        case wakes.NoticeRepeated(notice, of):
            return _(
                "A crash cut short the turn of notice {of}, so notice {id} repeats it at no charge."
            ).format(id=notice, of=of)
        case wakes.NoticeDelivered(notice):
            return _("Notice {id} reached the session.").format(id=notice)
        case wakes.NoticeWithdrawn(notice, reason):
            return _("Notice {id} was withdrawn and refunded: {why}.").format(
                id=notice, why=reason_phrase(reason)
            )
        case wakes.NoticeAcknowledged(notice, by):
            wording = (
                _("The user has seen notice {id}.")
                if by == "human"
                else _("The agent dealt with notice {id}.")
            )
            return wording.format(id=notice)


@sentence.register
def _paused(event: wakes.WakesPaused | wakes.WakesResumed, text: Text, zone: str) -> str:
    return _("Wakes were paused.") if isinstance(event, wakes.WakesPaused) else _("Wakes were resumed.")
