"""Sentences about grants and triggers."""

from eventstore.events import grants, triggers
from projections.language import _
from projections.views.names import Words
from projections.views.phrases import quoted, terms_phrase
from projections.views.sentences import sentence
from projections.views.triggers.kinds import spec_phrase


@sentence.register
def _proposed(event: grants.GrantProposed, text: Words, zone: str) -> str:
    if event.arms and "note" not in text:
        purpose = quoted(spec_phrase(event.arms.spec, text, zone))
    else:
        purpose = quoted(text.get("reason") or text.get("note"))
    return _("The agent asked for a grant for {purpose}: {terms}.").format(
        purpose=purpose, terms=terms_phrase(event.terms, zone)
    )


@sentence.register
def _bound(event: grants.GrantBound, text: Words, zone: str) -> str:
    wording = {
        "confirmed": _("The user confirmed the grant {grant}: {terms}."),
        "reminder": _("The user's message allowed the reminder {grant}: {terms}."),
        "approval": _("The user's approval allowed one wake, for {grant}: {terms}."),
    }.get(event.basis, _("The user gave the grant {grant}: {terms}."))
    return wording.format(grant=text.name(event.grant), terms=terms_phrase(event.terms, zone))


@sentence.register
def _grant(
    event: grants.GrantExtended | grants.GrantRevoked | grants.GrantExpired, text: Words, zone: str
) -> str:
    match event:
        case grants.GrantExtended():
            wording = _("The grant {grant} was extended for a later reminder from the same message.")
        case grants.GrantRevoked(successor=str()):
            wording = _("The grant {grant} was replaced by a new one.")
        case grants.GrantRevoked():
            wording = _("The grant {grant} was revoked.")
        case grants.GrantExpired():
            wording = _("The grant {grant} expired.")
    return wording.format(grant=text.name(event.grant))


@sentence.register
def _armed(event: triggers.TriggerArmed, text: Words, zone: str) -> str:
    schedule = spec_phrase(event.spec, text, zone)
    if not (text.get("title") or text.get("note")):
        return _("A trigger was set: {schedule}.").format(schedule=schedule)
    armed = _("{trigger} was set: {schedule}.").format(trigger=text.name(event.trigger), schedule=schedule)
    return f"{armed} {quoted(text['note'])}" if text.get("title") and "note" in text else armed


@sentence.register
def _fired(event: triggers.TriggerFired, text: Words, zone: str) -> str:
    wording = _("{trigger} fired.") if event.count == 1 else _("{trigger} fired once for {n} occurrences.")
    return wording.format(trigger=text.name(event.trigger), n=event.count)


@sentence.register
def _cancelled(event: triggers.TriggerCancelled, text: Words, zone: str) -> str:
    return {
        "human": _("The user cancelled {trigger}."),
        "agent": _("The agent cancelled {trigger}."),
        "service": _("{trigger} was removed, because it had nothing left to wake for."),
    }[event.by].format(trigger=text.name(event.trigger))
