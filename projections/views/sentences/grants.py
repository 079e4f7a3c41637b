"""Sentences about grants and triggers."""

from eventstore.events import grants, triggers
from projections.language import _
from projections.views.phrases import (
    Text,
    quoted,
    terms_phrase,
)
from projections.views.sentences import sentence
from projections.views.triggers.kinds import spec_phrase


@sentence.register
def _proposed(event: grants.GrantProposed, text: Text, zone: str) -> str:
    if event.arms and "note" not in text:
        purpose = quoted(spec_phrase(event.arms.spec, text, zone))
    else:
        purpose = quoted(text.get("reason") or text.get("note"))
    return _("The agent proposed grant {id} for {purpose}: {terms}.").format(
        id=event.grant,
        purpose=purpose,
        terms=terms_phrase(event.terms, zone),
    )


@sentence.register
def _bound(event: grants.GrantBound, text: Text, zone: str) -> str:
    return _("Grant {id} was bound to the user's message {message}: {terms}.").format(
        id=event.grant, message=event.message_id, terms=terms_phrase(event.terms, zone)
    )


@sentence.register
def _grant(
    event: grants.GrantExtended | grants.GrantRevoked | grants.GrantExpired, text: Text, zone: str
) -> str:
    match event:
        case grants.GrantExtended(grant):
            return _("Grant {id} was extended for a later reminder from the same message.").format(id=grant)
        case grants.GrantRevoked(grant, successor) if successor:
            return _("Grant {id} was replaced by {new}.").format(id=grant, new=successor)
        case grants.GrantRevoked(grant):
            return _("Grant {id} was revoked.").format(id=grant)
        case grants.GrantExpired(grant):
            return _("Grant {id} expired.").format(id=grant)


@sentence.register
def _armed(event: triggers.TriggerArmed, text: Text, zone: str) -> str:
    armed = _("Trigger {id} was armed under grant {grant}: {schedule}.").format(
        id=event.trigger, grant=event.grant, schedule=spec_phrase(event.spec, text, zone)
    )
    return f"{armed} {quoted(text['note'])}" if "note" in text else armed


@sentence.register
def _fired(event: triggers.TriggerFired, text: Text, zone: str) -> str:
    wording = (
        _("Trigger {id} fired.") if event.count == 1 else _("Trigger {id} fired once for {n} occurrences.")
    )
    return wording.format(id=event.trigger, n=event.count)


@sentence.register
def _cancelled(event: triggers.TriggerCancelled, text: Text, zone: str) -> str:
    return {
        "human": _("The user cancelled trigger {id}."),
        "agent": _("The agent cancelled trigger {id}."),
        "service": _("Trigger {id} was removed, because it had nothing left to wake for."),
    }[event.by].format(id=event.trigger)
