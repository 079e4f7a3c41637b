"""Sentences about tool calls and approvals."""

from eventstore.events import gate
from projections.language import _
from projections.views.gate.judge import cause_phrase, judgement_text
from projections.views.gate.teaching import waiver_text
from projections.views.names import Words
from projections.views.phrases import Text, call_summary, when
from projections.views.sentences import sentence


@sentence.register
def _decided(event: gate.GateDecided, text: Text, zone: str) -> str:
    wording = {
        "allow": _("{call} was allowed: {why}."),
        "ask": _("{call} was put to the user: {why}."),
        "deny": _("{call} was denied: {why}."),
    }[event.outcome]
    decided = wording.format(call=call_summary(event.tool, text.get("arguments")), why=_ground(event))
    if event.screening.judgement:
        decided = f"{decided} {judgement_text(event.screening.judgement)}"
    decided = f"{decided} {waiver_text(event)}".rstrip()
    if event.approval and event.outcome != "allow":
        return f"{decided} {_('A human could approve it.')}"
    return decided


def _ground(event: gate.GateDecided) -> str:
    """What decided a call, as a clause. A shell rule keeps its name, by which the config knows it."""
    if event.layer == "pass":
        return _("the user had approved it")
    return {
        "human_leads": _("the user opened the turn"),
        "granted": _("its grant covers it"),
        "granted_reply": _("its grant allows replies"),
        "read_only": _("it changes nothing"),
        "own_trigger": _("it concerns the turn's own trigger"),
        "always_ask": _("this tool always needs approval"),
        "no_grant": _("no grant covers it"),
        "outside_grant": _("its grant does not cover it"),
        "outside_branches": _("its grant does not cover that branch"),
        "grant_expired": _("its grant has expired"),
        "grant_revoked": _("its grant was revoked"),
        "grant_forgotten": _("its grant had ended"),
        "paused": _("unattended work was paused"),
        "limit_reached": _("its work had reached a limit"),
        "signing_while_led": _("untrusted text opened the turn"),
        "led_by_untrusted": _("untrusted text opened the turn"),
        "outward_while_exposed": _("it sends something out after reading untrusted text"),
        "service_refused": _("the service failed on it"),
        "service_unreachable": _("the service could not be reached"),
        "host_approval": _("the host asked for approval"),
        "host_question": _("the host had a question"),
    }.get(event.rule, _("rule {rule}").format(rule=event.rule))


@sentence.register
def _shell_changed(event: gate.ShellChanged, text: Text, zone: str) -> str:
    return _("The call at {position} changed the state of a shell.").format(position=event.call)


@sentence.register
def _approval(event: gate.ApprovalAnswered | gate.ApprovalExpired, text: Words, zone: str) -> str:
    if isinstance(event, gate.ApprovalExpired) and event.lapsed:
        return _("{call} waits no longer, as the user has moved on.").format(call=text.name(event.approval))
    wording = {
        "allowed": _("The user allowed {call}."),
        "approved": _("The user approved {call} for one retry."),
        "rejected": _("The user declined {call}."),
        "unanswered": _("Nobody answered about {call}, so it was denied."),
        "expired": _("The request to approve {call} expired."),
    }[event.answer if isinstance(event, gate.ApprovalAnswered) else "expired"]
    return wording.format(call=text.name(event.approval))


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
