"""Sentences about tool calls and approvals."""

from eventstore.events import gate
from projections.language import _
from projections.views.gate.judge import cause_phrase, judgement_text
from projections.views.gate.teaching import waiver_text
from projections.views.phrases import Text, call_summary, when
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
    decided = f"{decided} {waiver_text(event)}".rstrip()
    if event.screening.judgement:
        decided = f"{decided} {judgement_text(event.screening.judgement)}"
    if event.approval and event.outcome != "allow":
        return f"{decided} {_('It waits for approval as {id}.').format(id=event.approval)}"
    return decided


@sentence.register
def _shell_changed(event: gate.ShellChanged, text: Text, zone: str) -> str:
    return _("The call at {position} changed the state of a shell.").format(position=event.call)


@sentence.register
def _approval(event: gate.ApprovalAnswered | gate.ApprovalExpired, text: Text, zone: str) -> str:
    if isinstance(event, gate.ApprovalExpired) and event.lapsed:
        return _("Call {id} waits no longer, as the user has moved on.").format(id=event.approval)
    return {
        "allowed": _("The user allowed call {id}."),
        "approved": _("The user approved call {id} for one retry."),
        "rejected": _("The user declined call {id}."),
        "unanswered": _("Nobody answered about call {id}, so it was denied."),
        "expired": _("Approval {id} expired."),
    }[event.answer if isinstance(event, gate.ApprovalAnswered) else "expired"].format(id=event.approval)


@sentence.register
def _degraded(event: gate.JudgeDegraded, text: Text, zone: str) -> str:
    wording = (
        _("The judge checks no commands until {time}: {cause}.")
        if event.until
        else _("The judge is not checking commands: {cause}.")
    )
    return wording.format(time=when(event.until or 0, zone), cause=cause_phrase(event.reason))


@sentence.register
def _recovered(event: gate.JudgeRecovered, text: Text, zone: str) -> str:
    return {
        "probe": _("The judge answers again."),
        "key": _("The judge has a key now."),
        "human": _("The user ended the judge's pause."),
    }[event.by]
