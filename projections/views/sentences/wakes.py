"""Sentences about wakes and notices."""

from eventstore.events import wakes
from projections.language import _
from projections.views.names import Words
from projections.views.phrases import Text, reason_phrase, remedy_phrase, when
from projections.views.sentences import sentence


@sentence.register
def _admitted(event: wakes.WakeAdmitted, text: Words, zone: str) -> str:
    triggers = ", ".join(text.name(activity.trigger) for activity in event.activity)
    grants = ", ".join(map(text.name, event.grants))
    wording = (
        _("{triggers} woke the session, which used one wake of its grant.")
        if grants == triggers
        else _("{triggers} woke the session, which used one wake of the grant {grants}.")
    )
    return wording.format(triggers=triggers, grants=grants)


@sentence.register
def _refused(event: wakes.WakeRefused, text: Words, zone: str) -> str:
    # No command is advised: by the time that this is read, the remedy may have been applied. `status` knows.
    told = _("{trigger} woke nobody: {reasons}.").format(
        trigger=text.name(event.trigger), reasons=", ".join(map(reason_phrase, event.reasons))
    )
    if event.remedy in ("wait", "reschedule"):
        return f"{told} {remedy_phrase(event.remedy, event.grant, when(event.retry_at or 0, zone))}"
    return told


@sentence.register
def _refunded(event: wakes.WakeRefunded, text: Text, zone: str) -> str:
    return _("The turn failed before it did anything, so its wake was refunded and will be retried.")


@sentence.register
def _notice(
    event: wakes.NoticeAttached
    | wakes.NoticeRepeated
    | wakes.NoticeDelivered
    | wakes.NoticeWithdrawn
    | wakes.NoticeAcknowledged,
    text: Words,
    zone: str,
) -> str:
    match event:
        case wakes.NoticeAttached(activity=fires):
            return _("The user's turn was told of {triggers}.").format(
                triggers=", ".join(text.name(each.trigger) for each in fires)
            )
        case wakes.NoticeRepeated():
            return _("A crash cut the woken turn short, so the wake is repeated at no charge.")
        case wakes.NoticeDelivered():
            return _("The agent was told why it woke.")
        case wakes.NoticeWithdrawn(reason=reason):
            return _("The wake was withdrawn and refunded: {why}.").format(why=reason_phrase(reason))
        case wakes.NoticeAcknowledged(by=by):
            return (
                _("The user has seen the woken turn.")
                if by == "human"
                else _("The agent dealt with its wake.")
            )


@sentence.register
def _paused(event: wakes.WakesPaused | wakes.WakesResumed, text: Text, zone: str) -> str:
    return _("Wakes were paused.") if isinstance(event, wakes.WakesPaused) else _("Wakes were resumed.")
