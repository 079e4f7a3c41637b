"""Sentences about tool calls and approvals."""

from eventstore.events import gate
from projections.language import _
from projections.views.phrases import (
    Text,
    call_summary,
)
from projections.views.sentences import sentence


@sentence.register
def _decided(event: gate.GateDecided, text: Text, zone: str) -> str:
    wording = {
        "allow": _("{call} was allowed ({layer}: {rule})."),
        "ask": _("{call} was put to the user ({layer}: {rule})."),
        "deny": _("{call} was denied ({layer}: {rule})."),
    }[event.outcome]
    rule = event.approval if event.layer == "pass" else event.rule
    decided = wording.format(
        call=call_summary(event.tool, text.get("arguments")), layer=event.layer, rule=rule
    )
    if event.approval and event.outcome != "allow":
        return f"{decided} {_('It waits as {id}.').format(id=event.approval)}"
    return decided


@sentence.register
def _approval(event: gate.ApprovalAnswered | gate.ApprovalExpired, text: Text, zone: str) -> str:
    return {
        "allowed": _("The user allowed call {id}."),
        "approved": _("The user approved call {id} for one retry."),
        "rejected": _("The user declined call {id}."),
        "unanswered": _("Nobody answered about call {id}, so it was denied."),
        "expired": _("Approval {id} expired."),
    }[event.answer if isinstance(event, gate.ApprovalAnswered) else "expired"].format(id=event.approval)
