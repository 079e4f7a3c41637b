"""Sentences about checks, and about what guards a webhook."""

from eventstore.events import checks, watches
from projections.language import _
from projections.views.names import Words
from projections.views.phrases import quoted
from projections.views.sentences import sentence
from projections.views.triggers.checks import edge_phrase
from projections.views.triggers.watches import webhook_refusal_phrase


@sentence.register
def _refused(event: watches.WebhookRefused, text: Words, zone: str) -> str:
    why = webhook_refusal_phrase(event.reason)
    return _("The webhook {id} refused a delivery: {why}.").format(id=text.name(event.trigger), why=why)


@sentence.register
def _secured(event: watches.WebhookSecured, text: Words, zone: str) -> str:
    return _("The webhook {id} now takes only signed deliveries.").format(id=text.name(event.trigger))


@sentence.register
def _check_fired(event: checks.CheckFired, text: Words, zone: str) -> str:
    found = _("The check {id}: {what}.").format(id=text.name(event.trigger), what=edge_phrase(event))
    return f"{found} {quoted(text['content'], 300)}" if text.get("content", "") != "" else found


@sentence.register
def _check_noted(event: checks.CheckNoted, text: Words, zone: str) -> str:
    wording = _("The check {id} noted how things stand.") if event.seen else _("The check {id} runs again.")
    return wording.format(id=text.name(event.trigger))
