"""Sentences about checks, and about what guards a webhook."""

from eventstore.events import checks, watches
from projections.language import _
from projections.views.phrases import Text, quoted
from projections.views.sentences import sentence
from projections.views.triggers.checks import edge_phrase
from projections.views.triggers.watches import webhook_refusal_phrase


@sentence.register
def _refused(event: watches.WebhookRefused, text: Text, zone: str) -> str:
    why = webhook_refusal_phrase(event.reason)
    return _("The webhook of {id} refused a delivery: {why}.").format(id=event.trigger, why=why)


@sentence.register
def _secured(event: watches.WebhookSecured, text: Text, zone: str) -> str:
    return _("The webhook of {id} now takes only signed deliveries.").format(id=event.trigger)


@sentence.register
def _check_fired(event: checks.CheckFired, text: Text, zone: str) -> str:
    found = _("Check {id}: {what}.").format(id=event.trigger, what=edge_phrase(event))
    return f"{found} {quoted(text['content'], 300)}" if text.get("content", "") != "" else found


@sentence.register
def _check_noted(event: checks.CheckNoted, text: Text, zone: str) -> str:
    wording = _("Check {id} noted how things stand.") if event.seen else _("Check {id} runs again.")
    return wording.format(id=event.trigger)
